package graphql

import (
	"flag"
	"fmt"
	"strings"
	"testing"

	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"
	"pgregory.net/rapid"
)

func TestDefaultSelection(t *testing.T) {
	const shared = `
		type PageInfo { hasNextPage: Boolean! endCursor: String }
		type User { id: ID! name: String bio: String }
		type Users { edges: [UserEdge] nodes: [User] pageInfo: PageInfo! totalCount: Int }
		type UserEdge { cursor: String node: User }`
	for _, c := range []struct{ name, sdl, want string }{
		{"a scalar", `type Query { f: [Int] }`, `query { f }`},
		{"fields that need arguments, or are deprecated",
			`type Query { f: T } type T { id: ID a(x: Int!): Int b(x: Int! = 1): Int c: Int @deprecated u(id: ID!): User }`,
			`query { f { id b } }`},
		{"a field that is deprecated with all that it gives", `type Query { f: T @deprecated } type T { a: Int @deprecated }`, `query { f { a } }`},
		{"a list that may be a whole table", `type Query { f: T } type T { a: Int users(limit: Int): [User] }`, `query { f { a } }`},
		{"nothing to select", `type Query { f: T } type T { a(x: Int!): Int }`, `query { f { __typename } }`},
		{"relations in brief, and no nested page",
			`type Query { f: T } type T { id: ID self: T fans(first: Int): Users tags: [User] author: User }`,
			`query { f { id author { id name } self { id } tags { id name } } }`},
		{"no list in a list", `type Query { f: [T] } type T { id: ID tags: [User] }`, `query { f { id } }`},
		{"a connection", `type Query { f(first: Int): Users }`,
			`query($first: Int) { f(first: $first) { nodes { id name bio } totalCount pageInfo { endCursor hasNextPage } } }`},
		{"a connection with edges alone", `type Query { f: C } type C { edges: [UserEdge] pageInfo: PageInfo }`,
			`query { f { edges { cursor node { id name bio } } pageInfo { endCursor hasNextPage } } }`},
		{"a payload",
			`type Mutation { f(x: Int): FPayload } type FPayload { id: ID clientMutationId: String user: User errors: [E] query: Query }
			type E { code: Int message: String } type Query { g: Int }`,
			`mutation { f { id errors { code message } user { id name bio } } }`},
		{"a union whose members disagree on a field",
			`type Query { f: U } union U = A | B type A { id: ID state: Int } type B { id: ID state: String }`,
			`query { f { __typename ... on A { id state } ... on B { id bState: state } } }`},
		{"an interface",
			`type Query { f: I } interface I { id: ID } type A implements I { id: ID! title: String } type B implements I { id: ID }`,
			`query { f { __typename id ... on A { title } } }`},

		{"mutations grouped under a name", `type Mutation { f(zone: ID): CacheOps } type CacheOps { clear: Boolean }`, `mutation { f { __typename } }`},
		{"mutations grouped under any name", `type Mutation { f: Me } type Me { leave: Boolean rename(to: String!): Boolean }`, `mutation { f { __typename } }`},
		{"mutations grouped by an argument", `type Mutation { f(id: ID): UserMutations } type UserMutations { delete: Boolean }`, `mutation { f { __typename } }`},
		{"a way from a query to the mutations", `type Query { f: T } type T { a: Int m: Mutation } type Mutation { wipe: Boolean }`, `query { f { a } }`},
		{"a payload named as a mutation", `type Mutation { f(x: Int): FMutation } type FMutation { ok: Boolean }`, `mutation { f { ok } }`},
	} {
		t.Run(c.name, func(t *testing.T) { equal(t, queryFor(load(t, c.sdl+shared), "f", `{}`), c.want) })
	}
}

// Few names and many types, so that fields clash and types refer to each other.
func someSchema(t *rapid.T) string {
	count := rapid.IntRange(1, 14).Draw(t, "types")
	types := []string{"U", "I", "String", "Int", "Query"}
	for i := range count {
		types = append(types, fmt.Sprint("T", i))
	}
	someNames := rapid.SliceOfNDistinct(rapid.SampledFrom(strings.Fields("a t1A name state nodes edges pageInfo owner b c")), 1, 8, rapid.ID)
	someType := rapid.Custom(func(t *rapid.T) string {
		return fmt.Sprintf(rapid.SampledFrom([]string{"%s", "%s!", "[%s]", "[%s!]!"}).Draw(t, "form"), rapid.SampledFrom(types).Draw(t, "type"))
	})
	shared := "z: " + someType.Draw(t, "shared")
	sdl := "union U = " + strings.Join(types[5:], " | ") + " interface I { " + shared + " } type Query { u: U i: [I] t: T0 }"
	for _, name := range types[5:] {
		if rapid.Bool().Draw(t, "implements") {
			sdl += " type " + name + " implements I { " + shared
		} else {
			sdl += " type " + name + " {"
		}
		for _, field := range someNames.Draw(t, "fields") {
			sdl += " " + field + rapid.SampledFrom([]string{"", "", "", "(x: Int!)", "(first: Int)"}).Draw(t, "arguments") + ": " + someType.Draw(t, field)
		}
		sdl += " }"
	}
	return sdl
}

func TestDefaultSelectionIsValidAndSmall(t *testing.T) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "500"} {
		if f := flag.Lookup(name); f.Value.String() == f.DefValue {
			_ = f.Value.Set(value)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		sdl := someSchema(t)
		ours, err := fromSDL(sdl)
		if err != nil || ours.dropFlawed() != nil {
			t.Fatal(sdl, err)
		}
		theirs := gqlparser.MustLoadSchema(&ast.Source{Input: sdl})
		for _, op := range ours.operations() {
			query, _, _ := op.request(nil)
			if _, faults := gqlparser.LoadQueryWithRules(theirs, query, nil); faults != nil || len(query) > 3000 {
				t.Fatalf("%s\n%s\n%v", sdl, query, faults)
			}
		}
	})
}
