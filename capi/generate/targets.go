package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"strings"
)

// target is what a thunk needs to know of the function that it calls.
type target struct {
	takesCall bool
	fails     failure
}

// failure is the type of a target's last result, if that says whether it failed.
type failure string

const (
	never   failure = ""
	byError failure = "error"
	byFlaw  failure = "errs.Flaw"
)

func failureOf(results *ast.FieldList) failure {
	if results != nil {
		if last := failure(types.ExprString(results.List[len(results.List)-1].Type)); last == byError || last == byFlaw {
			return last
		}
	}
	return never
}

func (f failure) asError(result string) string {
	if f == byFlaw {
		return result + ".Err()"
	}
	return result
}

// readTargets finds the functions that are written by hand in package face.
func readTargets(dir string) (map[string]target, error) {
	names, err := filepath.Glob(dir + "/*.go")
	if err != nil {
		return nil, err
	}
	targets := map[string]target{}
	for _, name := range names {
		if strings.HasSuffix(name, "_generated.go") || strings.HasSuffix(name, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		for _, declaration := range file.Decls {
			if f, ok := declaration.(*ast.FuncDecl); ok && f.Recv == nil {
				params, results := f.Type.Params.List, f.Type.Results
				targets[f.Name.Name] = target{
					takesCall: len(params) > 0 && types.ExprString(params[0].Type) == "*call",
					fails:     failureOf(results),
				}
			}
		}
	}
	return targets, nil
}
