package validate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/search"
	"github.com/toolwell/toolwell/internal/tool"
)

const (
	maxQuoted  = 48 // characters of a name or a choice
	maxChoices = 8
)

// fault is one thing that is wrong. It is only put into words if it is shown.
type fault struct {
	at *value
	// Either there is a problem, or the value is none of those wanted: names of types, or JSON values.
	problem string
	wanted  []string
	// among has the known fields, for a field that is missing or unknown.
	among *rules
	// others would do instead of a missing field.
	others []string
}

// faults keeps the first few.
type faults []fault

func (f faults) full() bool { return len(f) > maxShown }

func (f *faults) add(more ...fault) {
	for _, next := range more {
		if !f.full() && !slices.ContainsFunc(*f, next.repeats) {
			*f = append(*f, next)
		}
	}
}

func (f fault) repeats(other fault) bool {
	return f.at.parent == other.at.parent && f.at.name == other.at.name && f.at.index == other.at.index && f.problem == other.problem
}

func (f fault) missing() bool { return f.at.text == nil }

// likeliest picks, from the faults that each branch of a union finds in v, those of the branch that
// the caller meant. That is one of v's type, whose tag (a field with a fixed value) fits.
func likeliest(branches []faults, v *value) faults {
	wrongType := func(f fault) bool { return f.at == v && f.wanted != nil }
	wrongTag := func(f fault) bool { return f.at.parent == v && len(f.wanted) == 1 && typeNames[f.wanted[0]] == "" }
	for _, rulesOut := range []func(fault) bool{wrongType, wrongTag} {
		var left []faults
		var joint fault
		for _, branch := range branches {
			if i := slices.IndexFunc(branch, rulesOut); i < 0 {
				left = append(left, branch)
			} else if joint.at == nil || joint.at == branch[i].at {
				joint = fault{at: branch[i].at, wanted: append(joint.wanted, branch[i].wanted...)}
			}
		}
		if left == nil {
			joint.wanted = distinct(joint.wanted)
			return faults{joint}
		}
		branches = left
	}
	best := slices.MinFunc(branches, func(a, b faults) int {
		return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(b[0].at.depth, a[0].at.depth))
	})
	if len(best) > 1 || !best[0].missing() {
		return best
	}
	either := best[0]
	either.others = nil
	for _, branch := range branches {
		if f := branch[0]; len(branch) == 1 && f.missing() && f.at.parent == either.at.parent && f.at.name != either.at.name {
			either.others = append(either.others, f.at.name)
		}
	}
	return faults{either}
}

func (f fault) String() string {
	subject := cmp.Or(f.at.path(), "the arguments")
	if f.wanted != nil {
		return subject + " must be " + f.alternatives()
	}
	if f.others != nil {
		subject += " or " + list(distinct(f.others), " or ")
	}
	return subject + " " + f.problem + f.hint()
}

func (f fault) alternatives() string {
	var names, texts []string
	typed := false
	for _, wanted := range f.wanted {
		names = append(names, cmp.Or(typeNames[wanted], wanted))
		typed = typed || typeNames[wanted] != "" && wanted != "null"
		if wanted[0] == '"' {
			texts = append(texts, rawjson.Text(rawjson.Value(wanted)))
		}
	}
	if near := search.Nearest(rawjson.Text(f.at.text), slices.Values(texts), 1); near != nil {
		return fmt.Sprintf("%s (did you mean %q?)", list(names, " or "), tool.Abridge(near[0], maxQuoted))
	}
	if fraction := f.at.is("number") && slices.Contains(f.wanted, "integer"); typed && !fraction {
		return list(names, " or ") + ", not " + typeNames[f.at.typeName()]
	}
	return list(names, " or ")
}

// hint links a missing or unknown field to the name that may have been meant.
func (f fault) hint() string {
	if f.among == nil {
		return ""
	}
	object := f.at.parent
	if f.missing() {
		if f.among.additional().never {
			return "" // a misspelt field is a fault of its own
		}
		for _, given := range object.children {
			if f.among.properties[given.name] == nil && search.Nearest(given.name, slices.Values([]string{f.at.name}), 1) != nil {
				return fmt.Sprintf(" (did you mean it by %q?)", tool.Abridge(given.name, maxQuoted))
			}
		}
		return ""
	}
	unused := slices.DeleteFunc(slices.Clone(f.among.names), func(name string) bool { return object.byName[name] != nil })
	if near := search.Nearest(f.at.name, slices.Values(unused), 1); near != nil {
		return " (did you mean " + tool.Abridge(near[0], maxQuoted) + "?)"
	}
	if object.parent != nil && len(unused) > 0 {
		return " (known: " + list(f.among.names, ", ") + ")" // a signature may have no room for these
	}
	return ""
}

// list joins the first few texts, the last of them with a word of its own.
func list(texts []string, last string) string {
	var shown []string
	for _, text := range texts[:min(len(texts), maxChoices)] {
		shown = append(shown, tool.Abridge(text, maxQuoted))
	}
	if more := len(texts) - len(shown); more > 0 {
		shown = append(shown, plural(more, "other"))
	}
	if len(shown) == 1 {
		return shown[0]
	}
	return strings.Join(shown[:len(shown)-1], ", ") + last + shown[len(shown)-1]
}

func distinct(texts []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Clone(texts), func(text string) bool {
		defer func() { seen[text] = true }()
		return seen[text]
	})
}
