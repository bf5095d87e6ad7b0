package config

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/toolwell/toolwell/internal/tool"
)

// node is a value and its place in a document. Reading it as the wrong type records a fault and gives a zero
// value, so that one pass finds every fault.
type node struct {
	doc    *document
	value  hujson.ValueTrimmed
	offset int
	path   string // such as mcpServers.docs.args[0]
	key    string // its name, if it is a member of an object
	keyed  bool
}

func (n node) kind() hujson.Kind { return n.value.Kind() }

func (n node) line() int { return n.doc.lineAt(n.offset) }

func (n node) fail(format string, args ...any) { n.note(true, fmt.Sprintf(format, args...)) }

func (n node) warn(format string, args ...any) { n.note(false, fmt.Sprintf(format, args...)) }

func (n node) note(fault bool, message string) {
	if n.path != "" {
		message = n.path + ": " + message
	}
	n.doc.notes = append(n.doc.notes, note{line: n.line(), message: message, fault: fault})
}

// children returns the members of an object or the elements of a list.
func (n node) children() []node {
	var children []node
	switch v := n.value.(type) {
	case *hujson.Object:
		for _, member := range v.Members {
			key := member.Name.Value.(hujson.Literal).String()
			quoted := strconv.Quote(key) // keeps a message on one line
			path := strings.TrimPrefix(n.path+"."+quoted[1:len(quoted)-1], ".")
			children = append(children, node{doc: n.doc, value: member.Value.Value, offset: member.Name.StartOffset, path: path, key: key, keyed: true})
		}
	case *hujson.Array:
		for i, element := range v.Elements {
			children = append(children, node{doc: n.doc, value: element.Value, offset: element.StartOffset, path: fmt.Sprintf("%s[%d]", n.path, i)})
		}
	}
	return children
}

// scalar returns the content of a string, or a number or boolean as it is written.
func (n node) scalar() (string, bool) {
	literal, ok := n.value.(hujson.Literal)
	if !ok || n.kind() == 'n' {
		return "", false
	}
	return literal.String(), true
}

func (n node) text() string {
	if n.kind() != '"' {
		n.fail("must be a string")
		return ""
	}
	text, _ := n.scalar()
	return text
}

func (n node) elements() []node {
	if n.kind() != '[' {
		n.fail("must be a list of strings")
		return nil
	}
	return n.children()
}

func (n node) texts() []string {
	var texts []string
	for _, element := range n.elements() {
		texts = append(texts, element.text())
	}
	return texts
}

func (n node) boolean() bool {
	if n.kind() != 't' && n.kind() != 'f' {
		n.fail("must be true or false, without quotes")
	}
	return n.kind() == 't'
}

func (n node) integer() int {
	text, _ := n.scalar()
	number, err := strconv.ParseFloat(text, 64)
	if err != nil || number != math.Trunc(number) || math.Abs(number) > math.MaxInt32 {
		n.fail("must be a whole number of at most nine digits")
		return 0
	}
	return int(number)
}

func (n node) duration() (d tool.Duration, ok bool) {
	text, _ := n.scalar()
	if n.kind() == '0' { // it may have an exponent
		seconds, _ := strconv.ParseFloat(text, 64)
		text = strconv.FormatFloat(seconds, 'f', -1, 64)
	}
	if d.UnmarshalText([]byte(text)) != nil {
		n.fail(`must be a number of seconds, or a duration such as "90s" or "10m"`)
		return 0, false
	}
	return d, true
}

// textMap reads an object of names and values, such as env. It never quotes a bad name, since a bad name is
// often a name and its secret value joined together.
func (n node) textMap(validName func(string) bool, nameRule string) map[string]string {
	if n.kind() != '{' {
		n.fail(`must be an object, such as {"NAME": "value"}`)
		return nil
	}
	var texts map[string]string
	for _, member := range n.children() {
		text, ok := member.scalar()
		switch {
		case !validName(member.key):
			member.path = n.path
			member.fail(`a name is not valid: %s, and write each as "NAME": "value"`, nameRule)
		case ok:
			if _, repeated := texts[member.key]; repeated {
				member.warn(repeatedKey)
			}
			if texts == nil {
				texts = map[string]string{}
			}
			texts[member.key] = text
		case member.kind() != 'n':
			member.fail("must be a string, a number or a boolean")
		}
	}
	return texts
}
