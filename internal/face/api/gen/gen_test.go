package main

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/toolwell/toolwell/internal/face/api"
)

const root = "../../../.."

func TestTheGeneratedFilesAreCurrent(t *testing.T) {
	files, err := generate(root, api.Operations())
	if err != nil {
		t.Fatal(err)
	}
	for path, content := range files {
		if committed, _ := os.ReadFile(filepath.Join(root, path)); !bytes.Equal(committed, content) {
			t.Errorf("%s is stale: run `go generate ./internal/face/api`", path)
		}
	}
}

func TestAFaultyRouteIsRefused(t *testing.T) {
	type Failure struct {
		Other string `json:"other"`
	}
	type Untagged struct{ Field string }
	type fraction struct {
		Share float64 `query:"share"`
	}
	nothing := reflect.TypeFor[struct{}]()
	for want, spoil := range map[string]func(*api.Operation){
		"a name of its own":               func(o *api.Operation) { o.Name = "getStatus" },
		"needs a summary":                 func(o *api.Operation) { o.Summary = "" },
		"but its handler reads []":        func(o *api.Operation) { o.Path = "/things/{name}" },
		"cannot read the parameter share": func(o *api.Operation) { o.Params = reflect.TypeFor[fraction]() },
		"must name a media type":          func(o *api.Operation) { o.Line = nothing },
		"stands for two types":            func(o *api.Operation) { o.Reply = reflect.TypeFor[Failure]() },
		"has no JSON name":                func(o *api.Operation) { o.Body = reflect.TypeFor[Untagged]() },
		"interface {} has no schema":      func(o *api.Operation) { o.Reply = reflect.TypeFor[any]() },
	} {
		route := api.Operation{Method: "GET", Path: "/things", Name: "listThings", Summary: "List things", Types: api.Types{Params: nothing, Body: nothing, Reply: nothing}}
		spoil(&route)
		if _, err := describe(root, append(api.Operations(), route)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
