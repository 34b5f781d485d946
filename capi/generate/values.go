package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/weft/weft/capi/table"
)

// writeValues gives translate.h what differs between ABIs.
func writeValues(a table.ABI) []byte {
	var t text
	t.line("/* %s */\n", notice)
	t.line("#define ABI_NAME %q\n#define ABI_NUMBER_MASK %#xu", a.Name, a.Mask)
	t.line("typedef struct { %s } abi_status;\n", a.Status)
	var predefined, objects []string
	for _, family := range table.AllConstants() {
		for _, c := range family.Values {
			if o, ok := a.Objects[c.Name]; ok {
				t.line("#define ABI_%s ((uintptr_t)%s)", c.Name, o.Symbol)
			} else {
				t.line("#define ABI_%s (%d)", c.Name, a.Value(c))
			}
		}
	}
	for _, o := range a.Idle {
		objects = append(objects, fmt.Sprintf("X(%s, %d)", o.Symbol, o.Size))
	}
	for _, family := range table.AllConstants() {
		if !family.Handle() {
			continue
		}
		t.line("\nstatic inline uintptr_t %s_numbered(int number) {\n    switch (number) {", family.Type)
		for _, c := range slices.CompactFunc(family.Values, func(a, b table.Constant) bool { return a.Value == b.Value }) {
			t.line("    case %d: return %#x;", a.Fortran(c), c.Value)
			predefined = append(predefined, fmt.Sprintf("X(%#x, ABI_%s, %d)", c.Value, c.Name, a.Fortran(c)))
			if o, ok := a.Objects[c.Name]; ok {
				objects = append(objects, fmt.Sprintf("X(%s, %d)", o.Symbol, o.Size))
			}
		}
		t.line("    }\n    return 0;\n}")
	}
	t.line("\n/* Each handle in the standard ABI, in this one and in Fortran. */")
	t.line("#define ABI_PREDEFINED(X) \\\n    %s", strings.Join(predefined, " \\\n    "))
	t.line("\n#define ABI_OBJECTS(X) \\\n    %s", strings.Join(objects, " \\\n    "))
	for _, m := range meanings {
		theirs, ours := permutation(a, m[1])
		writeMapping(&t, m[0]+"_in", theirs, ours)
		writeMapping(&t, m[0]+"_out", ours, theirs)
	}
	return t.Bytes()
}

func writeMapping(t *text, name string, from, to []int) {
	t.line("\nstatic inline intptr_t %s(intptr_t value) {", name)
	if !slices.Equal(from, to) {
		t.line("    if (value < %d || value > %d) return value;\n    switch (value) {", slices.Min(from), slices.Max(from))
		for i := range from {
			if from[i] != to[i] {
				t.line("    case %d: return %d;", from[i], to[i])
			}
		}
		t.line("    }")
	}
	t.line("    return value;\n}")
}

// writeForeignHeader writes an mpi.h for the parts of Weft that are compiled for each
// ABI. It is not installed.
func writeForeignHeader(a table.ABI, entries []entry) []byte {
	var t text
	t.line("/* %s */\n\n#ifndef WEFT_MPI_H\n#define WEFT_MPI_H\n#define WEFT_ABI_%s 1\n\n#include <stdint.h>\n", notice, strings.ToUpper(a.Name))
	t.line("typedef intptr_t MPI_Aint;\ntypedef int64_t MPI_Offset;\ntypedef int64_t MPI_Count;\ntypedef int MPI_Fint;")
	t.line("typedef struct { %s } MPI_Status;", a.Status)
	t.line("extern MPI_Fint *MPI_F_STATUS_IGNORE, *MPI_F_STATUSES_IGNORE;\nextern void *MPI_F08_STATUS_IGNORE, *MPI_F08_STATUSES_IGNORE;")
	functions := map[string]bool{}
	for _, family := range table.AllConstants() {
		switch t.line("\n/* %s */", family.Title); {
		case family.Enum:
			t.line("typedef int %s;", family.Type)
		case family.Handle() && a.Handle != "" && family.Type != "MPI_File":
			t.line("typedef %s %s;", a.Handle, family.Type)
		case family.Struct != "":
			t.line("typedef struct %s *%s;", family.Struct, family.Type)
		}
		for _, c := range family.Values {
			switch o, symbol := a.Objects[c.Name], a.Symbols[c.Name]; {
			case o.Symbol != "":
				t.line("extern char %s[];\n#define %s ((%s)%[1]s)", o.Symbol, c.Name, family.Type)
			case symbol == c.Name:
				t.line("extern %s const %s;", family.Type, symbol)
			case symbol != "":
				functions[symbol] = true
				t.line("#define %s ((%s)(void (*)(void))%s)", c.Name, family.Type, symbol)
			case family.Type != "":
				t.line("#define %s ((%s)%d)", c.Name, family.Type, a.Value(c))
			default:
				t.line("#define %s (%d)", c.Name, a.Value(c))
			}
		}
	}
	t.line("\n/* Functions that a program supplies */")
	for _, c := range table.Callbacks() {
		t.line("typedef %s %s(%s);", c.Returns, c.Name, c.Params)
	}
	for _, symbol := range slices.Sorted(maps.Keys(functions)) {
		if strings.Contains(symbol, "DELETE") {
			t.line("MPI_Delete_function %s;", symbol)
		} else {
			t.line("MPI_Copy_function %s;", symbol)
		}
	}
	t.line("")
	for _, e := range entries {
		for _, e.Name = range slices.Compact([]string{e.Name, fortranName.Replace(e.Name)}) {
			t.line("%s;\n%s;", e.prototype(""), e.prototype("P"))
		}
	}
	t.line("\n#endif")
	return t.Bytes()
}
