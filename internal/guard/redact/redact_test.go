package redact

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"html"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/tool"
)

func knowing(secrets ...string) *Redactor {
	r := &Redactor{}
	r.Keep("test", secrets...)
	return r
}

func TestJSON(t *testing.T) {
	r := knowing("sk-live/9f8e7d6c5b4a", "swordfish", "hunter2", "4815162342", "2468", "nightly-9x7", `ends-in\`, "true", "postgres")
	for given, want := range map[string]string{
		`{ "a" : 1.10, "k":"\u00e9 sk-live\/9f8e7d6c5b4a\n", "n":9007199254740993 }`: `{ "a" : 1.10, "k":"\u00e9 [REDACTED]\n", "n":9007199254740993 }`,
		`{"sk-live/9f8e7d6c5b4a":true}`:                                              `{"[REDACTED]":true}`,
		`"sk-live/9f8e\n  7d6c5b4a"`:                                                 `"[REDACTED]"`,
		`"s k - l i v e / 9 f 8 e 7 d 6 c 5 b 4 a"`:                                  `"[REDACTED]"`,
		`"100%sk-live%252F9f8e7d6c5b4a"`:                                             `"100%[REDACTED]"`,
		`{"swordfish":"swordfishes, a\nswordfish"}`:                                  `{"swordfish":"swordfishes, a\n[REDACTED]"}`,
		`["hunter2","hunter23","aHVudGVyMg=="]`:                                      `["[REDACTED]","hunter23","[REDACTED]"]`,
		`[4815162342,0.4815162342,14815162342,2468]`:                                 `["[REDACTED]",0.4815162342,14815162342,2468]`,
		`"{\"pin\":4815162342,\"id\":2468}"`:                                         `"{\"pin\":\"[REDACTED]\",\"id\":2468}"`,
		`"a\nightly-9x7"`:                                                            `"a[REDACTED]"`,
		`["ends-in\\","{\"k\":\"ends-in\\\\\"}"]`:                                    `["[REDACTED]","{\"k\":\"[REDACTED]\"}"]`,
		`[true,"true postgres"]`:                                                     `[true,"true postgres"]`,
		`{"blob":"S0VZPXN3b3JkZmlzaAo="}`:                                            `{"blob":"S0VZPVtSRURBQ1RFRF0K"}`,
		`{"data":"c2stbGl2ZS85ZjhlN2Q2YzViNGE and so"}`:                              `{"data":"[REDACTED] and so"}`,
	} {
		if got := string(r.JSON(rawjson.Value(given))); got != want {
			t.Errorf("%s\ngot  %s\nwant %s", given, got, want)
		}
	}
}

func TestAnOrdinaryPasswordRenamesNoTool(t *testing.T) {
	got := knowing("weather").Definition(rawjson.Value(`{"name":"get_weather","description":"Log in with weather."}`))
	if want := `{"name":"get_weather","description":"Log in with [REDACTED]."}`; string(got) != want {
		t.Errorf("got %s", got)
	}
}

func TestTextThatWasCutOff(t *testing.T) {
	r := knowing("ghp_A1b2C3d4E5f6G7h8I9j0K1l2", "-----BEGIN KEY-----\nMIIEvQ1BADAN2gkqhk3G9w0BAQ\n-----END KEY-----\n")
	for given, want := range map[string]string{
		"key ghp_A1b2C3d4E5f6G7h8":   "key [REDACTED]",
		"key ghp_A1b2C3d4E5f6G7h8…!": "key [REDACTED]…!",
		"keys start with ghp_":       "keys start with ghp_",
		"MIIEvQ1BADAN2gkqhk3G9w0BAQ": "[REDACTED]",
	} {
		if got := r.Text(given); got != want {
			t.Errorf("%q became %q", given, got)
		}
	}
}

func TestAPasswordThatIsNotUTF8(t *testing.T) {
	for _, echoed := range []string{"\xf6", "\uFFFD", "ö", `\udcf6`} {
		if got, want := knowing("correct-h\xf6rse-battery").Text("bad correct-h"+echoed+"rse-battery"), "bad "+Mark+echoed+Mark; got != want {
			t.Errorf("got %q", got)
		}
	}
}

func TestKeepRemembersOneChange(t *testing.T) {
	r := &Redactor{}
	for _, step := range [][2]string{{"key-1", "# key-2 key-3"}, {"key-2", "# # key-3"}, {"key-2", "# # key-3"}, {"key-3", "key-1 # #"}, {"", "key-1 key-2 key-3"}} {
		r.Keep("owner", step[0])
		if got := strings.ReplaceAll(r.Text("key-1 key-2 key-3"), Mark, "#"); got != step[1] {
			t.Errorf("after %q: %s", step[0], got)
		}
	}
}

func TestCredentialsAmongSettings(t *testing.T) {
	const random = "Zk3pQ9xT7vLm2Rb8Yc4W"
	for setting, want := range map[string]string{
		"DEBUG=true": "", "NODE_ENV=production": "", "USE_AUTH=false": "", "AUTH_MODE=interactive": "", "MAX_TOKENS=100000": "",
		"TOKEN_LIMIT=25000": "", "JIRA_PROJECT_KEY=PLATFORM": "", "GIT_AUTHOR=Somebody Else": "", "KEYBOARD=dvorak-intl": "",
		"MODEL_CHOICE=claude-3-5-sonnet-20241022": "", "BUCKET=company-logs-2024-eu-west-1": "", "CLASS=MyVeryOwnServerFactory": "",
		"GOOGLE_APPLICATION_CREDENTIALS=/home/me/key.json": "", "PWD=/srv/app": "", "DATA=/tmp/" + random: "", `SSH_KEY=C:\keys\id1`: "",
		"AUTH_URL=https://login.example.com/oauth2/token": "", "DB=postgres://app@db:5432/shop?sslmode=require": "",
		"TENANT_ID=3f2504e0-4f89-11d3-9a0c-0305e82c3301": "", "PGPASSWORD=postgres": "", "TZ=America/Argentina/Buenos_Aires": "",
		"SPEC=https://example.com/1f0c9a7b3e5d4c2a8b6e0f1d3c5a7b9e2d4f6a80/openapi.json": "",

		"API_KEY=abcd": "abcd", "PGPASSWORD=swordfish": "swordfish", "clientSecret=open sesame": "open sesame", "ANYTHING=" + random: random,
		"STRIPE_KEY=not-so-random": "not-so-random", "AWS_SECRET_ACCESS_KEY=/" + random: "/" + random,
		"Authorization=Bearer abc.def":                              "abc.def",
		"Authorization=Basic bWU6c3dvcmRmaXNo":                      "bWU6c3dvcmRmaXNo me:swordfish swordfish",
		"Cookie=theme=dark; session=a1b2c3d4e5":                     "a1b2c3d4e5 theme=dark; session=a1b2c3d4e5",
		"DATABASE_URL=postgres://app:p%40ss1@db/shop":               "p%40ss1 p@ss1",
		"CONNECTION=Server=db;User Id=sa;Password=pw123":            "pw123",
		`HEADERS={"Authorization":"Bearer ntn_1","V":"2022-06-28"}`: "ntn_1",
		"HOOK=https://example.com/s/" + random + "/mcp?v=2":         random,
	} {
		name, value, _ := strings.Cut(setting, "=")
		r := knowing(Credentials(tool.Endpoint{Env: map[string]string{name: value}}, nil)...)
		if got := strings.Join(r.secrets, " "); got != want {
			t.Errorf("%s holds %q, not %q", setting, got, want)
		}
	}
}

func TestHidingInAnEndpoint(t *testing.T) {
	for given, want := range map[string]string{
		"https://example.com/mcp/s/Zk3pQ9xT7vLm2Rb8Yc4W/mcp":                 "https://example.com/mcp/s/#/mcp",
		"https://example.com/3f2504e0-4f89-11d3-9a0c-0305e82c3301/sse":       "https://example.com/#/sse",
		"https://example.com/v1/mcp?exaApiKey=abc&profile=work&key=a1b2c3d4": "https://example.com/v1/mcp?exaApiKey=#&profile=work&key=#",
		"https://${HOST}/mcp?token=abcdef&k=${KEY}":                          "https://${HOST}/mcp?token=#&k=${KEY}",
		"postgres://postgres:postgres@localhost/postgres":                    "postgres://postgres:#@localhost/postgres",
		"Authorization: Bearer abcdef":                                       "Authorization: Bearer #",
		"GITHUB_TOKEN=abcdef":                                                "GITHUB_TOKEN=#",
		"@modelcontextprotocol/server-filesystem@2025.8.21":                  "@modelcontextprotocol/server-filesystem@2025.8.21",
	} {
		if got := strings.ReplaceAll(New(tool.Endpoint{Args: []string{given}}, nil)(given), Mark, "#"); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func draw(random *rand.Rand, alphabet string, length int) string {
	letters, text := []rune(alphabet), make([]rune, length)
	for i := range text {
		text[i] = letters[random.IntN(len(letters))]
	}
	return string(text)
}

const alphanumeric = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

// quoters write a JSON string as Go, JavaScript, PHP and an encoder that escapes everything do.
var quoters = []func(string) string{
	func(text string) string { quoted, _ := json.Marshal(text); return string(quoted) },
	func(text string) string { return string(rawjson.String(text)) },
	func(text string) string { return strings.ReplaceAll(string(rawjson.String(text)), "/", `\/`) },
	func(text string) string {
		var quoted strings.Builder
		for _, unit := range utf16.Encode([]rune(text)) {
			fmt.Fprintf(&quoted, `\u%04X`, unit)
		}
		return `"` + quoted.String() + `"`
	},
}

func TestEveryEchoIsRemovedAndTheRestKept(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 1500 {
		secret := draw(random, alphanumeric, 1) + draw(random, alphanumeric+`-_+/=%&"\<>' :é密😀`, 10+random.IntN(80)) + "7"
		before, after := draw(random, alphanumeric, random.IntN(6)), draw(random, alphanumeric, random.IntN(6))
		embedded := []byte(before + secret + after)
		var wrapped []string
		for line := range slices.Chunk([]byte(base64.StdEncoding.EncodeToString(embedded)), 1+random.IntN(76)) {
			wrapped = append(wrapped, string(line))
		}
		echoes := []string{
			string(embedded), url.QueryEscape(secret), url.PathEscape(secret), url.QueryEscape(url.PathEscape(secret)), html.EscapeString(secret),
			hex.EncodeToString(embedded), strings.ToUpper(hex.EncodeToString(embedded)), strings.Join(wrapped, "\n"),
			base64.StdEncoding.EncodeToString(embedded), base64.RawURLEncoding.EncodeToString(embedded),
			url.QueryEscape(base64.StdEncoding.EncodeToString(embedded)),
		}
		kind := random.IntN(len(echoes))
		document, depth := "« "+echoes[kind]+" »", 1+random.IntN(nesting)
		if kind == 7 {
			depth = min(depth, 2)
		}
		for level := range depth {
			choices := len(quoters) - 1
			if level == 0 && (kind == 0 || kind == 5 || kind == 8) {
				choices++
			}
			document = `{"n": 1.10, "v":` + quoters[random.IntN(choices)](document) + `}`
		}

		clean := string(knowing(secret).JSON(rawjson.Value(document)))
		for range depth {
			var decoded struct{ V string }
			if err := json.Unmarshal([]byte(clean), &decoded); err != nil || !strings.HasPrefix(clean, `{"n": 1.10, "v":"`) {
				t.Fatalf("%q in %s became %s: %v", secret, document, clean, err)
			}
			clean = decoded.V
		}
		head, tail, marked := strings.Cut(strings.ReplaceAll(clean, "\n", ""), Mark)
		if !marked || !strings.HasPrefix(head, "« ") || !strings.HasSuffix(tail, " »") || len(head) > 16 || len(tail) > 22 {
			t.Fatalf("%q in %s became %s", secret, document, clean)
		}
	}
}

// Secrets made of JSON's own punctuation match across escapes and tokens.
func TestJSONStaysValid(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 1500 {
		text := func() string { return draw(random, "\\\"nu0,:{\n\x00é", random.IntN(8)) }
		document := rawjson.Marshal(map[string]any{text(): []any{text(), 1000, nil, string(rawjson.Marshal([]string{text()}))}, "data": text()})
		start := random.IntN(len(document) - minLength)
		secret := string(document[start:min(len(document), start+minLength+random.IntN(12))])
		if clean := knowing(secret).JSON(document); !json.Valid(clean) || clean.Kind() != '{' {
			t.Fatalf("%q in %s became %s", secret, document, clean)
		}
	}
}

func workspace(secrets int) *Redactor {
	random, r := rand.New(rand.NewPCG(5, 6)), &Redactor{}
	for i := range secrets {
		r.Keep(fmt.Sprint(i), []string{"sk-", "ghp_", ""}[i%3]+draw(random, alphanumeric, 40))
	}
	return r
}

// samples are a text block of indented JSON records, and an image.
func samples(size int) map[string]rawjson.Value {
	random := rand.New(rand.NewPCG(7, 8))
	var records bytes.Buffer
	for records.Len() < size*6/7 {
		fmt.Fprintf(&records, "{\n  \"id\": %d,\n  \"sha\": %q,\n  \"title\": \"Fix the task that skips a step when the list is empty\",\n  \"url\": \"https://example.com/a%%20b/%s\"\n},",
			random.Int32(), draw(random, "0123456789abcdef", 40), draw(random, alphanumeric, 8))
	}
	return map[string]rawjson.Value{"records": rawjson.String("[" + records.String() + "0]"), "image": rawjson.String(draw(random, alphanumeric+"+/", size))}
}

func TestNothingIsCopiedWithoutAMatch(t *testing.T) {
	r := workspace(50)
	for name, value := range samples(1 << 18) {
		object := rawjson.Object{{Name: "content", Value: value}}
		if allocations := testing.AllocsPerRun(2, func() { r.Object(object) }); allocations > 0 || &r.JSON(value)[0] != &value[0] {
			t.Errorf("%s: %v allocations", name, allocations)
		}
	}
}

func TestAScanStopsWhenItIsToldTo(t *testing.T) {
	s := newScanner([]string{"short-1", "a-long-secret-1"}, &scanner{})
	for text, all := range map[string]int{"short-1 a-long-secret-1 short-1": 3, "a-long-secret-1, a-long-secret-1": 2} {
		for more, want := range map[bool]int{true: all, false: 1} {
			hits := 0
			s.scan([]byte(text), false, func(span) bool {
				hits++
				return more
			})
			if hits != want {
				t.Errorf("%q: %d hits, want %d", text, hits, want)
			}
		}
	}
}

func TestObjectCleansNamesAndValues(t *testing.T) {
	for dirty, want := range map[string]string{
		`{"a":1,"b":["short-1","a-long-secret-1"]}`: `{"a":1,"b":["[REDACTED]","[REDACTED]"]}`,
		`{"a-long-secret-1":1}`:                     `{"[REDACTED]":1}`,
	} {
		if got := knowing("short-1", "a-long-secret-1").Object(rawjson.Members(rawjson.Value(dirty))).Value(); string(got) != want {
			t.Errorf("%s became %s", dirty, got)
		}
	}
}

func BenchmarkJSON(b *testing.B) {
	values := samples(20 << 20)
	values["echo"] = slices.Concat(values["records"][:len(values["records"])-3], []byte(`\"echoed-key-1\"]"`))
	for _, secrets := range []int{5, 100} {
		r := workspace(secrets - 1)
		r.Keep("echoed", "echoed-key-1")
		for _, name := range []string{"records", "image", "echo"} {
			b.Run(fmt.Sprintf("%s/%d secrets", name, secrets), func(b *testing.B) {
				r.Text("")
				b.SetBytes(int64(len(values[name])))
				b.ReportAllocs()
				for b.Loop() {
					r.JSON(values[name])
				}
			})
		}
	}
}

func BenchmarkLearn(b *testing.B) {
	secrets := workspace(100).secrets
	for name, earlier := range map[string]*scanner{"100 secrets": {}, "one more": newScanner(secrets[1:], &scanner{})} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				newScanner(secrets, earlier)
			}
		})
	}
}
