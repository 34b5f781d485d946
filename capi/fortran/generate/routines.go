package main

import (
	"slices"
	"strings"

	"github.com/weft/weft/capi/table"
)

// routine is a function of the table as Fortran has it, or its form with large counts.
type routine struct {
	table.Function
	large bool
}

// routines leaves out what the standard gives to C alone.
func routines() (all []routine) {
	for _, chapter := range table.Chapters() {
		for _, f := range chapter.Functions {
			conversion := slices.ContainsFunc([]string{"_toint", "_fromint", "_c2f", "_f2c"}, func(end string) bool { return strings.HasSuffix(f.Name, end) })
			if conversion || f.Is(table.Tool) || f.Is(table.Extension) && f.Is(table.Local) {
				continue
			}
			name, large := strings.CutSuffix(f.Name, "_c")
			f.Name = name
			all = append(all, routine{f, large})
			// Addresses and large counts are one kind, so a form that differs in no more is the same routine.
			if f.Is(table.Large) && slices.ContainsFunc(f.Params, func(p table.Param) bool { return p.Kind.Large != "" && p.Kind.C != "MPI_Aint" }) {
				all = append(all, routine{f, true})
			}
		}
	}
	return all
}

func (r routine) in(names string) bool { return slices.Contains(strings.Fields(names), r.Name) }

func (r routine) has(name string) bool {
	return slices.ContainsFunc(r.Params, func(p table.Param) bool { return p.Name == name })
}

// cName is the name of the C function, without MPI_.
func (r routine) cName() string {
	if r.large {
		return r.Name + "_c"
	}
	return r.Name
}

func (r routine) prefix() string {
	if r.Is(table.Extension) {
		return "MPIX_"
	}
	return "MPI_"
}

// generic is the name that programs call. Fortran cannot overload on the type of a procedure.
func (r routine) generic() string {
	if r.in("Op_create Register_datarep") {
		return r.prefix() + r.cName()
	}
	return r.prefix() + r.Name
}

// specific is the name that the standard gives the routine in a binding, for profilers.
func (r routine) specific(b binding) string {
	name := r.prefix() + r.cName()
	switch {
	case b == f08 && r.takesArrays(b):
		return name + "_f08ts"
	case b == f08:
		return name + "_f08"
	case r.takesArrays(b):
		return name + "_fts"
	}
	return name
}

// binding is one of the three ways to use MPI from Fortran.
type binding int

const (
	header binding = iota // mpif.h
	module                // use mpi
	f08                   // use mpi_f08
)

// mpi1 routines keep attributes in default integers.
func (r routine) mpi1() bool { return r.in("Keyval_create Keyval_free Attr_put Attr_get Attr_delete") }

func (r routine) isIn(b binding) bool { return b == f08 && !r.mpi1() || b != f08 && !r.large }

func (r routine) hasBuffers() bool {
	return slices.ContainsFunc(r.Params, func(p table.Param) bool { return isBuffer(p) })
}

// keepsBuffers reports whether the library uses them after the call has returned.
func (r routine) keepsBuffers() bool {
	keeps := r.has("request") || r.has("win") || strings.HasSuffix(r.Name, "_begin") || strings.HasSuffix(r.Name, "_end") || r.attaches()
	return keeps && r.hasBuffers()
}

func (r routine) attaches() bool {
	return r.in("Buffer_attach Comm_attach_buffer Session_attach_buffer Win_create Win_attach")
}

// takesArrays reports whether buffers come as descriptors. In the module mpi, the
// compiler's copy of a section is right for a call that is done with it on return.
func (r routine) takesArrays(b binding) bool {
	return b == f08 && r.hasBuffers() || b == module && r.keepsBuffers()
}

func (r routine) isFunction() bool { return r.Returns != "int" }

func (r routine) hasIerror() bool { return !r.isFunction() && r.Name != "Pcontrol" }

// role says what the core does with the ith parameter if that is an array section.
// The letters are those of face/sections.go; a dot is for nothing.
func (r routine) role(i int) byte {
	p := r.Params[i]
	switch typed := i+2 < len(r.Params) && r.Params[i+1].Kind.Large != "" && r.Params[i+2].Kind.C == "MPI_Datatype"; {
	case !isBuffer(p) || r.in("Get_address Free_mem Win_detach") || strings.HasSuffix(r.Name, "_end"):
		return '.'
	case r.attaches():
		return 'm'
	case r.in("Psend_init Precv_init"):
		return 'p'
	case r.in("Fetch_and_op Compare_and_swap"):
		return 'e'
	case typed && (r.Form == table.Plain && r.Name != "Reduce_local" || p.Name == "buffer"):
		return 't'
	case strings.HasPrefix(p.Kind.C, "const"):
		return 'r'
	}
	return 'w'
}
