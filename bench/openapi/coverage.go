//go:build unix

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/tool"
	"github.com/toolwell/toolwell/internal/upstream/source/openapi"
)

// compiledPerSpec is how many tools of a spec have their schemas compiled, which is slow.
const compiledPerSpec = 20

type coverage struct {
	specs, whole, needBaseURL, withWarnings, empty int
	operations, tools, compiled, invalid           int
}

// measureCoverage prints each spec that falls short, and then the totals.
func measureCoverage(out io.Writer, dir string, sample int, compile bool) error {
	var paths []string
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && filepath.Ext(path) == ".json" && !strings.HasPrefix(entry.Name(), "_") {
			paths = append(paths, path)
		}
		return err
	})
	if err != nil {
		return err
	}
	var c coverage
	for _, path := range spaced(paths, sample) {
		if err := c.add(path, compile); err != nil {
			fmt.Fprintf(out, "%s: %.400v\n", strings.TrimPrefix(path, dir), err)
		}
	}
	if c.specs == 0 {
		return fmt.Errorf("%s holds no JSON spec with operations", dir)
	}
	fmt.Fprintf(out, "%d of %d specs (%.1f%%) give a tool for every operation: %d tools for %d operations\n",
		c.whole, c.specs, 100*float64(c.whole)/float64(c.specs), c.tools, c.operations)
	fmt.Fprintf(out, "%d name no usable server and got a base URL; %d have warnings; %d more have no operations\n", c.needBaseURL, c.withWarnings, c.empty)
	if compile {
		fmt.Fprintf(out, "%d of %d schemas compile\n", c.compiled-c.invalid, c.compiled)
	}
	return nil
}

// spaced returns n evenly spaced items, or all if n is 0.
func spaced[T any](items []T, n int) []T {
	if n <= 0 || n >= len(items) {
		return items
	}
	picked := make([]T, n)
	for i := range picked {
		picked[i] = items[i*len(items)/n]
	}
	return picked
}

func (c *coverage) add(path string, compile bool) error {
	operations, err := countOperations(path)
	if err == nil && operations == 0 {
		c.empty++
		return nil
	}
	c.specs, c.operations = c.specs+1, c.operations+operations
	if err != nil {
		return err
	}
	path, _ = filepath.Abs(path)
	listing, err := list(tool.Endpoint{File: path})
	if err != nil || len(listing.Tools.Items) < operations {
		if listing, err = list(tool.Endpoint{File: path, BaseURL: "https://api.invalid"}); err != nil {
			return err
		}
		if len(listing.Tools.Items) == operations {
			c.needBaseURL++
		}
	}
	if len(listing.Warnings) > 0 {
		c.withWarnings++
	}
	if c.tools += len(listing.Tools.Items); len(listing.Tools.Items) != operations {
		return fmt.Errorf("%d tools for %d operations: %q", len(listing.Tools.Items), operations, listing.Warnings)
	}
	c.whole++
	if compile {
		return c.compile(listing)
	}
	return nil
}

// countOperations shares no code with the importer.
func countOperations(path string) (count int, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return 0, err
	}
	var spec struct {
		Paths map[string]json.RawMessage `json:"paths"`
		More  map[string]json.RawMessage `json:"x-ms-paths"`
	}
	if err := json.Unmarshal(data, &spec); err != nil {
		return 0, err
	}
	for _, paths := range []map[string]json.RawMessage{spec.Paths, spec.More} {
		for name, text := range paths {
			var item map[string]json.RawMessage
			if strings.HasPrefix(name, "x-") || json.Unmarshal(text, &item) != nil {
				continue
			}
			var ref string
			if json.Unmarshal(item["$ref"], &ref) == nil {
				target, _ := url.PathUnescape(strings.TrimPrefix(ref, "#/paths/"))
				_ = json.Unmarshal(spec.Paths[strings.NewReplacer("~1", "/", "~0", "~").Replace(target)], &item)
			}
			for key := range item {
				if slices.Contains([]string{"get", "put", "post", "delete", "options", "head", "patch", "trace"}, key) {
					count++
				}
			}
		}
	}
	return count, nil
}

func (c *coverage) compile(listing *tool.Listing) (failure error) {
	document := openapi.Load(listing.Document)
	for _, entry := range spaced(listing.Tools.Items, compiledPerSpec) {
		name := tool.Parse(entry).Name
		for _, schema := range []rawjson.Value{document.InputSchema(name), document.OutputSchema(name)} {
			if schema == nil {
				continue
			}
			c.compiled++
			if err := compileSchema(schema); err != nil {
				c.invalid++
				failure = fmt.Errorf("%s: %w", name, err)
			}
		}
	}
	return failure
}

func compileSchema(schema []byte) error {
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(schema))
	if err != nil {
		return err
	}
	compiler := jsonschema.NewCompiler()
	// Patterns are the spec's own, in dialects that Go does not read.
	anything := regexp.MustCompile("")
	compiler.UseRegexpEngine(func(string) (jsonschema.Regexp, error) { return anything, nil })
	if err := compiler.AddResource("urn:tool", value); err != nil {
		return err
	}
	_, err = compiler.Compile("urn:tool")
	return err
}
