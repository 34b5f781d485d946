package main

import (
	"fmt"
	"strings"

	"github.com/weft/weft/capi/table"
)

const headerStart = `
/* Weft's mpi.h: the MPI 5.0 standard ABI. */
#ifndef WEFT_MPI_H
#define WEFT_MPI_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A call goes straight to the library, without the jump through the linker's stub. */
#if defined(__GNUC__) && __GNUC__ >= 6 && !defined(__clang__) && !defined(__INTEL_COMPILER) && !defined(__NVCOMPILER)
#define WEFT_CALL __attribute__((__noplt__))
#else
#define WEFT_CALL
#endif

typedef intptr_t MPI_Aint;
typedef int64_t MPI_Offset;
typedef int64_t MPI_Count;

typedef struct {
    int MPI_SOURCE;
    int MPI_TAG;
    int MPI_ERROR;
    int MPI_internal[5];
} MPI_Status;`

const headerEnd = `
#undef WEFT_CALL

#ifdef __cplusplus
}
#endif

#endif`

func writeHeader() []byte {
	var t text
	t.line("/* %s */", notice)
	t.line(headerStart)
	for _, family := range table.AllConstants() {
		t.line("\n/* %s */", family.Title)
		if family.Enum {
			var values []string
			for _, c := range family.Values {
				values = append(values, fmt.Sprintf("    %s = %d", c.Name, c.Value))
			}
			t.line("typedef enum %s {\n%s\n} %[1]s;", family.Type, strings.Join(values, ",\n"))
			continue
		}
		if family.Struct != "" {
			t.line("typedef struct %s *%s;", family.Struct, family.Type)
		}
		for _, c := range family.Values {
			switch {
			case family.Handle():
				t.line("#define %s ((%s)%#x)", c.Name, family.Type, c.Value)
			case family.Type != "":
				t.line("#define %s ((%s)%d)", c.Name, family.Type, c.Value)
			case c.Value < 0:
				t.line("#define %s (%d)", c.Name, c.Value)
			default:
				t.line("#define %s %d", c.Name, c.Value)
			}
		}
	}
	writeFortranConversions(&t)
	t.line("\n/* Functions that a program supplies */")
	for _, c := range table.Callbacks() {
		t.line("typedef %s %s(%s);", c.Returns, c.Name, c.Params)
	}
	for _, prefix := range []string{"", "P"} {
		for _, chapter := range table.Chapters() {
			t.line("\n/* %s */", chapter.Title)
			for _, f := range chapter.Functions {
				for _, e := range forms(f) {
					t.line("WEFT_CALL %s;", e.prototype(prefix))
				}
			}
		}
	}
	t.line(headerEnd)
	return t.Bytes()
}

// Fortran's sentinels are weak, and so null in a program that has no Fortran.
const fortranStatuses = `extern MPI_Fint weft_status_ignore_[] __attribute__((weak)), weft_statuses_ignore_[] __attribute__((weak));
#define MPI_F_STATUS_IGNORE (weft_status_ignore_ + 0)
#define MPI_F_STATUSES_IGNORE (weft_statuses_ignore_ + 0)
typedef MPI_Status MPI_F08_status;
#define MPI_F08_STATUS_IGNORE ((MPI_F08_status *)weft_status_ignore_)
#define MPI_F08_STATUSES_IGNORE ((MPI_F08_status *)weft_statuses_ignore_)
#define MPI_Status_c2f08(from, to) MPI_Status_c2f(from, (MPI_Fint *)(to))
#define MPI_Status_f082c(from, to) MPI_Status_f2c((const MPI_Fint *)(from), to)
#define MPI_Status_f2f08 MPI_Status_f2c
#define MPI_Status_f082f MPI_Status_c2f`

// writeFortranConversions gives source code the conversions of handles that the standard
// has and its ABI leaves out. They add no symbol, so a binary still runs on any library.
func writeFortranConversions(t *text) {
	t.line("\n/* Handles and statuses for Fortran, in terms of the ABI */\ntypedef int MPI_Fint;")
	t.line(fortranStatuses)
	for _, e := range numberEntries() {
		if object, ok := strings.CutSuffix(e.symbol(), "_toint"); ok {
			t.line("#define %s_c2f %[1]s_toint\n#define %[1]s_f2c %[1]s_fromint", object)
		}
	}
}

func (e entry) prototype(prefix string) string {
	params := []string{"void"}
	if len(e.Params) > 0 {
		params = nil
	}
	for _, p := range e.Params {
		params = append(params, declare(p, e.large))
	}
	return fmt.Sprintf("%s %s%s(%s)", e.Returns, prefix, e.symbol(), strings.Join(params, ", "))
}

func declare(p table.Param, large bool) string {
	cType := p.Kind.C
	if large && p.Kind.Large != "" {
		cType = p.Kind.Large
	}
	switch {
	case p.Kind.Codec == "":
		return cType
	case strings.HasSuffix(cType, "*"):
		return cType + p.Name + p.Kind.Shape
	case p.Direction == table.Out || p.Direction == table.InOut:
		return cType + " *" + p.Name
	case p.Direction == table.Array:
		return "const " + cType + " " + p.Name + "[]"
	case p.Direction == table.InOutArray:
		return cType + " " + p.Name + "[]"
	}
	return cType + " " + p.Name + p.Kind.Shape
}
