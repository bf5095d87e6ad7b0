package graphql

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/vektah/gqlparser/v2/ast"
)

// The limits of a default selection.
const (
	maxResultScalars  = 12 // scalar fields of the result
	maxRelatedScalars = 2  // scalar fields of an object that the result refers to
	maxRelations      = 3
	maxWrapperFields  = 6 // object fields of a wrapper
	maxFragments      = 10
	maxLevels         = 5
	maxFields         = 100 // in all; the last type may overshoot it
)

// The classes of a field, guessed from its name, the most informative first.
const (
	rankIdentifier = iota
	rankKeyFact
	rankAttribute
	rankOrdinary
	rankNoise
)

// In the lists of names, an earlier one ranks higher.
var (
	identifierNames   = strings.Fields("id name title login username number key slug handle identifier code sku label")
	keyFactNames      = strings.Fields("errors usererrors error pageinfo message success ok totalcount author owner user state status url summary description body text createdat updatedat")
	attributeSuffixes = []string{"Name", "Count", "Type", "Status", "_name", "_count", "_type", "_status"}
	// Such fields repeat another, or often need an extra permission, without which the whole query fails.
	noiseSuffixes = []string{"html", "text", "url", "resourcepath", "email", "token", "secret", "password"}
)

func rank(f *field) (class, place int) {
	name := strings.ToLower(strings.ReplaceAll(f.Name, "_", ""))
	if i := slices.Index(identifierNames, name); i >= 0 {
		return rankIdentifier, i
	}
	if i := slices.Index(keyFactNames, name); i >= 0 {
		return rankKeyFact, i
	}
	switch {
	case len(f.Args) > 0, strings.Contains(name, "viewer"), endsIn(name, noiseSuffixes...):
		return rankNoise, 0
	case endsIn(f.Name, attributeSuffixes...):
		return rankAttribute, 0
	}
	return rankOrdinary, len(f.Name) // basic fields tend to have short names
}

func endsIn(name string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(name, suffix) })
}

func classOf(f *field) int {
	class, _ := rank(f)
	return class
}

// topRanked returns the n most informative fields, the best first.
func topRanked(fields []*field, n int) []*field {
	fields = slices.SortedStableFunc(slices.Values(fields), func(a, b *field) int {
		classA, placeA := rank(a)
		classB, placeB := rank(b)
		return cmp.Or(classA-classB, placeA-placeB)
	})
	return fields[:min(len(fields), n)]
}

func (d *definition) isConnection() bool {
	return findField(d.Fields, "pageInfo") != nil && (findField(d.Fields, "nodes") != nil || findField(d.Fields, "edges") != nil)
}

// isNamespace guesses whether a mutation field only groups other mutations.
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
	if !op.isNamespace() && !c.holdsMutations(result) {
		if chosen := c.selectFrom(result, position{maxScalars: maxResultScalars, inList: op.Type.isList()}); chosen != nil {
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

// position is where in a selection a type occurs.
type position struct {
	maxScalars int
	ancestors  []*definition
	inList     bool
}

func (p position) below(d *definition, f *field, room int) position {
	return position{room, append(slices.Clip(p.ancestors), d), p.inList || f.Type.isList()}
}

// holdsMutations guesses from a type's name whether its fields are mutations, as in mutation { cache { clear } }.
// Selecting such a field runs it, so a default selection never does.
func (c *chooser) holdsMutations(d *definition) bool {
	return d.Name == c.Mutation && d.Name != c.Query || strings.HasSuffix(d.Name, "Mutations") ||
		c.op.kind == ast.Mutation && endsIn(d.Name, "Ops", "Operations", "Actions", "Commands", "Mutator", "Namespace")
}

func (c *chooser) selectFrom(d *definition, at position) selection {
	c.fieldsLeft--
	if c.fieldsLeft < 0 {
		return nil
	}
	if d.isAbstract() {
		return c.abstract(d, at)
	}
	return c.object(d, at, nil)
}

// isWrapper reports whether a type only wraps the real result, as a connection or a mutation's payload does.
func (c *chooser) isWrapper(d *definition) bool {
	return d.isConnection() || endsIn(d.Name, "Payload", "Response", "Result") ||
		!slices.ContainsFunc(d.Fields, func(f *field) bool { return classOf(f) == rankIdentifier && f.Name != "code" && c.typeOf(f).isLeaf() })
}

// object picks fields of a type, leaving out those that except also has.
func (c *chooser) object(d *definition, at position, except *definition) selection {
	leaves, objects := c.candidates(d, at, except)
	wrapper := c.isWrapper(d)
	leaves = topRanked(leaves, at.maxScalars)
	if at.maxScalars <= maxRelatedScalars && !wrapper {
		leaves = slices.DeleteFunc(leaves, func(f *field) bool { return classOf(f) != rankIdentifier })
	}
	var chosen selection
	for _, f := range leaves {
		chosen = append(chosen, pick{field: f})
	}
	c.fieldsLeft -= len(leaves)

	room := at.maxScalars
	switch {
	case at.maxScalars <= maxRelatedScalars, !wrapper && at.maxScalars < maxResultScalars:
		return chosen
	case !wrapper:
		// A list inside a list would multiply the size of the result.
		objects = slices.DeleteFunc(objects, func(f *field) bool { return f.Type.isList() && at.inList })
		objects, room = topRanked(objects, maxRelations), maxRelatedScalars
	case len(objects) > 2 && !d.isConnection():
		objects, room = topRanked(objects, maxWrapperFields), max(at.maxScalars/2, maxRelatedScalars)
	default:
		objects = topRanked(objects, maxWrapperFields)
	}
	for _, f := range objects {
		if parts := c.selectFrom(c.typeOf(f), at.below(d, f, room)); parts != nil {
			chosen = append(chosen, pick{field: f, parts: parts})
		}
	}
	// Put the items first, since a tool's signature shows only the first few fields.
	if i := slices.IndexFunc(chosen, func(p pick) bool { return p.key() == "nodes" || p.key() == "edges" }); i > 0 {
		chosen = slices.Concat(chosen[i:i+1], chosen[:i], chosen[i+1:])
	}
	return chosen
}

// candidates returns the fields that need no argument and are worth selecting by default.
func (c *chooser) candidates(d *definition, at position, except *definition) (leaves, objects []*field) {
	for _, f := range d.Fields {
		t := c.typeOf(f)
		switch {
		case f.needsInput(), f.Deprecated != "" && c.op.Deprecated == "", f.Name == "clientMutationId", except != nil && findField(except.Fields, f.Name) != nil:
		case t.isLeaf():
			leaves = append(leaves, f)
		case len(at.ancestors) >= maxLevels, d.Name == c.Query, t.Name == c.Query, c.holdsMutations(t), slices.Contains(at.ancestors, t):
		case findField(f.Args, "first") != nil, len(f.Args) > 0 && (t.isConnection() || f.Type.isList()): // it would need a page size
		case f.Name == "edges" && findField(d.Fields, "nodes") != nil && findField(d.Fields, "nodes").Deprecated == "":
		default:
			objects = append(objects, f)
		}
	}
	return leaves, objects
}

// abstract picks from an interface or union: the shared fields, and a fragment with each member's best.
func (c *chooser) abstract(d *definition, at position) selection {
	shared := c.object(d, at, nil)
	if at.maxScalars <= maxRelatedScalars && shared != nil {
		return shared
	}
	c.fieldsLeft--
	chosen, taken := append(selection{typename}, shared...), responseKeys{}
	for _, p := range chosen {
		taken.claim(p, d.Name)
	}
	cases := c.fragmentTypes(d)
	if len(cases) > 2 || len(shared) > 0 {
		at.maxScalars = max((at.maxScalars-len(shared))/2, maxRelatedScalars)
	}
	if len(shared) >= maxResultScalars/2 || at.maxScalars <= maxRelatedScalars && len(cases) > maxRelations {
		return chosen
	}
	at.ancestors = append(slices.Clip(at.ancestors), d)
	for _, member := range cases {
		c.fieldsLeft--
		if c.fieldsLeft < 0 {
			break
		}
		parts := c.object(member, at, d)
		if member.isAbstract() {
			parts = slices.DeleteFunc(parts, func(p pick) bool { return classOf(p.field) > rankKeyFact })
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

// fragmentTypes returns the types to write fragments on. If there are too many members, it takes those that the schema
// refers to most, and the informative interfaces that cover the most members.
func (c *chooser) fragmentTypes(d *definition) (cases []*definition) {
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
				return classOf(f) <= rankKeyFact && f.Name != "id" && c.typeOf(f).isLeaf() && findField(d.Fields, f.Name) == nil
			})
		})
		shared = mostFrequent(shared, covers, maxFragments/3)
		chosen = append(mostFrequent(d.Members, mentions, maxFragments-len(shared)), shared...)
	}
	for _, name := range chosen {
		if !c.holdsMutations(c.Types[name]) {
			cases = append(cases, c.Types[name])
		}
	}
	return cases
}

func mostFrequent(names []string, counts map[string]int, n int) []string {
	names = slices.SortedStableFunc(slices.Values(names), func(a, b string) int { return counts[b] - counts[a] })
	return names[:min(len(names), n)]
}
