package graphql

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/vektah/gqlparser/v2/ast"
)

// The size of a default selection.
const (
	fullRoom     = 12 // scalar fields of the thing that was asked for
	briefRoom    = 2  // of a thing that it refers to
	maxRelations = 3
	maxContents  = 6 // object fields of a wrapper
	maxFragments = 10
	maxLevels    = 5
	maxFields    = 100 // in all, give or take one type's
)

// How much a field tells, by its name.
const (
	names = iota
	explains
	describes
	plain
	noise
)

// Earlier is better.
var (
	naming     = strings.Fields("id name title login username number key slug handle identifier code sku label")
	explaining = strings.Fields("errors usererrors error pageinfo message success ok totalcount author owner user state status url summary description body text createdat updatedat")
	describing = []string{"Name", "Count", "Type", "Status", "_name", "_count", "_type", "_status"}
	// These repeat another field, or often need a permission of their own, without which the whole query fails.
	noisy = []string{"html", "text", "url", "resourcepath", "email", "token", "secret", "password"}
)

func rank(f *field) (class, place int) {
	name := strings.ToLower(strings.ReplaceAll(f.Name, "_", ""))
	if i := slices.Index(naming, name); i >= 0 {
		return names, i
	}
	if i := slices.Index(explaining, name); i >= 0 {
		return explains, i
	}
	switch {
	case len(f.Args) > 0, strings.Contains(name, "viewer"), endsIn(name, noisy...):
		return noise, 0
	case endsIn(f.Name, describing...):
		return describes, 0
	}
	return plain, len(f.Name) // the basic facts have the short names
}

func endsIn(name string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(name, suffix) })
}

func classOf(f *field) int {
	class, _ := rank(f)
	return class
}

// best returns the n fields that tell most, in the order of their rank.
func best(fields []*field, n int) []*field {
	fields = slices.SortedStableFunc(slices.Values(fields), func(a, b *field) int {
		classA, placeA := rank(a)
		classB, placeB := rank(b)
		return cmp.Or(classA-classB, placeA-placeB)
	})
	return fields[:min(len(fields), n)]
}

func (d *definition) isConnection() bool {
	return named(d.Fields, "pageInfo") != nil && (named(d.Fields, "nodes") != nil || named(d.Fields, "edges") != nil)
}

// isNamespace guesses, from the shape of a mutation, whether it only groups others.
func (op *operation) isNamespace() bool {
	d := op.schema.typeOf(op.field)
	bare, called, acts := len(op.Args) == 0, strings.HasSuffix(d.Name, "Mutation"), slices.ContainsFunc(d.Fields, (*field).needsInput)
	return op.kind == ast.Mutation && (bare && (called || acts) || called && acts)
}

// choose makes the default selection, which is empty for a scalar.
func (op *operation) choose() selection {
	result := op.schema.typeOf(op.field)
	if result.isLeaf() {
		return nil
	}
	c := chooser{schema: op.schema, op: op, fieldsLeft: maxFields}
	if !op.isNamespace() && !c.mutates(result) {
		if chosen := c.of(result, place{room: fullRoom, inList: op.Type.isList()}); chosen != nil {
			return chosen
		}
	}
	return selection{typename}
}

type chooser struct {
	*schema
	op         *operation
	fieldsLeft int
}

// place is where a type is met.
type place struct {
	room   int
	above  []*definition
	inList bool
}

func (p place) below(d *definition, f *field, room int) place {
	return place{room, append(slices.Clip(p.above), d), p.inList || f.Type.isList()}
}

// mutates guesses, from its name, whether the fields of a type are mutations, as in
// mutation { cache { clear } }. Selecting such a field runs it, so none is selected unasked.
func (c *chooser) mutates(d *definition) bool {
	return d.Name == c.Mutation && d.Name != c.Query || strings.HasSuffix(d.Name, "Mutations") ||
		c.op.kind == ast.Mutation && endsIn(d.Name, "Ops", "Operations", "Actions", "Commands", "Mutator", "Namespace")
}

func (c *chooser) of(d *definition, at place) selection {
	c.fieldsLeft--
	if c.fieldsLeft < 0 {
		return nil
	}
	if d.isAbstract() {
		return c.abstract(d, at)
	}
	return c.object(d, at, nil)
}

// isWrapper reports whether a type is no thing of its own, so that what it holds is what was asked for.
func (c *chooser) isWrapper(d *definition) bool {
	return d.isConnection() || endsIn(d.Name, "Payload", "Response", "Result") ||
		!slices.ContainsFunc(d.Fields, func(f *field) bool { return classOf(f) == names && f.Name != "code" && c.typeOf(f).isLeaf() })
}

// object picks from the fields of a type, except those that another has too.
func (c *chooser) object(d *definition, at place, except *definition) selection {
	leaves, objects := c.candidates(d, at, except)
	wrapper := c.isWrapper(d)
	leaves = best(leaves, at.room)
	if at.room <= briefRoom && !wrapper {
		leaves = slices.DeleteFunc(leaves, func(f *field) bool { return classOf(f) != names })
	}
	var chosen selection
	for _, f := range leaves {
		chosen = append(chosen, pick{field: f})
	}
	c.fieldsLeft -= len(leaves)

	room := at.room
	switch {
	case at.room <= briefRoom, !wrapper && at.room < fullRoom:
		return chosen
	case !wrapper:
		// A list in each item of a list multiplies.
		objects = slices.DeleteFunc(objects, func(f *field) bool { return f.Type.isList() && at.inList })
		objects, room = best(objects, maxRelations), briefRoom
	case len(objects) > 2 && !d.isConnection():
		objects, room = best(objects, maxContents), max(at.room/2, briefRoom)
	default:
		objects = best(objects, maxContents)
	}
	for _, f := range objects {
		if parts := c.of(c.typeOf(f), at.below(d, f, room)); parts != nil {
			chosen = append(chosen, pick{field: f, parts: parts})
		}
	}
	// A signature has room for the first few only.
	if i := slices.IndexFunc(chosen, func(p pick) bool { return p.key() == "nodes" || p.key() == "edges" }); i > 0 {
		chosen = slices.Concat(chosen[i:i+1], chosen[:i], chosen[i+1:])
	}
	return chosen
}

// candidates returns the fields that can be selected without an argument, and are worth it.
func (c *chooser) candidates(d *definition, at place, except *definition) (leaves, objects []*field) {
	for _, f := range d.Fields {
		t := c.typeOf(f)
		switch {
		case f.needsInput(), f.Deprecated != "" && c.op.Deprecated == "", f.Name == "clientMutationId", except != nil && named(except.Fields, f.Name) != nil:
		case t.isLeaf():
			leaves = append(leaves, f)
		case len(at.above) >= maxLevels, d.Name == c.Query, t.Name == c.Query, c.mutates(t), slices.Contains(at.above, t):
		case named(f.Args, "first") != nil, len(f.Args) > 0 && (t.isConnection() || f.Type.isList()): // it would need a page size
		case f.Name == "edges" && named(d.Fields, "nodes") != nil && named(d.Fields, "nodes").Deprecated == "":
		default:
			objects = append(objects, f)
		}
	}
	return leaves, objects
}

// abstract picks the fields that all members share, and the best of what each adds.
func (c *chooser) abstract(d *definition, at place) selection {
	shared := c.object(d, at, nil)
	if at.room <= briefRoom && shared != nil {
		return shared
	}
	c.fieldsLeft--
	chosen, taken := append(selection{typename}, shared...), keys{}
	for _, p := range chosen {
		taken.claim(p, d.Name)
	}
	cases := c.cases(d)
	if len(cases) > 2 || len(shared) > 0 {
		at.room = max((at.room-len(shared))/2, briefRoom)
	}
	if len(shared) >= fullRoom/2 || at.room <= briefRoom && len(cases) > maxRelations {
		return chosen
	}
	at.above = append(slices.Clip(at.above), d)
	for _, member := range cases {
		c.fieldsLeft--
		if c.fieldsLeft < 0 {
			break
		}
		parts := c.object(member, at, d)
		if member.isAbstract() {
			parts = slices.DeleteFunc(parts, func(p pick) bool { return classOf(p.field) > explains })
		}
		for i, p := range parts {
			parts[i] = taken.claim(p, member.Name)
		}
		if len(parts) > 0 {
			chosen = append(chosen, pick{on: member.Name, parts: parts})
		}
	}
	return chosen
}

// cases returns the types to write fragments on. Of too many members it takes those that the schema
// refers to most, and the interfaces that tell something about most of the others.
func (c *chooser) cases(d *definition) (cases []*definition) {
	chosen := d.Members
	if len(chosen) > maxFragments {
		mentions, covers := map[string]int{}, map[string]int{}
		for _, t := range c.Types {
			for _, f := range t.Fields {
				mentions[f.Type.name()]++
			}
		}
		for _, member := range d.Members {
			for _, name := range c.Types[member].Interfaces {
				covers[name]++
			}
		}
		shared := slices.DeleteFunc(slices.Sorted(maps.Keys(covers)), func(name string) bool {
			return !slices.ContainsFunc(c.Types[name].Fields, func(f *field) bool {
				return classOf(f) <= explains && f.Name != "id" && c.typeOf(f).isLeaf() && named(d.Fields, f.Name) == nil
			})
		})
		shared = most(shared, covers, maxFragments/3)
		chosen = append(most(d.Members, mentions, maxFragments-len(shared)), shared...)
	}
	for _, name := range chosen {
		if !c.mutates(c.Types[name]) {
			cases = append(cases, c.Types[name])
		}
	}
	return cases
}

func most(names []string, counts map[string]int, n int) []string {
	names = slices.SortedStableFunc(slices.Values(names), func(a, b string) int { return counts[b] - counts[a] })
	return names[:min(len(names), n)]
}
