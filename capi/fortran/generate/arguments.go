package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/capi/table"
)

// argument is a parameter as Fortran declares it, and as the glue passes it on.
type argument struct {
	name   string // empty if Fortran has no such argument
	typ    string // in Fortran
	intent string
	shape  string

	cType string // what the glue's parameter points to
	// C for before the call, for the call, and for after it. A $ stands for the name.
	before, value, after string
	announces            bool // the core must know that the call is Fortran's
}

const (
	integer = "integer"
	address = "integer(MPI_ADDRESS_KIND)"
	cPtr    = "type(c_ptr)"
	chars   = "character(len=*)"
	anyType = "type(*)"
)

var numbers = map[string]string{
	"int": integer, "MPI_Aint": address, "MPI_Count": "integer(MPI_COUNT_KIND)", "MPI_Offset": "integer(MPI_OFFSET_KIND)",
}

var handleTypes = strings.Fields("MPI_Comm MPI_Datatype MPI_Errhandler MPI_File MPI_Group MPI_Info MPI_Message MPI_Op MPI_Request MPI_Session MPI_Win")

func isLogical(p table.Param) bool {
	return p.Kind.Codec == "flags" || slices.Contains([]string{"periods", "remain_dims", "logical_true", "logical_false"}, p.Name)
}

func isBuffer(p table.Param) bool {
	memory := strings.HasSuffix(p.Kind.C, "void *") && p.Kind.Codec == "addresses"
	return memory && !isLogical(p) && p.Name != "extra_state" && p.Name != "attribute_val"
}

func (r routine) arguments(b binding) (list []argument) {
	for _, p := range r.Params {
		if p.Kind.Codec == "" {
			continue
		}
		a := r.argument(p, b)
		if a.typ != "" {
			a.name = r.keyword(p.Name)
		}
		for _, code := range []*string{&a.before, &a.value, &a.after} {
			*code = strings.ReplaceAll(*code, "$", a.name)
		}
		list = append(list, a)
	}
	return list
}

func (r routine) argument(p table.Param, b binding) argument {
	cType := p.Kind.C
	if r.large && p.Kind.Large != "" {
		cType = p.Kind.Large
	}
	readOnly := strings.HasPrefix(cType, "const ")
	cType = strings.TrimRight(strings.TrimPrefix(cType, "const "), " *")
	switch {
	case r.in("Init Init_thread Info_create_env") && strings.HasPrefix(p.Name, "arg"):
		return argument{value: "0"}
	case isBuffer(p):
		return r.buffer(b, readOnly)
	case p.Name == "extra_state" || p.Name == "attribute_val":
		return r.opaque(p)
	case strings.Contains(cType, "_function"):
		return r.procedure(p, cType, b)
	case p.Kind.Codec == "pointers":
		return pointer(p, b)
	case cType == "char":
		return r.text(p, readOnly)
	case cType == "MPI_Status":
		return status(p, b)
	case slices.Contains(handleTypes, cType):
		return r.handle(p, cType, b)
	case cType == "void":
		return argument{typ: "logical", cType: "int", value: "$"}
	case numbers[cType] != "":
		return r.number(p, cType)
	}
	panic(fmt.Sprintf("MPI_%s: Fortran has no form for %s, a %s", r.Name, p.Name, p.Kind.C))
}

func plain(p table.Param, typ, cType string) argument {
	a := argument{typ: typ, cType: cType, value: "$"}
	switch {
	case p.Direction == table.Out:
		a.intent = "out"
	case p.Direction == table.InOut:
		a.intent = "inout"
	case p.Direction == table.Array || p.Kind.Shape != "" && strings.HasPrefix(p.Kind.C, "const"):
		a.intent, a.shape = "in", "(*)"
	case p.Direction == table.InOutArray || p.Kind.Shape != "":
		a.shape = "(*)"
	default:
		a.intent, a.value = "in", "*$"
	}
	return a
}

func (r routine) number(p table.Param, cType string) argument {
	a := plain(p, numbers[cType], cType)
	switch {
	case isLogical(p):
		a.typ = "logical"
	case p.Name == "ranges":
		a.intent, a.shape, a.value = "in", "(3, *)", "(int (*)[3])$"
	case strings.HasSuffix(p.Name, "weights"):
		a.value = "c_weights($)"
	case p.Name == "array_of_errcodes":
		a.value = "c_errcodes($)"
	case p.Name == "keyval" && p.Direction == table.In:
		a.value = "c_keyval(*$)"
	case p.Name == "indx" && p.Direction == table.InOut:
		a.intent, a.before, a.after = "out", "*$ = MPI_UNDEFINED;", "if (*$ >= 0) ++*$;"
	case p.Name == "outcount" && p.Direction == table.InOut:
		a.intent, a.before = "out", "*$ = MPI_UNDEFINED;"
	case p.Name == "indices":
		a.after = "for (int i = 0; i < *outcount; i++) $[i]++;"
	// These count the final zero in C.
	case p.Name == "buflen" || p.Name == "pset_len":
		text, found := "value", " && *flag"
		if p.Name == "pset_len" {
			text, found = "pset_name", ""
		}
		a.before = "int room = *$ > 0 ? within(*$, " + text + "_length) + 1 : *$, $_c = room;"
		a.value, a.after = "&$_c", "if (!code"+found+") *$ = $_c - 1;"
	case p.Name == "valuelen" && p.Direction == table.In:
		a.value = "within(*$, value_length)"
	}
	return a
}

func (r routine) buffer(b binding, readOnly bool) argument {
	a := argument{typ: anyType, shape: "(*)", cType: "void", value: "c_buffer($)"}
	if r.takesArrays(b) {
		a.shape, a.cType, a.value = "(..)", "struct array", "c_buffer($->base)"
	}
	if readOnly {
		a.intent = "in"
	}
	return a
}

func pointer(p table.Param, b binding) argument {
	a := argument{typ: cPtr, intent: "out", cType: "void *", value: "$"}
	switch {
	case p.Name == "buffer_addr" && b == f08:
		a.after = "if (!code) *$ = fortran_buffer(*$);"
	case p.Name == "buffer_addr": // any variable, which may be too small for an address
		return argument{typ: anyType, shape: "(*)", cType: "void", before: "(void)$;", value: "&(void *){0}"}
	case b != f08:
		a.typ = address
	}
	return a
}

func status(p table.Param, b binding) argument {
	a := argument{typ: integer, shape: "(MPI_STATUS_SIZE)", cType: "int", value: "c_status($)"}
	switch many := p.Name == "statuses"; {
	case b == f08 && many:
		a.typ, a.shape = "type(MPI_Status)", "(*)"
	case b == f08:
		a.typ, a.shape = "type(MPI_Status)", ""
	case many:
		a.shape = "(MPI_STATUS_SIZE, *)"
	}
	if strings.HasPrefix(p.Kind.C, "const") {
		a.intent = "in"
	}
	return a
}

func (r routine) handle(p table.Param, cType string, b binding) argument {
	a, kind := plain(p, integer, "int"), strings.TrimPrefix(cType, "MPI_")
	if b == f08 {
		a.typ = "type(" + cType + ")"
	}
	null := strings.ToUpper(cType) + "_NULL"
	switch {
	case p.Name == "datatypes":
		a.before, a.after = "NULL_HANDLES(Datatype, $, *max_datatypes, "+null+");", "RETURN_NEW_HANDLES(Datatype, $, "+null+");"
		a.value = "$_c"
	case a.shape != "":
		a.before, a.value = fmt.Sprintf("HANDLES(%s, $, %s);", kind, r.length(p, b)), "$_c"
		if a.after = "RETURN_HANDLES(" + kind + ", $);"; a.intent == "in" {
			a.after = "DROP_HANDLES($);"
		}
	case a.intent == "in":
		a.before, a.value = fmt.Sprintf("%s $_c = C_HANDLE(%s, *$);", cType, kind), "$_c"
	default:
		first := null
		if a.intent == "inout" {
			first = "C_HANDLE(" + kind + ", *$)"
		}
		a.before, a.value, a.after = cType+" $_c = "+first+";", "&$_c", "*$ = FORTRAN_HANDLE("+kind+", $_c);"
	}
	return a
}

// length is C for the number of handles in an array.
func (r routine) length(p table.Param, b binding) string {
	neighbors := strings.Contains(strings.ToLower(r.Name), "neighbor")
	switch {
	case p.Name == "array_of_info":
		return "at_root ? *count : 0"
	case p.Name == "sendtypes" && neighbors:
		return "degree(*comm, true)"
	case p.Name == "recvtypes" && neighbors:
		return "degree(*comm, false)"
	case p.Name == "sendtypes":
		return strings.ReplaceAll(r.buffer(b, true).value, "$", "sendbuf") + " == MPI_IN_PLACE ? 0 : peers(*comm)"
	case p.Name == "recvtypes":
		return "peers(*comm)"
	}
	return "*" + r.keyword("count")
}

func (r routine) text(p table.Param, readOnly bool) argument {
	a := argument{typ: chars, intent: "in", cType: "char", value: "$_c"}
	switch {
	case p.Name == "argv":
		a.shape, a.before = "(*)", "char **$_c OWNED = is_root(*comm, *root) ? c_arguments($, $_length) : NULL;"
	case p.Name == "array_of_commands":
		a.shape, a.before = "(*)", "bool at_root = is_root(*comm, *root); char **$_c OWNED = at_root ? c_commands($, $_length, *count) : NULL;"
	case p.Name == "array_of_argv":
		a.shape, a.before = "(count, *)", "char ***$_c OWNED = at_root ? c_argument_lists($, $_length, *count) : NULL;"
	case readOnly:
		// The standard keeps the leading blanks of names.
		a.before = fmt.Sprintf("char *$_c OWNED = c_text($, $_length, %t);", strings.HasSuffix(r.Name, "_set_name") || r.Name == "Add_error_string")
	default:
		written := "!code"
		if r.has("flag") {
			written += " && *flag"
		}
		if r.has("buflen") || r.has("pset_len") {
			written += " && room"
		}
		a.intent, a.before, a.after = "", "char *$_c OWNED = text_space($_length);", "if ("+written+") return_text($, $_length, $_c);"
	}
	return a
}
