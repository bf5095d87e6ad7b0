package agentconfig

import (
	"bytes"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/toolwell/toolwell/internal/rawjson"
)

// editJSON sets Toolwell's entry among the servers under key, and removes the named entries. The caller must
// verify the result.
func editJSON(text []byte, key string, entry rawjson.Object, remove []string) []byte {
	if len(bytes.TrimSpace(text)) == 0 {
		text = []byte("{}")
	}
	root, _ := hujson.Parse(append(bytes.TrimRight(text, "\n"), '\n'))
	top, ok := root.Value.(*hujson.Object)
	if !ok {
		return nil
	}
	step := "  "
	if len(top.Members) > 0 {
		if before := string(top.Members[0].Name.BeforeExtra); strings.Contains(before, "\n") {
			step = before[strings.LastIndex(before, "\n")+1:]
		}
	}
	servers, ok := member(top, key, "\n", step).Value.(*hujson.Object)
	if !ok {
		return nil
	}
	laidOut := string(rawjson.Indent(entry.Value()))
	laidOut = strings.NewReplacer("\n    ", "\n"+strings.Repeat(step, 4), "\n  ", "\n"+strings.Repeat(step, 3), "\n", "\n"+step+step).Replace(laidOut)
	member(servers, ServerName, "\n"+step, step).Value = hujson.Literal(laidOut)

	// Comments before a removed entry are kept, and move to the next entry.
	var kept []hujson.ObjectMember
	var comments hujson.Extra
	for _, m := range servers.Members {
		if slices.Contains(remove, m.Name.Value.(hujson.Literal).String()) {
			if len(bytes.TrimSpace(m.Name.BeforeExtra)) > 0 {
				comments = append(append(bytes.TrimRight(comments, "\n"), bytes.TrimRight(m.Name.BeforeExtra, " \t\n")...), '\n')
			}
			continue
		}
		m.Name.BeforeExtra, comments = slices.Concat(comments, bytes.TrimPrefix(m.Name.BeforeExtra, comments[max(len(comments)-1, 0):])), nil
		kept = append(kept, m)
	}
	servers.Members, servers.AfterExtra = kept, append(comments, servers.AfterExtra...)
	return root.Pack()
}

// member returns the value of an object's member, adding an empty object if the name is absent. margin is the
// line break and indentation before the object's closing brace, and step is one level of indentation.
func member(object *hujson.Object, name, margin, step string) *hujson.Value {
	for i, m := range slices.Backward(object.Members) {
		if m.Name.Value.(hujson.Literal).String() == name {
			return &object.Members[i].Value
		}
	}
	before := append(bytes.TrimRight(object.AfterExtra, " \t\n"), margin+step...)
	object.Members = append(object.Members, hujson.ObjectMember{
		Name: hujson.Value{BeforeExtra: before, Value: hujson.String(name)}, Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: &hujson.Object{}},
	})
	object.AfterExtra = hujson.Extra(margin)
	return &object.Members[len(object.Members)-1].Value
}
