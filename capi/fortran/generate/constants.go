package main

import (
	"fmt"
	"strings"

	"github.com/weft/weft/capi/table"
)

// Kinds are spelled out, so that -fdefault-integer-8 and its like do not change mpif.h.
const (
	integer4 = "integer(4)"
	integer8 = "integer(8)"
)

type constant struct{ typ, name, value string }

// numericConstants are the same in every binding.
func numericConstants() []constant {
	list := []constant{
		{integer4, "MPI_INTEGER_KIND", "4"}, {integer4, "MPI_ADDRESS_KIND", "8"}, {integer4, "MPI_OFFSET_KIND", "8"}, {integer4, "MPI_COUNT_KIND", "8"},
	}
	for _, family := range table.AllConstants() {
		for _, c := range family.Values {
			field, ofStatus := strings.CutPrefix(c.Name, "MPI_F_")
			switch {
			case family.Type == "MPI_Offset":
				list = append(list, constant{integer8, c.Name, fmt.Sprint(c.Value)})
			case family.Type != "" || strings.HasPrefix(c.Name, "MPI_T_"):
			case field == "STATUS_SIZE":
				list = append(list, constant{integer4, "MPI_" + field, fmt.Sprint(c.Value)})
			case ofStatus: // an index
				list = append(list, constant{integer4, "MPI_" + field, fmt.Sprint(c.Value + 1)})
			case strings.HasPrefix(c.Name, "MPI_MAX_"): // no final zero
				list = append(list, constant{integer4, c.Name, fmt.Sprint(c.Value - 1)})
			default:
				list = append(list, constant{integer4, c.Name, fmt.Sprint(c.Value)})
			}
		}
	}
	return list
}

// ownConstants are those that differ between bindings.
func ownConstants(b binding) (list []constant) {
	for _, family := range table.AllConstants() {
		for _, c := range family.Values {
			if family.Handle() && b == f08 {
				list = append(list, constant{"type(" + family.Type + ")", c.Name, fmt.Sprintf("%s(%d)", family.Type, c.Value)})
			} else if family.Handle() {
				list = append(list, constant{integer4, c.Name, fmt.Sprint(c.Value)})
			}
		}
	}
	supported := fmt.Sprintf(".%t.", b != header)
	return append(list, constant{"logical", "MPI_SUBARRAYS_SUPPORTED", supported}, constant{"logical", "MPI_ASYNC_PROTECTS_NONBLOCKING", supported})
}

// variables declares what the library knows by address: the sentinels, whose blocks are
// in glue/standard.h, and the predefined callbacks.
func variables(b binding) (lines []string) {
	status, statuses := [2]string{integer4, "(MPI_STATUS_SIZE)"}, [2]string{integer4, "(MPI_STATUS_SIZE,1)"}
	if b == f08 {
		status, statuses = [2]string{"type(MPI_Status)", ""}, [2]string{"type(MPI_Status)", "(1)"}
	}
	for _, s := range [][3]string{
		{"BOTTOM", integer4}, {"IN_PLACE", integer4}, {"BUFFER_AUTOMATIC", integer4},
		{"STATUS_IGNORE", status[0], status[1]}, {"STATUSES_IGNORE", statuses[0], statuses[1]},
		{"ERRCODES_IGNORE", integer4, "(1)"}, {"UNWEIGHTED", integer4, "(1)"}, {"WEIGHTS_EMPTY", integer4, "(1)"},
		{"ARGV_NULL", "character(1)", "(1)"}, {"ARGVS_NULL", "character(1)", "(1,1)"},
	} {
		lines = append(lines, s[1]+" MPI_"+s[0]+s[2], fmt.Sprintf("common /weft_%s/ MPI_%s", strings.ToLower(s[0]), s[0]))
	}
	for _, family := range table.AllConstants() {
		kind, isCallback := strings.CutSuffix(family.Type, " *")
		if isCallback = isCallback && strings.Contains(kind, "_function"); !isCallback {
			continue
		}
		for _, c := range family.Values {
			switch {
			case b != f08 && !strings.HasSuffix(kind, "_c"):
				lines = append(lines, "external "+c.Name)
			case b == f08 && kind != "MPI_Copy_function" && kind != "MPI_Delete_function":
				lines = append(lines, "procedure("+kind+") :: "+c.Name)
			}
		}
	}
	return lines
}

// writeHeader writes lines that are right in both fixed and free form.
func writeHeader() []byte {
	var t text
	t.line("! %s\n\n! Weft's mpif.h. The modules mpi and mpi_f08 also check arguments.\n", notice)
	for _, c := range append(numericConstants(), ownConstants(header)...) {
		t.line("      %s %s\n      parameter (%[2]s=%s)", c.typ, c.name, c.value)
	}
	for _, line := range variables(header) {
		t.line("      %s", line)
	}
	for _, r := range routines() {
		if r.isFunction() {
			t.line("      %s MPI_%s, PMPI_%[2]s\n      external MPI_%[2]s, PMPI_%[2]s", results[r.Returns], r.Name)
		}
	}
	return t.Bytes()
}

var results = map[string]string{"double": "real(8)", "MPI_Aint": integer8}
