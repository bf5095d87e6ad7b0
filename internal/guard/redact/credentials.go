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

func lazyRegexp(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

// What a name says of its value. These are matched against the name's words, in lower case and joined by _.
var (
	secretName = lazyRegexp(`(token|secret|password|passwd|passphrase|credentials?|authorization|cookie|(api|access|secret|private|license)_?key)(_|$)|(^|_)(pass|pwd|pat|bearer)$`)
	vagueName  = lazyRegexp(`key(_|$)|(^|_)(auth|session|sig|signature|code)(_|$)`)
	publicName = lazyRegexp(`(^|_)(ids?|file|path|dir|url|uri|endpoint|host|domain|mode|type|method|name|user|username|email|limit|ttl|timeout|prefix|scopes?|region|version|model|commit|sha\d*|env|var)$`)
	wordStart  = lazyRegexp(`([a-z])([A-Z])`)
)

// What a value looks like.
var (
	filePath   = lazyRegexp(`^(~?/|\.\.?[/\\]|[A-Za-z]:[/\\]|\\\\)`)
	issuedKey  = lazyRegexp(`^((sk|pk|rk)[-_]|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|AIza|eyJ)[\w.-]{12,}$|^[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}$`)
	camelCase  = lazyRegexp(`^[a-z]*([A-Z][a-z]+)+$`)
	withScheme = lazyRegexp(`(?i)^(bearer|basic|token|bot|apikey|api-key|key) +(\S+)$`)
	assignment = lazyRegexp(`^\s*([A-Za-z][\w .-]*?)\s*[=:]\s*(\S.*?)\s*$`)
	urlInside  = lazyRegexp(`[A-Za-z][\w+.-]*://\S+`)
)

// commonplace holds switches, stock passwords and words of the protocol. They protect nothing, and
// removing them would damage every result.
const commonplace = " true false none null auto enabled disabled required optional default empty unused dummy test testing example changeme" +
	" password secret token admin root user guest local localhost postgres mysql redis neo4j mongo elastic ollama" +
	" bearer basic oauth oauth2 text image audio resource object string complete assistant error "

func isCommonplace(secret string) bool {
	return len(secret) < minLength || !strings.Contains(secret, " ") && strings.Contains(commonplace, " "+strings.ToLower(secret)+" ")
}

// withParts returns a secret and those of its parts that may be echoed alone, as far as they can be
// told from ordinary text.
func withParts(secret string) []string {
	secret = strings.TrimSpace(secret)
	parts := append(inParts(secret), secret)
	if strings.Contains(secret, "\n") { // such as a private key, which a log has line by line
		for line := range strings.Lines(secret) {
			line = strings.TrimSpace(line)
			if !strings.Contains(line, " ") && looksRandom(line) {
				parts = append(parts, line)
			}
		}
	}
	// A server may echo invalid UTF-8 in any form, so only the valid parts around it are looked for.
	var valid []string
	for _, part := range parts {
		valid = append(valid, strings.Split(strings.ToValidUTF8(part, "\xff"), "\xff")...)
	}
	return slices.DeleteFunc(valid, isCommonplace)
}

// Credentials returns the secrets in an endpoint, and in the variables that were expanded into it.
// An unexpanded reference to a variable is not a secret.
func Credentials(endpoint tool.Endpoint, variables map[string]string) []string {
	secrets := slices.Concat(inURL(endpoint.URL), inURL(endpoint.BaseURL), []string{endpoint.Auth.Token})
	if endpoint.Auth.Scheme == tool.Basic {
		secrets = append(secrets, inLogin(endpoint.Auth.Token)...)
	}
	for _, values := range []map[string]string{endpoint.Env, endpoint.Headers, variables} {
		for _, name := range slices.Sorted(maps.Keys(values)) {
			secrets = append(secrets, inSetting(name, values[name])...)
		}
	}
	flag := ""
	for _, arg := range wordsOf(endpoint) {
		if !strings.HasPrefix(arg, "-") {
			secrets, flag = append(secrets, inSetting(flag, arg)...), ""
		} else if name, value, joined := strings.Cut(arg, "="); joined {
			secrets, flag = append(secrets, inSetting(name, value)...), ""
		} else {
			flag = arg
		}
	}
	return slices.DeleteFunc(secrets, func(secret string) bool { return secret == "" || strings.Contains(secret, "${") })
}

// wordsOf returns a command's arguments, and splits a whole command line that is given as one
// string: in place of the program, or after a shell's -c.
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

// inSetting returns the credentials in a value, judging by its name and by what it looks like.
func inSetting(name, value string) []string {
	name = strings.ToLower(wordStart().ReplaceAllString(name, "${1}_$2"))
	name = strings.Join(strings.FieldsFunc(name, func(r rune) bool { return !isAlphanumeric(r) }), "_")
	value = strings.TrimSpace(value)
	parts := inParts(value)
	isPath := filePath().MatchString(value) && (strings.ContainsAny(value, `.-_\ `) || !looksRandom(value) || !secretName().MatchString(name))
	var whole bool
	switch {
	case publicName().MatchString(name), isPath, urlInside().MatchString(value), withScheme().MatchString(value), isDocument(value):
	case secretName().MatchString(name):
		whole = true
	case vagueName().MatchString(name): // it could be a project's key, or the name of an auth method
		whole = looksRandom(value) || len(value) >= substringLength && strings.ContainsFunc(value, unicode.IsDigit) || len(value) >= wrappedLength && strings.HasSuffix(name, "key")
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

// inParts returns the credentials in a value that has parts: JSON, a URL, a header, or settings such
// as "Server=x;Password=y".
func inParts(value string) (secrets []string) {
	if isDocument(value) {
		gjson.Parse(value).ForEach(func(name, member gjson.Result) bool {
			secrets = append(secrets, inSetting(name.Str, member.String())...)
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
			secrets = append(secrets, inSetting(pair[1], pair[2])...)
		}
	}
	return secrets
}

// inLogin takes "user:password" apart. Some APIs take their key as the user.
func inLogin(login string) []string {
	user, password, _ := strings.Cut(login, ":")
	if looksRandom(user) && !strings.Contains(user, "@") || password == "" && len(user) >= wrappedLength {
		return []string{login, password, user}
	}
	if password == "" {
		return nil
	}
	return []string{login, password}
}

// inURL returns each credential both as it is written and percent-decoded. It takes the text apart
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
			if looksRandom(segment) || len(segment) >= substringLength && strings.ContainsFunc(segment, unicode.IsDigit) && slices.Contains([]string{"key", "token", "secret"}, previous) {
				secrets = append(secrets, segment)
			}
			previous = segment
		}
	}
	for _, written := range slices.Clone(secrets) {
		if decoded, err := url.PathUnescape(written); err == nil && decoded != written {
			secrets = append(secrets, decoded)
		}
	}
	for pair := range strings.SplitSeq(query, "&") {
		name, written, _ := strings.Cut(pair, "=")
		decoded, err := url.QueryUnescape(written)
		if err != nil {
			decoded = written
		}
		if found := inSetting(name, decoded); len(found) > 0 {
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
		if len(run) >= wrappedLength && len(value) >= prefixLength && changes >= max(4, min(len(run), 40)/5) {
			return true
		}
	}
	return false
}
