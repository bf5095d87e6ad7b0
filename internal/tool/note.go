package tool

import "github.com/toolwell/toolwell/internal/rawjson"

// Switch is the user's word on one tool. The zero value leaves it to the rest of the policy.
type Switch string

// The positions of a switch.
const (
	On  Switch = "on"
	Off Switch = "off"
)

// Hold says why a tool waits for review.
type Hold string

// The reasons to hold a tool.
const (
	HeldNew     Hold = "new"
	HeldChanged Hold = "changed"
)

// Note is what is kept about a tool beside its definition. It outlasts the tool's absence from a
// listing. Its JSON form is stored: add fields, but never rename one.
type Note struct {
	Switch Switch `json:"switch,omitempty"`
	Held   Hold   `json:"held,omitempty"`
	// Approved is the definition that the user last accepted, while the listing has another or none.
	Approved rawjson.Value `json:"approved,omitzero"`
	// Wording is replaced, never changed in place.
	Wording *Wording `json:"wording,omitzero"`
}

// Release ends the tool's hold for review.
func (n *Note) Release() { n.Held, n.Approved = "", nil }

// Notes are those of one integration, by the upstream's names for its tools.
type Notes map[string]Note

// Edit changes one note, and drops it if nothing is left in it.
func (n Notes) Edit(name string, edit func(*Note)) {
	note := n[name]
	if edit(&note); note.Switch == "" && note.Held == "" && note.Approved == nil && note.Wording == nil {
		delete(n, name)
	} else {
		n[name] = note
	}
}
