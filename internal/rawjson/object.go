package rawjson

import (
	"errors"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// Member is one name and value of an [Object].
type Member struct {
	Name  string
	Value Value

	spelling Value // the name as it was written, if it was read from somewhere
}

// Object is a JSON object, split one level deep. Its methods leave the receiver as it is.
type Object []Member

// Up to fewMembers members are gathered on the stack, so that an object takes one allocation of the exact size.
const fewMembers = 8

// Past manyMembers, an object is counted first. Growing a slice to its size would allocate five times as much.
const manyMembers = 1024

// Members splits an object. It returns nil for any other value.
func Members(v Value) Object {
	if v.Kind() != '{' {
		return nil
	}
	object := make(Object, 0, fewMembers)
	for member := range EachMember(v) {
		if len(object) == manyMembers {
			return wideMembers(v)
		}
		object = append(object, member)
	}
	return append(Object{}, object...)
}

func wideMembers(v Value) Object {
	count := 0
	for range EachMember(v) {
		count++
	}
	return slices.AppendSeq(make(Object, 0, count), EachMember(v))
}

// Get returns the value of a member, or nil. If the name is repeated the last wins, as in JavaScript.
func (o Object) Get(name string) Value {
	for _, member := range slices.Backward(o) {
		if member.Name == name {
			return member.Value
		}
	}
	return nil
}

// Text returns a member's string, or "".
func (o Object) Text(name string) string { return Text(o.Get(name)) }

// Bool reports whether a member is true.
func (o Object) Bool(name string) bool { return o.Get(name).Kind() == 't' }

// Object returns a member's own members, or nil.
func (o Object) Object(name string) Object { return Members(o.Get(name)) }

// With returns o with a member set: in its place if it was there, else at the end.
// A nil value removes the member.
func (o Object) With(name string, value Value) Object {
	if value == nil {
		return o.Without(name)
	}
	changed, found := append(make(Object, 0, len(o)+1), o...), false
	for i := range changed {
		if changed[i].Name == name {
			changed[i].Value, found = value, true
		}
	}
	if !found {
		changed = append(changed, Member{Name: name, Value: value})
	}
	return changed
}

// Without returns o without the named members.
func (o Object) Without(names ...string) Object {
	named := func(m Member) bool { return slices.Contains(names, m.Name) }
	if !slices.ContainsFunc(o, named) {
		return o
	}
	return slices.DeleteFunc(slices.Clone(o), named)
}

// Value joins the members again.
func (o Object) Value() Value { return o.AppendTo(make([]byte, 0, o.Size())) }

// Size is enough room for [Object.Value], unless a name has escapes.
func (o Object) Size() int {
	size := len("{}")
	for _, member := range o {
		size += len(member.Name) + len(member.Value) + len(`"":,`)
	}
	return size
}

// AppendTo appends the object's JSON.
func (o Object) AppendTo(object []byte) []byte {
	object = append(object, '{')
	for i, member := range o {
		if i > 0 {
			object = append(object, ',')
		}
		if member.spelling != nil {
			object = append(object, member.spelling...)
		} else {
			object, _ = jsontext.AppendQuote(object, member.Name)
		}
		object = append(append(object, ':'), member.Value...)
	}
	return append(object, '}')
}

// ValueOrNil is [Object.Value], except that an object without members is absent.
func (o Object) ValueOrNil() Value {
	if len(o) == 0 {
		return nil
	}
	return o.Value()
}

// MarshalJSON writes the object as it stands.
func (o Object) MarshalJSON() ([]byte, error) { return o.Value(), nil }

// UnmarshalJSON splits a copy of data.
func (o *Object) UnmarshalJSON(data []byte) error {
	if kind := Value(data).Kind(); kind != '{' && kind != 'n' {
		return errors.New("not an object")
	}
	*o = Members(slices.Clone(data))
	return nil
}
