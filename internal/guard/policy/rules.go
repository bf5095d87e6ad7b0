package policy

import (
	"path"
	"regexp"
	"strings"

	"github.com/toolwell/toolwell/internal/tool"
)

// Rules are patterns on whole paths, in which * is any run and ? is one character. Case counts.
type Rules []string

var validRule = regexp.MustCompile(`^[A-Za-z0-9_*?-]+$`)

// IsRule tells a rule from the name of one tool.
func IsRule(ref string) bool { return strings.ContainsAny(ref, "*?") }

// CheckRule says why a text cannot be a rule.
func CheckRule(rule string) error {
	const maxLength = 128
	if !validRule.MatchString(rule) || len(rule) > maxLength {
		return tool.Errorf(tool.Invalid, "%.200q is not a rule: it matches paths as `toolwell tools` shows them, "+
			"with up to %d letters, digits, dashes, underscores, * and ?", rule, maxLength)
	}
	return nil
}

// Match returns the first rule that matches any of a tool's names, or "".
func (r Rules) Match(names ...string) string {
	for _, rule := range r {
		for _, name := range names {
			matched := matches(rule, name) // which is several times as fast
			if strings.Contains(rule, "?") {
				matched, _ = path.Match(rule, name) // a checked rule is well-formed
			}
			if matched {
				return rule
			}
		}
	}
	return ""
}
