package stocktake_test

import (
	"bytes"
	"flag"
	"go/ast"
	"go/parser"
	"go/printer"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var promise = flag.Bool("promise", false, "write the API as it now stands to testdata/api.txt")

// The list makes each change to the API one that shows in review.
func TestTheAPIIsAsPromised(t *testing.T) {
	var now []string
	for path, files := range list(t, "GoFiles", "./...") {
		dir, ours := strings.CutPrefix(path, "./")
		if ours && !regexp.MustCompile(`^(cmd|examples)/|(^|/)internal/`).MatchString(dir) {
			for _, file := range files {
				for _, feature := range features(t, filepath.Join(dir, file)) {
					now = append(now, dir+": "+feature)
				}
			}
		}
	}
	slices.Sort(now)
	now = slices.Compact(now)
	const name = "testdata/api.txt"
	if *promise {
		require.NoError(t, os.WriteFile(name, []byte(strings.Join(now, "\n")+"\n"), 0o600))
	}
	data, err := os.ReadFile(name)
	require.NoError(t, err)
	promised := strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' || r == '\r' })
	without := func(these, those []string) []string {
		return slices.DeleteFunc(slices.Clone(these), func(line string) bool { return slices.Contains(those, line) })
	}
	assert.Empty(t, without(promised, now), "gone or changed: if the docs use them, put the upgrade step in CHANGELOG.md; then run with -promise")
	assert.Empty(t, without(now, promised), "new: unexport them, or run with -promise")
}

// features returns a line for each exported name of a file.
func features(t *testing.T, path string) (lines []string) {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, path, nil, parser.SkipObjectResolution)
	require.NoError(t, err)
	ast.FileExports(file)
	text := func(node ast.Node) string {
		var out bytes.Buffer
		require.NoError(t, printer.Fprint(&out, token.NewFileSet(), node))
		return strings.Join(strings.Fields(out.String()), " ")
	}
	members := func(owner string, fields *ast.FieldList) {
		for _, field := range fields.List {
			if len(field.Names) == 0 {
				lines = append(lines, owner+", embeds "+text(field.Type))
			}
			for _, name := range field.Names {
				lines = append(lines, owner+", "+name.Name+" "+text(field.Type))
			}
		}
	}
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncType:
			unname(node.Params)
			unname(node.Results)
		case *ast.BlockStmt:
			return false
		}
		return true
	})
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncDecl:
			node.Body = nil
			if unname(node.Recv); node.Recv == nil || ast.IsExported(strings.TrimLeft(text(node.Recv.List[0].Type), "*")) {
				lines = append(lines, text(node))
			}
		case *ast.ValueSpec:
			for _, name := range node.Names {
				lines = append(lines, "value "+name.Name)
			}
		case *ast.TypeSpec:
			owner := "type " + node.Name.Name
			switch body := node.Type.(type) {
			case *ast.StructType:
				lines = append(lines, owner+" struct")
				members(owner, body.Fields)
			case *ast.InterfaceType:
				lines = append(lines, owner+" interface")
				members(owner, body.Methods)
			default:
				lines = append(lines, "type "+text(node))
			}
		default:
			return true
		}
		return false
	})
	return lines
}

// unname drops the names of parameters, which callers do not depend on.
func unname(fields *ast.FieldList) {
	if fields == nil {
		return
	}
	var bare []*ast.Field
	for _, field := range fields.List {
		for range max(1, len(field.Names)) {
			bare = append(bare, &ast.Field{Type: field.Type})
		}
	}
	fields.List = bare
}
