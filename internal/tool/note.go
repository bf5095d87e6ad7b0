package tool

import "github.com/toolwell/toolwell/internal/rawjson"

// Switch is the user's override for one tool. The zero value leaves the decision to the rest of the policy.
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

// Note is the user's state for one tool, stored apart from its definition and kept even while the upstream
// does not list the tool. Its JSON form is stored: add fields, but never rename one.
type Note struct {
	Switch Switch `json:"switch,omitempty"`
	Held   Hold   `json:"held,omitempty"`
	// Approved is the definition that the user last accepted. It is set only while the listing has a
	// different definition, or lacks the tool.
	Approved rawjson.Value `json:"approved,omitzero"`
	// Wording is replaced, never changed in place.
	Wording *Wording `json:"wording,omitzero"`
}

// Release ends the tool's hold for review.
func (n *Note) Release() { n.Held, n.Approved = "", nil }

// Notes holds one integration's notes, keyed by the upstream's tool names.
type Notes map[string]Note

// Edit changes one note, and deletes the note if it ends up empty.
func (n Notes) Edit(name string, edit func(*Note)) {
	note := n[name]
	edit(&note)
	if note.Switch == "" && note.Held == "" && note.Approved == nil && note.Wording == nil {
		delete(n, name)
	} else {
		n[name] = note
	}
}
