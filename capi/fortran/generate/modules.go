package main

import (
	"fmt"
	"slices"
	"strings"
)

// procedure is an interface.
type procedure struct {
	name      string
	result    string // with its prefixes, for a function
	arguments []argument
	label     string // if it has BIND(C)
}

func (p procedure) write(t *text) {
	var names []string
	for _, a := range p.arguments {
		names = append(names, a.name)
	}
	start, kind := "subroutine", "subroutine"
	if p.result != "" {
		start, kind = p.result+" function", "function"
	}
	t.line("    %s %s(%s)%s\n      import", start, p.name, continued(names), p.binding(" &\n        ", ""))
	for _, a := range p.arguments {
		if a.typ == anyType && a.shape == "(*)" {
			t.line("      !GCC$ attributes no_arg_check :: %s", a.name)
		}
		if a.intent != "" {
			a.typ += ", intent(" + a.intent + ")"
		}
		t.line("      %s :: %s%s", a.typ, a.name, a.shape)
	}
	t.line("    end %s", kind)
}

func (p procedure) binding(before, twin string) string {
	if p.label == "" {
		return ""
	}
	return before + `bind(C, name="weft_` + twin + p.label + `")`
}

// continued joins names into lines that Fortran allows.
func continued(names []string) string {
	var lines []string
	for chunk := range slices.Chunk(names, 5) {
		lines = append(lines, strings.Join(chunk, ", "))
	}
	return strings.Join(lines, ", &\n        ")
}

func (r routine) declaration(b binding) procedure {
	p := procedure{name: r.specific(b), result: results[r.Returns], label: r.label(b)}
	for _, a := range r.arguments(b) {
		if a.shape == "(..)" && (r.keepsBuffers() || r.Name == "Get_address") {
			a.typ += ", asynchronous"
		}
		// Programs that were written for mpif.h pass one variable twice, or a constant for a result.
		if b == module && a.intent != "in" {
			a.intent = ""
		}
		if a.name != "" {
			p.arguments = append(p.arguments, a)
		}
	}
	if r.hasIerror() {
		p.arguments = append(p.arguments, ierror(b))
	}
	return p
}

func ierror(b binding) argument {
	if b == f08 {
		return argument{name: "ierror", typ: "integer, optional", intent: "out"}
	}
	return argument{name: "ierror", typ: integer}
}

// interfaces collects procedures, each with its profiling twin, and the generic names for them.
type interfaces struct {
	procedures []procedure
	generics   []string
	specifics  map[string][]string
}

func (s *interfaces) add(generic string, p procedure) {
	s.procedures = append(s.procedures, p)
	if s.specifics == nil {
		s.specifics = map[string][]string{}
	}
	if generic != "" && s.specifics[generic] == nil {
		s.generics = append(s.generics, generic)
	}
	s.specifics[generic] = append(s.specifics[generic], p.name)
}

func (s *interfaces) write(t *text) {
	t.line("  interface")
	for _, p := range s.procedures {
		p.write(t)
	}
	t.line("  end interface")
	for _, p := range s.procedures {
		t.line("  procedure(%s)%s :: P%[1]s", p.name, p.binding(", &\n    ", "p"))
	}
	for _, generic := range s.generics {
		for _, p := range []string{"", "P"} {
			t.line("  interface %s%s\n    procedure %[1]s%[3]s\n  end interface", p, generic, strings.Join(s.specifics[generic], ", "+p))
		}
	}
}

// addOwn adds the routines that C does not have, which are in glue/own.c.
func (s *interfaces) addOwn(b binding) {
	add := func(name, suffix string, arguments ...argument) {
		if b == f08 {
			s.add(name, procedure{name: name + suffix, arguments: arguments})
		} else {
			s.add("", procedure{name: name, arguments: arguments})
		}
	}
	array, typed := argument{name: "f_status", typ: integer, shape: "(MPI_STATUS_SIZE)"}, argument{name: "f08_status", typ: "type(MPI_Status)"}
	read := func(a argument) argument {
		a.intent = "in"
		return a
	}
	add("MPI_Status_f2f08", "_f08", read(array), typed, ierror(b))
	add("MPI_Status_f082f", "_f08", read(typed), array, ierror(b))
	add("MPI_F_sync_reg", "_f08ts", argument{name: "buf", typ: anyType + ", asynchronous", shape: "(..)"})
	add("MPI_Sizeof", "_f08ts", argument{name: "x", typ: anyType, shape: "(..)"}, argument{name: "size", typ: integer, intent: "out"}, ierror(b))
}

func writeModules(all []routine) []byte {
	var t text
	t.line("! %s\n\n! Weft's modules mpi and mpi_f08, for gfortran. They hold no code.", notice)
	writeTypes(&t)
	writeOld(&t, all)
	writeF08(&t, all)
	return t.Bytes()
}

func writeConstants(t *text, list []constant) {
	for _, c := range list {
		t.line("  %s, parameter :: %s = %s", c.typ, c.name, c.value)
	}
}

func writeTypes(t *text) {
	t.line("\nmodule weft_mpi_types\n  implicit none")
	writeConstants(t, numericConstants())
	t.line("  type, bind(C) :: MPI_Status\n    %s :: MPI_SOURCE, MPI_TAG, MPI_ERROR\n    %[1]s, private :: internal(MPI_STATUS_SIZE - 3)\n  end type", integer4)
	for _, handle := range handleTypes {
		t.line("  type, bind(C) :: %s\n    %s :: MPI_VAL\n  end type", handle, integer4)
	}
	for _, comparison := range [][2]string{{"==", "same"}, {"/=", "other"}} {
		var names []string
		t.line("  interface operator(%s)", comparison[0])
		for _, handle := range handleTypes {
			operand := func(name string) argument { return argument{name: name, typ: "type(" + handle + ")", intent: "in"} }
			name := fmt.Sprintf("weft_%s_%s", comparison[1], strings.ToLower(strings.TrimPrefix(handle, "MPI_")))
			procedure{name: name, result: "elemental logical", arguments: []argument{operand("a"), operand("b")}}.write(t)
			names = append(names, name)
		}
		t.line("  end interface\n  private :: %s", continued(names))
	}
	t.line("end module")
}

func writeDeclarations(t *text, b binding) {
	writeConstants(t, ownConstants(b))
	for _, line := range variables(b) {
		t.line("  %s", line)
	}
}

const moduleStart = "\nmodule %s\n  use, intrinsic :: iso_c_binding, only: c_ptr\n  use weft_mpi_types\n  implicit none\n  private :: c_ptr"

// writeOld writes the module mpi. It has as few generic names as it can, since those would
// refuse an array's element for the array. Routines that take descriptors get their usual
// names by renaming instead.
func writeOld(t *text, all []routine) {
	var s interfaces
	var renames []string
	for _, r := range all {
		if !r.isIn(module) {
			continue
		}
		p := r.declaration(module)
		if !r.has("baseptr") {
			if s.add("", p); p.name != r.generic() {
				renames = append(renames, r.generic()+" => "+p.name)
			}
			continue
		}
		s.add(r.generic(), p)
		p.name, p.arguments = p.name+"_cptr", slices.Clone(p.arguments)
		p.arguments[slices.IndexFunc(p.arguments, func(a argument) bool { return a.name == "baseptr" })].typ = cPtr
		s.add(r.generic(), p)
	}
	s.addOwn(module)
	t.line(moduleStart, "weft_mpi_routines")
	s.write(t)
	t.line("end module\n\nmodule mpi\n  use weft_mpi_routines, &")
	for i, rename := range renames {
		more := ", &"
		if i == len(renames)-1 {
			more = ""
		}
		t.line("    %s, &\n    P%s%s", rename, strings.Replace(rename, "=> ", "=> P", 1), more)
	}
	t.line("  implicit none")
	writeDeclarations(t, module)
	t.line("end module")
}

func writeF08(t *text, all []routine) {
	t.line(moduleStart, "mpi_f08")
	t.line("  abstract interface")
	for _, p := range callbackInterfaces() {
		p.write(t)
	}
	t.line("  end interface")
	writeDeclarations(t, f08)
	var s interfaces
	for _, r := range all {
		if r.isIn(f08) {
			s.add(r.generic(), r.declaration(f08))
		}
	}
	s.addOwn(f08)
	s.write(t)
	t.line("end module")
}
