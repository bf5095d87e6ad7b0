package observe

import (
	"slices"
	"strings"
	"sync"
	"unicode"
)

// JSON does not distinguish a map, whose keys are data, from a record, whose keys are field names, so this
// file uses heuristics. A doubtful key counts as data: dropping a field name costs an agent one look at a
// result, whereas keeping data would show it to every caller.

const (
	maxNameBytes = 64
	maxFields    = 200
	// An object with minMapKeys values of one type is a map, unless its keys read like field names.
	minMapKeys = 12
	// minOptionalMapKeys is the lower threshold for an object in which every key is sometimes absent.
	minOptionalMapKeys = 3
)

// commonWords are the words that field names are usually made of.
var commonWords = sync.OnceValue(func() map[string]bool {
	words := map[string]bool{}
	for word := range strings.FieldsSeq(`account action active address after amount args assignee at author base before body
		category children city code committer config content count country created current cursor data date default deleted
		description destination detail details duration email enabled end entries error errors field fields file files first format
		from group has head headers height id ids index info input is item items key keys kind label labels language last left
		length level limit line link links list location max message messages meta metadata method min mode name new next
		number offset ok old options order output owner page params parent path phone prev previous price query reason records
		ref request response result results right role score size source start state status success summary tag tags target
		text time timestamp title to total type unit updated uri url user users value values version warning warnings width`) {
		words[word] = true
	}
	return words
})

func isCommonWord(word string) bool { return commonWords()[strings.ToLower(word)] }

// words splits a key at separators, and where a capital follows a small letter.
func words(key string) []string {
	var spaced strings.Builder
	last := ' '
	for _, r := range key {
		if unicode.IsUpper(r) && unicode.IsLower(last) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(r)
		last = r
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// isData reports whether a key by itself looks like an id, a date, an address, a path or a phrase.
func isData(key string) bool {
	name := strings.TrimLeft(key, "_$@")
	if strings.HasPrefix(key, "@") {
		name = strings.Replace(name, ".", "_", 1) // as in "@odata.nextLink"
	}
	if name == "" || len(key) > maxNameBytes {
		return true
	}
	var digits, numbers, capitals, humps int
	last := '_'
	for i, r := range name {
		switch {
		case unicode.IsUpper(r):
			capitals++
			if unicode.IsLower(last) {
				humps++
			}
		case unicode.IsLetter(r):
		case unicode.IsDigit(r) && i > 0:
			digits++
			if !unicode.IsDigit(last) {
				numbers++
			}
		case i == 0 || r != '_' && r != '-' && r != ' ' && !unicode.IsMark(r):
			return true
		}
		last = r
	}
	stem := strings.TrimRightFunc(name, unicode.IsDigit)
	switch {
	case digits > 3 || numbers > 1: // but not "sha256"
		return true
	case stem != name && strings.ContainsAny(stem[len(stem)-1:], "_- "): // "PROJ-12"
		return true
	case digits > 0 && len(name) > 4 && name == strings.ToUpper(name) && !strings.Contains(name, "_"): // "C04XYZ"
		return true
	case humps > 1 && capitals > 4 && capitals*4 > len(name): // random letters, as in a token
		return true
	case strings.Contains(name, " "): // but not "First Name"
		parts := words(name)
		return len(parts) > 3 || !slices.ContainsFunc(parts, isCommonWord)
	}
	return false
}

// looksLikeMap reports whether the keys are data, even though each one alone could be a field name.
func looksLikeMap(fields []field) bool {
	switch {
	case len(fields) > maxFields:
		return true
	case len(fields) < 2 || !sameType(fields):
		return false
	case numbered(fields):
		return true
	}
	allOptional := !slices.ContainsFunc(fields, func(f field) bool { return !f.Optional })
	return (len(fields) >= minMapKeys || allOptional && len(fields) >= minOptionalMapKeys || sameRecords(fields)) && !hasCommonWords(fields)
}

func sameType(fields []field) bool {
	var all types
	for _, f := range fields {
		all |= f.Value.Types &^ null
	}
	return all&(all-1) == 0
}

// numbered reports whether the keys differ only in their digits, as "u1" and "u2" do.
func numbered(fields []field) bool {
	stem := func(f field) string { return strings.TrimRightFunc(f.Name, unicode.IsDigit) }
	return !slices.ContainsFunc(fields, func(f field) bool { return stem(f) != stem(fields[0]) })
}

// sameRecords reports whether the values are objects, or lists of objects, that share most of their fields.
func sameRecords(fields []field) bool {
	record := func(f field) []field {
		if f.Value.Items != nil {
			return f.Value.Items.Fields
		}
		return f.Value.Fields
	}
	first := record(fields[0])
	for _, f := range fields[1:] {
		other, shared := record(f), 0
		for _, inner := range other {
			if slices.ContainsFunc(first, func(f field) bool { return f.Name == inner.Name }) {
				shared++
			}
		}
		if shared*2 <= max(len(first), len(other)) {
			return false
		}
	}
	return true
}

// hasCommonWords reports whether at least a quarter of the keys contain a common word.
func hasCommonWords(fields []field) bool {
	named := 0
	for _, f := range fields {
		if slices.ContainsFunc(words(f.Name), isCommonWord) {
			named++
		}
	}
	return named*4 >= len(fields)
}

// isGroupingKey reports whether a key, such as "byUser" or "commits_per_author", suggests that its value is a
// map.
func isGroupingKey(key string) bool {
	parts := words(key)
	return len(parts) > 1 && slices.ContainsFunc(parts[:len(parts)-1], func(word string) bool {
		return strings.EqualFold(word, "by") || strings.EqualFold(word, "per")
	})
}
