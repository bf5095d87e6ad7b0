package e2e

import (
	"flag"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"pgregory.net/rapid"
)

func init() {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "40")
	_ = flag.Set("rapid.nofailfile", "true")
}

// anyJSON draws compact JSON in spellings that decoding and encoding would not keep.
func anyJSON(depth int) *rapid.Generator[string] {
	text := rapid.OneOf(
		rapid.Map(rapid.String(), quote),
		rapid.StringMatching(`"([a-z<&>é世😀\x{2028}]|\\u00[0-9a-fA-F]{2}|\\ud83d|\\[/nt"\\]){0,12}"`),
	)
	scalar := rapid.OneOf(text,
		rapid.StringMatching(`-?(0|[1-9][0-9]{0,30})(\.[0-9]{1,20})?([eE][+-]?[0-9]{1,3})?`),
		rapid.SampledFrom([]string{"true", "false", "null", "9007199254740993", "1.10", "-0"}),
	)
	if depth == 0 {
		return scalar
	}
	inner := anyJSON(depth - 1)
	member := rapid.Custom(func(t *rapid.T) string { return text.Draw(t, "name") + ":" + inner.Draw(t, "value") })
	joined := func(open, shut string) func([]string) string {
		return func(parts []string) string { return open + strings.Join(parts, ",") + shut }
	}
	return rapid.OneOf(scalar, rapid.Map(rapid.SliceOfN(inner, 0, 4), joined("[", "]")), rapid.Map(rapid.SliceOfN(member, 0, 4), joined("{", "}")))
}

func TestAnyJSONSurvivesTheRelay(t *testing.T) {
	t.Parallel()
	eachServer(t, func(t *testing.T, transport, revision string) {
		u := newUser(t)
		u.addOver(transport, revision)
		eachAgent(t, func(t *testing.T, transport, revision string) {
			agent := u.under(t).connect(transport, revision, "all")
			rapid.Check(t, func(property *rapid.T) {
				value := anyJSON(3).Draw(property, "value")
				object := `{"v":` + value + `}`
				same := func(what, got, want string) {
					if got != want {
						property.Fatalf("%s:\ngot  %s\nwant %s", what, got, want)
					}
				}
				same("arguments and structured content", agent.call("f_echo", object).Get("structuredContent").Raw, object)

				result := agent.call("f_reply", `{"result":{"content":[{"type":"novel","v":`+value+`}],"_meta":`+object+`,"novel":`+value+`}}`)
				same("unknown fields", result.Get("[content.0.v,_meta.v,novel]").Raw, "["+value+","+value+","+value+"]")
				same("error data", agent.request("tools/call", toolCall("f_refuse", `{"error":{"code":1,"message":"m","data":`+value+`}}`)).Get("error.data").Raw, value)
				same("params that MCP does not define", gjson.Get(succeeded(t, agent.result("tools/call", toolCall("f_params", "{}")+`,"novel":`+value)), "novel").Raw, "")
				same("through a meta-tool", gjson.Get(succeeded(t, agent.result("tools/call", via("discover", "f", "echo", object))), "result").Raw, object)
			})
		})
	})
}

func TestMetaIsPassedOnLessWhatBelongsToOneHop(t *testing.T) {
	u := newUser(t)
	u.addFixture("f")
	agent := u.stdio(modern, "mcp")
	agent.send(strings.Replace(agent.line("9", "tools/call", toolCall("f_params", "{}")), `"_meta":{`, `"_meta":{"traceparent":"00-1","n":9007199254740993,`, 1))
	equal(t, gjson.Get(succeeded(t, agent.await("9").Get("result")), "_meta.[@keys,traceparent,n]").Raw, `[["traceparent","n","progressToken"],"00-1",9007199254740993]`)
}

func TestOddNamesGetStablePathsThatRoute(t *testing.T) {
	u := newUser(t)
	long := strings.Repeat("very_long_", 8)
	names := []string{"a.b", "a b", "a_b", "A_b", "ns/tool", "工具", "другой", long + "1", long + "2", long[:50], "servers"}
	define := func(names []string) string {
		return u.write("tools.json", `[{"name":"`+strings.Join(names, `"},{"name":"`)+`"}]`)
	}
	u.addFixture("my.server", "-tools-file", define(names))
	u.addFixture("mcp_list", "-tools-file", u.write("clash.json", `[{"name":"servers"}]`))
	paths := map[string]string{}
	for _, row := range u.json("tools", "--integration", "my.server").Array() {
		paths[row.Get("tool").Str] = row.Get("path").Str
	}
	equal(t, paths["a.b"], "my_server_a_b")
	for _, name := range names {
		if !regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`).MatchString(paths[name]) {
			t.Errorf("%q has the path %q", name, paths[name])
		}
		equal(t, u.ok("call", paths[name]), "called "+name)
		equal(t, u.json("info", "my.server/"+name).Get("path").Str, paths[name])
	}

	agent := u.stdio(legacy, "mcp --mode all")
	called := map[string]bool{}
	for _, listed := range agent.result("tools/list", "").Get(`tools.#(description.@tostr=="")#.name`).Array() {
		if len("mcp__toolwell__"+listed.Str) > 64 {
			t.Errorf("%s does not fit behind a client's prefix", listed.Str)
		}
		called[agent.text(listed.Str, "{}")] = true
	}
	equal(t, len(called), len(names))
	contains(t, agent.text("mcp_list_servers", "{}"), `"count":2`)

	// A path stays with its tool, even one that is gone.
	define(names[1:])
	u.ok("remove", "my.server")
	u.ok("stop")
	u.addFixture("my.server", "-tools-file", define(names[1:]))
	contains(t, u.fails(1, "call", paths["a.b"]), "unknown tool")
	for _, name := range names[1:] {
		equal(t, u.ok("call", paths[name]), "called "+name)
	}
}

func TestOwnSchemasSuitStrictClients(t *testing.T) {
	u := newUser(t)
	for _, mode := range []string{"execute", "discover"} {
		for _, schema := range u.stdio(legacy, "mcp --mode "+mode).result("tools/list", "").Get("tools.#.inputSchema").Array() {
			equal(t, schema.Get("type").Str, "object")
			lacks(t, schema.Raw, "anyOf", "oneOf", "allOf", "$ref", `"array"`)
			for name, property := range schema.Get("properties").Map() {
				if property.Get("type").Str == "" {
					t.Errorf("%s has no single type", name)
				}
			}
		}
	}
}

func TestSchemasPassUnchanged(t *testing.T) {
	u := newUser(t)
	const schema = `{"type":"object","x-novel":[1.10],"properties":{"z":{"$ref":"#/definitions/id"},"a":true},"definitions":{"id":{"maximum":9007199254740993}}}`
	const rest = `"inputSchema":` + schema + `,"outputSchema":` + schema + `,"novel":{"b":1,"a":"<\u00e9>"}}`
	u.addFixture("f", "-tools-file", u.write("tools.json", `[{"name":"t",`+rest+`]`))
	u.ok("stop")
	agent := u.stdio(legacy, "mcp --mode all")
	contains(t, agent.result("tools/list", "").Raw, `{"name":"f_t",`+rest)
	contains(t, agent.text("mcp_list_tools", `{"server_id":"f"}`), schema)
	contains(t, u.ok("info", "f_t"), schema)
	equal(t, u.ok("execute", `return (await tools.describe.tool({path: "f_t"})).inputSchema.definitions`), `{"id":{"maximum":9007199254740993}}`)
}

func TestEveryKindOfContentIsKept(t *testing.T) {
	u := newUser(t)
	u.addFixture("f")
	const media = `{"type":"image","data":"aW1n","mimeType":"image/png","annotations":{"priority":0.50}},{"type":"audio","data":"c25k","mimeType":"audio/wav"},` +
		`{"type":"resource","resource":{"uri":"a:b","text":""}},{"type":"hologram","id":9007199254740993}`
	agent := u.stdio(legacy, "mcp")
	for _, mode := range modes {
		for _, structured := range []string{"", `,"structuredContent":{"rows":1}`} {
			arguments := `{"result":{"content":[{"type":"text","text":"look"},` + media + `]` + structured + `}}`
			call := via(mode, "f", "reply", arguments)
			if mode == "execute" {
				call = via(mode, "f", "garble", `{"text":`+quote(gjson.Get(arguments, "result").Raw)+`}`)
			}
			result := agent.result("tools/call", call)
			contains(t, result.Get("content").Raw, ","+media+"]")
			if structured != "" {
				contains(t, strings.ReplaceAll(result.Raw, `\"`, `"`), `{"rows":1}`)
			}
		}
	}
	made := agent.call("execute", snippet(`return { chart: { type: "image", mimeType: "image/png", data: btoa("img") }, rows: 2 }`))
	equal(t, made.Get("content").Raw, `[{"type":"text","text":"{\"chart\":\"[image: attachment 1]\",\"rows\":2}"},{"type":"image","mimeType":"image/png","data":"aW1n"}]`)
}

func TestOwnToolsKeepToTheOutputLimit(t *testing.T) {
	u := newUser(t)
	u.addFixture("f", "-generate", "500")
	agent := u.with("TOOLWELL_OUTPUT_LIMIT=3000").stdio(legacy, "mcp --mode discover")
	within := func(name, arguments string) gjson.Result {
		t.Helper()
		text := agent.text(name, arguments)
		if len(text) > 3000 {
			t.Errorf("%s gave %d characters", name, len(text))
		}
		return parse(t, text)
	}
	seen := map[string]bool{}
	for offset, more := int64(0), true; more; {
		page := within("mcp_list_tools", fmt.Sprintf(`{"server_id":"f","offset":%d}`, offset))
		for _, name := range page.Get("tools.#.name").Array() {
			seen[name.Str] = true
		}
		offset, more = page.Get("next_offset").Int(), page.Get("next_offset").Exists()
	}
	equal(t, int64(len(seen)), u.status("f").Get("tools").Int())
	equal(t, within("mcp_list_tools", `{"server_id":"f","query":"kind 77"}`).Get("tools.0.name").Str, "get_record_77")
	id := within("execute", snippet(`return await tools.search({query: "record", limit: 100})`)).Get("source.id").Raw
	equal(t, within("output_read", `{"id":`+id+`,"all":true}`).Get("eof").Bool(), false)
	equal(t, within("output_find", `{"id":`+id+`,"query":"record"}`).Get("truncated").Bool(), true)
	equal(t, within("output_get", `{"id":`+id+`}`).Get("source.id").Raw, id)
}

func TestLargeResultIsSavedWithAWayToTheRest(t *testing.T) {
	u := newUser(t)
	u.addFixture("f")
	var rows []string
	for i := range 1500 {
		rows = append(rows, fmt.Sprintf(`{"id":90071992547409%04d,"price":1.10,"name":"row é%d"}`, i, i))
	}
	data := `{"items":[` + strings.Join(rows, ",") + `]}`
	agent := u.stdio(legacy, "mcp")

	notice := agent.text("execute", snippet(`return Array.from({length: 3000}, (_, i) => ({ i, name: "row " + i }))`))
	if len(notice) > 2000 {
		t.Errorf("the notice has %d bytes", len(notice))
	}
	equal(t, parse(t, notice).Get("@keys").Raw, `["source","outline","preview","next"]`)
	equal(t, agent.text("execute", snippet(`return (await tools.output_get({id: `+gjson.Get(notice, "source.id").Raw+`})).at(-1)`)), `{"i":2999,"name":"row 2999"}`)

	id := parse(t, succeeded(t, agent.result("tools/call", via("discover", "f", "echo", data)))).Get("result.source.id").Str
	equal(t, gjson.Get(agent.text("f_echo", data), "source.id").Str, id)
	equal(t, u.stdio(legacy, "mcp --mode all").call("f_echo", data).Get("structuredContent").Raw, data)
	called := u.piping(data).run("call", "f_echo")
	equal(t, parse(t, called.stdout).Get("source.id").Str, id)
	contains(t, called.stderr, "--full")

	u.ok("stop")
	equal(t, u.json("output", "read", id, "0", "all").Get("content").Str, data)
	equal(t, u.json("output", "find", id, "É1499").Get("matches.#.match").Raw, `["é1499"]`)
	const want, first = `{"items":[{"id":"integer","price":"number"}]}`, `{"items":[{"id":900719925474090000,"price":1.10}]}`
	equal(t, u.json("output", "shape", id, "--want", want, "--limit", "1").Get("data").Raw, first)
	equal(t, u.piping(data).json("call", "f_echo", "--want", want, "--limit", "1").Get("[data,source.id]").Raw, `[`+first+`,"`+id+`"]`)
	equal(t, gjson.Get(agent.text("mcp_execute_tool", `{"server_id":"f","tool_name":"echo","arguments":`+data+`,"want":`+want+`,"limit":1}`), "result.data").Raw, first)
	equal(t, u.ok("execute", `return (await tools.output_get({id: "`+id+`"})).items[1].id`), "900719925474090001")
	contains(t, u.fails(1, "output", "read", "0123456789abcdef"), "no saved output")

	u.ok("settings", "output-limit", "0")
	equal(t, u.piping(data).ok("call", "f_echo"), data)
}
