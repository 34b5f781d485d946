// Package table describes the C face: its functions, the kinds of their
// parameters, and the constants of the MPI 5.0 standard ABI. The header, the C
// front and the Go thunks are all generated from it.
package table

import (
	"fmt"
	"slices"
	"strings"
)

// Trait is a property of a function, or several or-ed together.
type Trait uint

const (
	// Large functions also have a _c form, with 64-bit counts.
	Large Trait = 1 << iota
	// Hot functions have a twin in the face, try followed by their GoName, that the
	// front calls first, through the trampoline.
	Hot
	// Direct functions are Hot, and have a target that is hot itself, so their twins are
	// generated. If it can fail, it returns an errs.Flaw.
	Direct
	// KeepsNoType functions leave no reference to a datatype behind, except in one that they
	// make; see face/stock.go. All that are Direct have this trait.
	KeepsNoType
	// Shortcut functions are Hot, and in front of their twin have assembly that takes
	// C's own arguments; see face/shortcuts_amd64.s. A _c form has none.
	Shortcut
	// Anytime functions work before MPI_Init and after MPI_Finalize.
	Anytime
	// Local functions never load the Go runtime: their target is in front/local.h.
	Local
	// OnFiles functions hand an error that belongs to no open file to the handler of
	// MPI_FILE_NULL.
	OnFiles
	// Tool functions are those of MPI_T. They work at any time, and return their
	// errors without calling a handler.
	Tool
	// Extension functions are no part of the standard, and their names start with MPIX_.
	Extension
	// collective functions have nonblocking and persistent forms. Their target
	// only describes the operation.
	collective
)

// Form says what a thunk does with the operation that its target describes.
type Form int

// The forms of a collective, and that of a datatype's constructor. Other functions are Plain.
const (
	Plain Form = iota
	Blocking
	Nonblocking
	Persistent
	Deriving
)

// Function is one function of the C face.
type Function struct {
	Name    string // without MPI_
	Params  []Param
	Returns string // the C type
	// Target is the function of package face that does the work. It takes Bound,
	// then the parameters that are not Out, and returns those that are. It may
	// take the *call first, and return an error or an errs.Flaw last.
	Target string
	Bound  []string
	Traits Trait
	Form   Form
	// Fact, unless 0, says which of an object's facts, counted from 1, is the function's first
	// result; see face/facts.go. The results are one int, or two addresses.
	Fact int
}

// Is reports whether the function has a trait.
func (f Function) Is(t Trait) bool { return f.Traits&t != 0 }

// GoName is the name in Go's style, such as TypeCreateStruct.
func (f Function) GoName() string {
	words := strings.Split(f.Name, "_")
	for i, word := range words {
		words[i] = strings.ToUpper(word[:1]) + word[1:]
	}
	return strings.Join(words, "")
}

// Twin names the twin of a Hot function, or of its _c form.
func (f Function) Twin(large bool) string {
	if large && f.Is(Direct) {
		return "try" + f.GoName() + "Large"
	}
	return "try" + f.GoName()
}

// Param is one parameter of a function.
type Param struct {
	Name      string
	Direction Direction
	Kind      Kind
}

// Chapter is a run of functions on one subject.
type Chapter struct {
	Title     string
	Functions []Function
}

// Chapters returns every function but the _c forms, which the trait Large implies.
func Chapters() []Chapter {
	return []Chapter{
		{"Point-to-point communication", pointToPoint()},
		{"Requests and statuses", requests()},
		{"Datatypes", datatypes()},
		{"Collective communication", collectives()},
		{"Groups and communicators", communicators()},
		{"Topologies", topologies()},
		{"Sessions", sessions()},
		{"Attributes", attributes()},
		{"Info objects", infos()},
		{"The environment", environment()},
		{"Errors", failures()},
		{"Process creation and management", processes()},
		{"One-sided communication", windows()},
		{"Files", all(OnFiles, files())},
		{"The tool interface", all(Tool, tools())},
		{"Surviving a lost rank", resilience()},
		{"Exact sums", exactSums()},
		{"Handles as integers", conversions()},
	}
}

// fn declares a function. Each parameter is "name direction kind", where the
// direction is In if left out, and the kind is the name if left out too. The
// target may carry its bound arguments, as in "send(comm.Buffered)".
func fn(name, params, target string, traits Trait) Function {
	if traits&Direct != 0 {
		traits |= Hot | KeepsNoType
	}
	f := Function{Name: name, Params: parse(params), Returns: "int", Target: target, Traits: traits}
	if target, bound, ok := strings.Cut(target, "("); ok {
		f.Target, f.Bound = target, strings.Split(strings.TrimSuffix(bound, ")"), ", ")
	}
	return f
}

// constructor declares a function that makes a datatype. Its target only fills in a derivation.
func constructor(name, params, target string, traits Trait) Function {
	f := fn(name, params, target+"(new(derivation))", traits|Direct)
	f.Form = Deriving
	return f
}

// all gives every function a trait.
func all(trait Trait, functions []Function) []Function {
	for i := range functions {
		functions[i].Traits |= trait
	}
	return functions
}

func (f Function) returning(cType string) Function {
	f.Returns = cType
	return f
}

func (f Function) fromFact(number int) Function {
	f.Fact = number
	return f
}

func parse(params string) []Param {
	if params == "" {
		return nil
	}
	var parsed []Param
	for param := range strings.SplitSeq(params, ",") {
		words := strings.Fields(param)
		direction := In
		if len(words) == 3 {
			direction = Direction(words[1])
		}
		kind, ok := kinds[words[len(words)-1]]
		if !ok || !slices.Contains(directions, direction) {
			panic(fmt.Sprintf("parameter %q has an unknown kind or direction", param))
		}
		parsed = append(parsed, Param{words[0], direction, kind})
	}
	return parsed
}

// withForms replaces each collective by its three forms.
func withForms(functions []Function) []Function {
	var forms []Function
	for _, f := range functions {
		if !f.Is(collective) {
			forms = append(forms, f)
			continue
		}
		form := func(form Form, name, more string, without Trait) Function {
			derived := f
			derived.Form, derived.Name, derived.Traits = form, name, f.Traits&^without
			derived.Params = slices.Concat(f.Params, parse(more))
			return derived
		}
		forms = append(forms,
			form(Blocking, f.Name, "", 0),
			form(Nonblocking, "I"+strings.ToLower(f.Name), "request out request", 0),
			form(Persistent, f.Name+"_init", "info optional info, request out request", Hot))
	}
	return forms
}
