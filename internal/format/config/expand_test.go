package config

import (
	"errors"
	"flag"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func lookup(name string) (string, bool) {
	value, ok := map[string]string{"A": "a", "EMPTY": "", "REF": "${A}"}[name]
	return value, ok
}

func TestExpand(t *testing.T) {
	for text, want := range map[string]string{
		"x${A}y${env:A}":           "xaya",
		"${EMPTY}":                 "",
		"${REF}":                   "${A}",
		"${A:-d} ${B:-d} ${B:-}":   "a d ",
		"${EMPTY:-d}":              "d",
		"${B:-${C:-${A}}}!":        "a!",
		"${A:-${B}}!":              "a!",
		`${B:-{"k":1}}`:            `{"k":1}`,
		"$${B} $${B:-d} $$${B}":    "${B} ${B:-d} $${B}",
		"$${input:key}":            "${input:key}",
		"$A $$ ${} ${1} $${1} ${A": "$A $$ ${} ${1} $${1} ${A",
		"${B:-open ${A}":           "${B:-open a",
	} {
		if got, err := Expand(text, lookup); got != want || err != nil {
			t.Errorf("%s gave %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestExpandErrors(t *testing.T) {
	for _, text := range []string{"${B}", "${env:B}", "${C:-${B}}"} {
		_, err := Expand(text, lookup)
		if unset, ok := errors.AsType[*UnsetError](err); !ok || unset.Name != "B" {
			t.Errorf("%s gave %v", text, err)
		}
	}
	if _, err := Expand("Bearer ${input:api-key}", lookup); err == nil || !strings.HasPrefix(err.Error(), "${input:api-key} is a prompt") {
		t.Errorf("got %v", err)
	}
}

func TestVariables(t *testing.T) {
	got := Variables("${A} $${B} ${env:C} ${D:-${E}${A}} ${input:f} $G")
	if !slices.Equal(got, []string{"A", "C", "D", "E"}) {
		t.Errorf("got %q", got)
	}
}

func TestLiteralSurvivesExpand(t *testing.T) {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		_ = flag.Set("rapid.seed", "1")
	}
	pieces := rapid.SampledFrom([]string{"$", "{", "}", "${", "${A}", "${A:-", "${input:", "env:", "A", ":-", "é", "\xff"})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(pieces, 5, 40).Draw(t, "pieces"), "")
		escaped := Literal(text)
		if got, err := Expand(escaped, lookup); got != text || err != nil || Variables(escaped) != nil {
			t.Fatalf("%q became %q, then %q, %v", text, escaped, got, err)
		}
	})
}
