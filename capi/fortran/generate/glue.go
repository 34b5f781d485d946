package main

import (
	"slices"
	"strings"

	"github.com/weft/weft/capi/table"
)

// often reports whether a routine is worth the time that optimising it adds to a build.
func (r routine) often() bool {
	return r.Is(table.Hot) && !r.large && !strings.HasPrefix(r.Name, "File_") || r.Name == "Wtime" ||
		r.in("Iprobe Testall Testany Testsome Waitany Waitsome")
}

// writeGlue writes the routines that are called often, or the others. Only the standard
// ABI has modules.
func writeGlue(all []routine, often bool) []byte {
	var everywhere, standard text
	for _, r := range all {
		if r.often() != often {
			continue
		}
		// A status is the same in all bindings, as is a handle, and any may leave out ierror.
		shared := r.isIn(header) && r.isIn(f08) && !r.hasBuffers() && !r.has("buffer_addr")
		if r.isIn(header) {
			r.writeEntry(&everywhere, header)
			if r.has("baseptr") {
				everywhere.line("SYNONYM(%scptr_, %[1]s);", r.symbol(header))
			}
		}
		if shared {
			standard.line("SYNONYM(%s, %s);", r.symbol(f08), r.symbol(header))
		} else if r.isIn(f08) {
			r.writeEntry(&standard, f08)
		}
		for _, b := range []binding{module, f08} {
			if r.isIn(b) && r.label(b) != "" {
				r.writeBound(&standard, b)
			}
		}
	}
	var t text
	t.line("/* %s */\n\n#include \"glue.h\"\n%s\n#ifdef WITH_MODULES%s#endif", notice, &everywhere, "\n"+standard.String())
	return t.Bytes()
}

func (r routine) symbol(b binding) string { return strings.ToLower(r.specific(b)) + "_" }

// parameters returns the declarations and names of an entry's C parameters. The length
// of each string follows all the others.
func (r routine) parameters(b binding) (declarations string, names []string) {
	var declared, lengths []string
	for _, a := range r.arguments(b) {
		if a.name == "" {
			continue
		}
		declared, names = append(declared, strings.ReplaceAll(a.cType+" *", "* *", "**")+a.name), append(names, a.name)
		if a.typ == chars {
			lengths = append(lengths, "size_t "+a.name+"_length")
		}
	}
	if r.hasIerror() {
		declared, names = append(declared, "int *ierror"), append(names, "ierror")
	}
	if len(declared) == 0 {
		return "void", nil
	}
	return strings.Join(append(declared, lengths...), ", "), names
}

func (r routine) writeEntry(t *text, b binding) {
	arguments := r.arguments(b)
	declarations, _ := r.parameters(b)
	returns := "void"
	if r.isFunction() {
		returns = r.Returns
	}
	each := func(part func(argument) string) (parts []string) {
		for _, a := range arguments {
			parts = append(parts, part(a))
		}
		return slices.DeleteFunc(parts, func(part string) bool { return part == "" })
	}
	values := each(func(a argument) string { return a.value })
	call := "P" + r.prefix() + r.cName() + "(" + strings.Join(values, ", ") + ")"

	body := each(func(a argument) string { return a.before })
	if !r.Is(table.Local) {
		body = append(body, "WEFT_CALLED_FROM_HERE;")
	}
	if slices.ContainsFunc(arguments, func(a argument) bool { return a.announces }) {
		body = append(body, "weft_fortran_announce();")
	}
	switch roles, arrays := r.sections(b); {
	case r.isFunction():
		body = append(body, "return "+call+";")
	case !r.hasIerror():
		body = append(body, call+";")
	case arrays != nil:
		body = append(body, "int code = "+anyScattered(arrays),
			"    ? WITH_SECTIONS("+r.cName()+`, "`+roles+`", (`+strings.Join(arrays, ", ")+"), (uintptr_t)"+strings.Join(values, ", (uintptr_t)")+")",
			"    : "+call+";")
	default:
		body = append(body, "int code = "+call+";")
	}
	if body = append(body, each(func(a argument) string { return a.after })...); r.hasIerror() {
		body = append(body, "if (ierror) *ierror = code;")
	}
	t.line("\nENTRY %s p%s(%s) {\n    %s\n}\nPROFILED(%[2]s);", returns, r.symbol(b), declarations, strings.Join(body, "\n    "))
}

// sections returns each parameter's role, and the names of those that have one.
func (r routine) sections(b binding) (roles string, arrays []string) {
	if !r.takesArrays(b) {
		return "", nil
	}
	for i, p := range r.Params {
		if roles += string(r.role(i)); r.role(i) != '.' {
			arrays = append(arrays, r.keyword(p.Name))
		}
	}
	return roles, arrays
}

func anyScattered(arrays []string) string {
	return "(scattered(" + strings.Join(arrays, ") || scattered(") + "))"
}

// label is the symbol of a routine that has C's descriptors, or nothing. gfortran passes a
// temporary copy of a section such as points%x to all but procedures with BIND(C).
func (r routine) label(b binding) string {
	if b == header || !r.keepsBuffers() {
		return ""
	}
	return strings.ToLower(r.specific(b))
}

// writeBound writes the entry behind a label. It goes on to the entry that profilers
// replace, which in the module mpi is that of mpif.h, unless a buffer is scattered.
func (r routine) writeBound(t *text, b binding) {
	declarations, names := r.parameters(b)
	bases, described := slices.Clone(names), slices.Clone(names)
	for i, a := range r.arguments(b) {
		if a.shape == "(..)" {
			bases[i], described[i] = a.name+"->base", "DESCRIBED("+a.name+")"
		}
	}
	declarations = strings.ReplaceAll(declarations, "struct array", "struct c_array")
	_, arrays := r.sections(b)
	for _, p := range []string{"", "p"} {
		call := p + r.symbol(header) + "(" + strings.Join(bases, ", ") + ");"
		if b == f08 {
			call = p + r.symbol(f08) + "(" + strings.Join(described, ", ") + ");"
		} else if arrays != nil {
			call = "if " + strings.ReplaceAll(anyScattered(arrays), "scattered", "c_scattered") + " p" + r.symbol(f08) + "(" + strings.Join(described, ", ") + ");\n    else " + call
		}
		t.line("\nENTRY void weft_%s%s(%s) {\n    WEFT_CALLED_FROM_HERE;\n    %s\n}", p, r.label(b), declarations, call)
	}
}
