package main

import (
	"cmp"
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

const module = "github.com/toolwell/toolwell/"

// source holds what reflection cannot tell about a package. Its keys are "Type" or "Type.Field".
type source struct {
	comments  map[string]string
	constants map[string][]string
}

var valuesOf = regexp.MustCompile(`^The values of \[(\w+\.\w+)\]`)

func readSource(folder string) (source, error) {
	s := source{comments: map[string]string{}, constants: map[string][]string{}}
	paths, _ := filepath.Glob(filepath.Join(folder, "*.go"))
	for _, path := range paths {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
		if err != nil {
			return s, err
		}
		for _, declaration := range file.Decls {
			if block, ok := declaration.(*ast.GenDecl); ok {
				s.read(block)
			}
		}
	}
	return s, nil
}

func (s source) read(block *ast.GenDecl) {
	for _, spec := range block.Specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			s.readType(spec, block.Doc)
		case *ast.ValueSpec:
			if block.Tok == token.CONST {
				s.readConstant(spec, block.Doc)
			}
		}
	}
}

func (s source) readType(spec *ast.TypeSpec, blockDoc *ast.CommentGroup) {
	s.comments[spec.Name.Name] = prose(cmp.Or(spec.Doc, blockDoc))
	if structure, ok := spec.Type.(*ast.StructType); ok {
		for _, field := range structure.Fields.List {
			for _, name := range field.Names {
				s.comments[spec.Name.Name+"."+name.Name] = prose(cmp.Or(field.Doc, field.Comment))
			}
		}
	}
}

func (s source) readConstant(spec *ast.ValueSpec, blockDoc *ast.CommentGroup) {
	var owner string
	if link := valuesOf.FindStringSubmatch(blockDoc.Text()); link != nil {
		owner = link[1]
	} else if named, ok := spec.Type.(*ast.Ident); ok {
		owner = named.Name
	}
	for _, value := range spec.Values {
		if literal, ok := value.(*ast.BasicLit); ok && literal.Kind == token.STRING && owner != "" {
			text, _ := strconv.Unquote(literal.Value) // the compiler has accepted it
			s.constants[owner] = append(s.constants[owner], text)
		}
	}
}

var (
	storageNote = regexp.MustCompile(` (Its|Their) JSON form[^.]* is stored.*`)
	docLink     = regexp.MustCompile(`\[(?:\w+\.)?([A-Z]\w*)\]`)
)

// prose returns a comment as one line, without what only concerns those who edit the Go code.
func prose(comment *ast.CommentGroup) string {
	text := strings.Join(strings.Fields(comment.Text()), " ")
	return docLink.ReplaceAllString(storageNote.ReplaceAllString(text, ""), "$1")
}
