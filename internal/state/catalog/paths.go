package catalog

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"
)

const (
	maxPath = 64
	// maxListed leaves room for a client's own prefix, such as "mcp__toolwell__", within 64.
	maxListed = 48
)

// reserved are the names of Toolwell's own tools.
var reserved = []string{
	"mcp_list_servers", "mcp_list_tools", "mcp_execute_tool",
	"output_read", "output_find", "output_shape", "output_get",
}

// pathPart replaces each run of characters that a path cannot hold.
func pathPart(name string) string {
	part, inRun := make([]byte, 0, len(name)), false
	for _, b := range []byte(name) {
		fits := 'a' <= b|0x20 && b|0x20 <= 'z' || '0' <= b && b <= '9' || b == '_' || b == '-'
		if fits {
			part = append(part, b)
		} else if !inRun {
			part = append(part, '_')
		}
		inRun = !fits
	}
	return string(part)
}

// Prefix returns what the paths of an integration start with, unless they had to be cut.
func Prefix(integration string) string { return pathPart(integration) + "_" }

// Owner is the tool that a path stands for.
type Owner struct{ Integration, Tool string }

// Plain is the path that a tool gets unless that is too long or taken.
func (o Owner) Plain() string {
	return Prefix(o.Integration) + cmp.Or(strings.Trim(pathPart(o.Tool), "_"), "tool")
}

// Paths records every path that a workspace has assigned. It is not safe for concurrent use.
type Paths struct {
	byOwner map[Owner]string
	taken   map[string]bool
}

// NewPaths returns an empty table.
func NewPaths() *Paths { return &Paths{byOwner: map[Owner]string{}, taken: map[string]bool{}} }

// Record notes that a path was assigned.
func (p *Paths) Record(path string, owner Owner) { p.byOwner[owner], p.taken[path] = path, true }

// Forget undoes [Paths.Record], for a path that could not be stored.
func (p *Paths) Forget(owner Owner) {
	delete(p.taken, p.byOwner[owner])
	delete(p.byOwner, owner)
}

// Assign returns a tool's path, and whether it is new.
func (p *Paths) Assign(owner Owner) (path string, isNew bool) {
	if path, ok := p.byOwner[owner]; ok {
		return path, false
	}
	plain, seed := owner.Plain(), owner.Integration+"\x00"+owner.Tool
	path = plain
	for attempt := 0; len(path) > maxPath || p.taken[path] || slices.Contains(reserved, path); attempt++ {
		path = hashed(plain, seed, maxPath)
		if attempt > 0 {
			path = hashed(plain, seed+"\x00"+strconv.Itoa(attempt), maxPath)
		}
	}
	p.Record(path, owner)
	return path, true
}

// alias shortens a path, if need be, so that it still fits after a client's prefix.
func alias(path string) string {
	if len(path) <= maxListed {
		return path
	}
	return hashed(path, path, maxListed)
}

// hashed cuts a name to fit a length, and ends it with six hex digits of the hash of seed.
func hashed(name, seed string, length int) string {
	sum := sha256.Sum256([]byte(seed))
	suffix := "_" + hex.EncodeToString(sum[:3])
	return name[:min(len(name), length-len(suffix))] + suffix
}
