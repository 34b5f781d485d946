package manual

import (
	"go/ast"
	"go/doc"
	"go/parser"
	"go/token"
	"go/types"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/weft/weft/"

var publicPackages = []string{"mpi", "mpi/mpitest", "shmem"}

func parsePackage(dir string) (sources, tests []*ast.File) {
	for _, name := range must(filepath.Glob(filepath.Join(root, dir, "*.go"))) {
		file := must(parser.ParseFile(token.NewFileSet(), name, nil, parser.ParseComments))
		if strings.HasSuffix(name, "_test.go") {
			tests = append(tests, file)
		} else {
			sources = append(sources, file)
		}
	}
	return sources, tests
}

// publicNames maps each exported name, with its type's before a method's, to whether it has a comment.
func publicNames(files []*ast.File) map[string]bool {
	names := map[string]bool{}
	add := func(owner string, idents []*ast.Ident, comments ...*ast.CommentGroup) {
		for _, ident := range idents {
			if ident.IsExported() && (owner == "" || token.IsExported(owner)) {
				names[owner+ident.Name] = slices.ContainsFunc(comments, func(c *ast.CommentGroup) bool { return c.Text() != "" })
			}
		}
	}
	for _, file := range files {
		for _, declaration := range file.Decls {
			switch d := declaration.(type) {
			case *ast.FuncDecl:
				add(receiver(d), []*ast.Ident{d.Name}, d.Doc)
			case *ast.GenDecl:
				for _, spec := range d.Specs {
					switch s := spec.(type) {
					case *ast.ValueSpec:
						add("", s.Names, d.Doc, s.Doc, s.Comment)
					case *ast.TypeSpec:
						add("", []*ast.Ident{s.Name}, d.Doc, s.Doc)
					}
				}
			}
		}
	}
	return names
}

// receiver returns the name of a method's type and a dot, or nothing for a function.
func receiver(f *ast.FuncDecl) string {
	if f.Recv != nil {
		for node := range ast.Preorder(f.Recv.List[0].Type) {
			if ident, ok := node.(*ast.Ident); ok {
				return ident.Name + "."
			}
		}
	}
	return ""
}

func TestPublicNamesHaveComments(t *testing.T) {
	for _, dir := range publicPackages {
		sources, _ := parsePackage(dir)
		if !slices.ContainsFunc(sources, func(f *ast.File) bool { return f.Doc != nil }) {
			t.Errorf("package %s has no comment", dir)
		}
		for name, commented := range publicNames(sources) {
			if !commented {
				t.Errorf("%s.%s has no comment", dir, name)
			}
		}
	}
}

func calls(files []*ast.File, function string) bool {
	for _, file := range files {
		for node := range ast.Preorder(file) {
			if call, ok := node.(*ast.CallExpr); ok && types.ExprString(call.Fun) == function {
				return true
			}
		}
	}
	return false
}

func TestPublicPackagesHaveExamplesThatRun(t *testing.T) {
	for _, dir := range publicPackages {
		_, tests := parsePackage(dir)
		if !slices.ContainsFunc(doc.Examples(tests...), func(e *doc.Example) bool { return e.Output != "" || calls(tests, "Example"+e.Name) }) {
			t.Errorf("package %s has no example with an output, nor one that a test calls", dir)
		}
	}
}

func TestPagesUseNamesThatExist(t *testing.T) {
	for _, dir := range publicPackages {
		sources, _ := parsePackage(dir)
		names, use := publicNames(sources), regexp.MustCompile(`\b`+path.Base(dir)+`\.([A-Z]\w*)`)
		for _, p := range pages() {
			text := strings.Join(p.prose, "\n")
			for _, b := range p.blocks {
				text += b.text()
			}
			for _, found := range use.FindAllStringSubmatch(text, -1) {
				if _, exists := names[found[1]]; !exists {
					t.Errorf("%s: there is no %s", p.name, found[0])
				}
			}
		}
	}
}
