package redact

import (
	"encoding/base64"
	"maps"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/kballard/go-shellquote"
	"github.com/tidwall/gjson"

	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/tool"
)

func lazily(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

// What a name says of its value. They are matched against its words, in lower case and joined by _.
var (
	secretName = lazily(`(token|secret|password|passwd|passphrase|credentials?|authorization|cookie|(api|access|secret|private|license)_?key)(_|$)|(^|_)(pass|pwd|pat|bearer)$`)
	vagueName  = lazily(`key(_|$)|(^|_)(auth|session|sig|signature|code)(_|$)`)
	publicName = lazily(`(^|_)(ids?|file|path|dir|url|uri|endpoint|host|domain|mode|type|method|name|user|username|email|limit|ttl|timeout|prefix|scopes?|region|version|model|commit|sha\d*|env|var)$`)
	wordStart  = lazily(`([a-z])([A-Z])`)
)

// What a value looks like.
var (
	filePath   = lazily(`^(~?/|\.\.?[/\\]|[A-Za-z]:[/\\]|\\\\)`)
	issuedKey  = lazily(`^((sk|pk|rk)[-_]|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|AIza|eyJ)[\w.-]{12,}$|^[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}$`)
	camelCase  = lazily(`^[a-z]*([A-Z][a-z]+)+$`)
	withScheme = lazily(`(?i)^(bearer|basic|token|bot|apikey|api-key|key) +(\S+)$`)
	assignment = lazily(`^\s*([A-Za-z][\w .-]*?)\s*[=:]\s*(\S.*?)\s*$`)
	urlInside  = lazily(`[A-Za-z][\w+.-]*://\S+`)
)

// commonplace holds switches, stock passwords and words of the protocol. They protect nothing, and
// removing them would damage every result.
const commonplace = " true false none null auto enabled disabled required optional default empty unused dummy test testing example changeme" +
	" password secret token admin root user guest local localhost postgres mysql redis neo4j mongo elastic ollama" +
	" bearer basic oauth oauth2 text image audio resource object string complete assistant error "

func isCommonplace(secret string) bool {
	return len(secret) < shortest || !strings.Contains(secret, " ") && strings.Contains(commonplace, " "+strings.ToLower(secret)+" ")
}

// withParts returns a secret and those of its parts that may be echoed alone, as far as they can be
// told from ordinary text.
func withParts(secret string) []string {
	secret = strings.TrimSpace(secret)
	parts := append(inside(secret), secret)
	if strings.Contains(secret, "\n") { // such as a private key, which a log has line by line
		for line := range strings.Lines(secret) {
			if line = strings.TrimSpace(line); !strings.Contains(line, " ") && looksRandom(line) {
				parts = append(parts, line)
			}
		}
	}
	// Bytes that are not UTF-8 come back in any shape, so what stands between them is looked for.
	var valid []string
	for _, part := range parts {
		valid = append(valid, strings.Split(strings.ToValidUTF8(part, "\xff"), "\xff")...)
	}
	return slices.DeleteFunc(valid, isCommonplace)
}

// Credentials returns those of an endpoint, and of the variables that went into it. What is still a
// reference to a variable is none.
func Credentials(endpoint tool.Endpoint, variables map[string]string) []string {
	secrets := slices.Concat(inURL(endpoint.URL), inURL(endpoint.BaseURL), []string{endpoint.Auth.Token})
	if endpoint.Auth.Scheme == tool.Basic {
		secrets = append(secrets, inLogin(endpoint.Auth.Token)...)
	}
	for _, values := range []map[string]string{endpoint.Env, endpoint.Headers, variables} {
		for _, name := range slices.Sorted(maps.Keys(values)) {
			secrets = append(secrets, named(name, values[name])...)
		}
	}
	flag := ""
	for _, arg := range wordsOf(endpoint) {
		if !strings.HasPrefix(arg, "-") {
			secrets, flag = append(secrets, named(flag, arg)...), ""
		} else if name, value, joined := strings.Cut(arg, "="); joined {
			secrets, flag = append(secrets, named(name, value)...), ""
		} else {
			flag = arg
		}
	}
	return slices.DeleteFunc(secrets, func(secret string) bool { return secret == "" || strings.Contains(secret, "${") })
}

// wordsOf returns a command's arguments, with those of a command line that stands as one: in the
// place of the program, or after a shell's -c.
func wordsOf(endpoint tool.Endpoint) (all []string) {
	before := "-c"
	for _, arg := range append([]string{endpoint.Command}, endpoint.Args...) {
		words, err := shellquote.Split(arg)
		if err != nil || len(words) < 2 || !slices.Contains([]string{"-c", "-lc", "/c"}, before) {
			words = []string{arg}
		}
		all, before = append(all, words...), arg
	}
	if all[0] == endpoint.Command {
		return all[1:]
	}
	return all
}

// named returns the credentials in a value, going by its name and by its looks.
func named(name, value string) []string {
	name = strings.ToLower(wordStart().ReplaceAllString(name, "${1}_$2"))
	name = strings.Join(strings.FieldsFunc(name, func(r rune) bool { return !isAlphanumeric(r) }), "_")
	value = strings.TrimSpace(value)
	parts := inside(value)
	isPath := filePath().MatchString(value) && (strings.ContainsAny(value, `.-_\ `) || !looksRandom(value) || !secretName().MatchString(name))
	var whole bool
	switch {
	case publicName().MatchString(name), isPath, urlInside().MatchString(value), withScheme().MatchString(value), isDocument(value):
	case secretName().MatchString(name):
		whole = true
	case vagueName().MatchString(name): // such as the key of a project, or a way to authenticate
		whole = looksRandom(value) || len(value) >= distinctive && strings.ContainsFunc(value, unicode.IsDigit) || len(value) >= splittable && strings.HasSuffix(name, "key")
	default:
		whole = looksRandom(value) && !strings.ContainsAny(value, " @:") && !strings.Contains(strings.TrimRight(value, "="), "=") &&
			(path.Ext(value) == "" || issuedKey().MatchString(value))
	}
	if whole {
		parts = append(parts, value)
	}
	return parts
}

func isDocument(value string) bool {
	return strings.HasPrefix(value, "{") && rawjson.Valid([]byte(value))
}

// inside returns the credentials in a value that has parts: JSON, a URL, a header, or settings such
// as "Server=x;Password=y".
func inside(value string) (secrets []string) {
	if isDocument(value) {
		gjson.Parse(value).ForEach(func(name, member gjson.Result) bool {
			secrets = append(secrets, named(name.Str, member.String())...)
			return true
		})
		return secrets
	}
	if header := withScheme().FindStringSubmatch(value); header != nil {
		if login, err := base64.StdEncoding.DecodeString(header[2]); err == nil && strings.EqualFold(header[1], "basic") {
			secrets = inLogin(string(login))
		}
		return append(secrets, header[2])
	}
	for _, address := range urlInside().FindAllString(value, -1) {
		secrets = append(secrets, inURL(address)...)
	}
	for setting := range strings.SplitSeq(value, ";") {
		if pair := assignment().FindStringSubmatch(setting); pair != nil && !strings.HasPrefix(pair[2], "//") {
			secrets = append(secrets, named(pair[1], pair[2])...)
		}
	}
	return secrets
}

// inLogin takes "user:password" apart. Some APIs take their key as the user.
func inLogin(login string) []string {
	user, password, _ := strings.Cut(login, ":")
	if looksRandom(user) && !strings.Contains(user, "@") || password == "" && len(user) >= splittable {
		return []string{login, password, user}
	}
	if password == "" {
		return nil
	}
	return []string{login, password}
}

// inURL returns each credential both as it is written and as it is meant. It takes the text apart
// itself, since a URL with a variable or a raw password in it does not parse.
func inURL(text string) (secrets []string) {
	_, text, _ = strings.Cut(text, "://")
	text, query, _ := strings.Cut(text, "?")
	host, location, _ := strings.Cut(text, "/")
	if at := strings.LastIndex(host, "@"); at >= 0 {
		secrets = slices.DeleteFunc(inLogin(host[:at]), func(part string) bool { return strings.Contains(host[:at], ":") && part == host[:at] })
	}
	// The path of a document holds the id of a commit or a file more often than a key.
	if !slices.Contains([]string{".json", ".yaml", ".yml", ".git"}, path.Ext(location)) {
		previous := ""
		for segment := range strings.SplitSeq(location, "/") {
			if looksRandom(segment) || len(segment) >= distinctive && strings.ContainsFunc(segment, unicode.IsDigit) && slices.Contains([]string{"key", "token", "secret"}, previous) {
				secrets = append(secrets, segment)
			}
			previous = segment
		}
	}
	for _, written := range slices.Clone(secrets) {
		if meant, err := url.PathUnescape(written); err == nil && meant != written {
			secrets = append(secrets, meant)
		}
	}
	for pair := range strings.SplitSeq(query, "&") {
		name, written, _ := strings.Cut(pair, "=")
		meant, err := url.QueryUnescape(written)
		if err != nil {
			meant = written
		}
		if found := named(name, meant); len(found) > 0 {
			secrets = append(append(secrets, found...), written)
		}
	}
	return secrets
}

// looksRandom tells a generated key from a name such as claude-3-5-sonnet-20241022, by a long run of
// letters and digits that keeps changing between digits, capitals and small letters.
func looksRandom(value string) bool {
	if issuedKey().MatchString(value) {
		return true
	}
	for run := range strings.FieldsFuncSeq(value, func(r rune) bool { return r >= utf8.RuneSelf || !isAlphanumeric(r) }) {
		if camelCase().MatchString(run) {
			continue
		}
		changes := 0
		for i := 1; i < len(run); i++ {
			before, r := rune(run[i-1]), rune(run[i])
			if unicode.IsDigit(before) != unicode.IsDigit(r) || unicode.IsLower(before) && unicode.IsUpper(r) {
				changes++
			}
		}
		if len(run) >= splittable && len(value) >= telling && changes >= max(4, min(len(run), 40)/5) {
			return true
		}
	}
	return false
}
