package config

import (
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Keys that other programs write and that mean nothing here.
var (
	ignoredAtTop = []string{
		"version", "description", "inputs", "globalShortcut", "preferences",
		"noCompressTools", "compressionFallbackBehavior", "toolExposure", "pinnedTools", "backendMode",
		"shareIgnoreEnv", "cli", "search", "compressor", "model", "authErrorPatterns", "authRetryTools",
		"softMaxConnectionAgeSeconds", "hardMaxConnectionAgeSeconds", "maxConnectionAgeSeconds",
	}
	ignoredInEntry = []string{
		"version", "autoApprove", "alwaysAllow", "trust", "gallery", "dev", "source", "icon", "category",
		"share", "authErrorPatterns", "authRetryTools",
		"softMaxConnectionAgeSeconds", "hardMaxConnectionAgeSeconds", "maxConnectionAgeSeconds",
	}
)

const repeatedKey = "is given twice, and the last one counts: remove the other"

// fields says how to read each key of an object.
type fields map[string]func(node)

func into[T any](target *T, read func(node) T) func(node) {
	return func(n node) { *target = read(n) }
}

// readFields reads the members of an object, and warns of unknown ones. Null is the same as absent.
func (n node) readFields(known fields, ignored []string) {
	members := n.children()
	last := map[string]int{}
	for i, member := range members {
		last[member.key] = i
	}
	for i, member := range members {
		read, isKnown := known[member.key]
		switch {
		case member.kind() == 'n' || slices.Contains(ignored, member.key) || isAnnotation(member.key):
		case last[member.key] != i:
			member.warn(repeatedKey)
		case isKnown:
			read(member)
		default:
			member.warn("unknown key, ignored: %s", known.advice(member.key))
		}
	}
}

// isAnnotation recognizes $schema, and the keys that people use as comments in plain JSON.
func isAnnotation(key string) bool { return strings.IndexAny(key, "$_/#") == 0 || key == "comment" }

func (f fields) advice(key string) string {
	switch key {
	case "disabledTools", "includeTools", "allowedTools":
		return `it hides nothing here; list the tools to hide in "excludeTools"`
	case "envFile":
		return `put its variables in "env", as values or as ${NAME}`
	}
	nearest, least := "", 2+len(key)/4
	for _, name := range slices.Sorted(maps.Keys(f)) {
		if distance := levenshtein.ComputeDistance(strings.ToLower(key), strings.ToLower(name)); distance < least {
			nearest, least = name, distance
		}
	}
	if nearest == "" {
		return "remove it"
	}
	return `did you mean "` + nearest + `"?`
}
