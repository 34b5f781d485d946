package main

import (
	"fmt"
	"strings"

	"github.com/weft/weft/capi/table"
)

// opaque is an attribute's value, or the state that callbacks get. The C function is
// given a struct callbacks as its state.
func (r routine) opaque(p table.Param) argument {
	a := argument{typ: address, intent: "in", cType: "MPI_Aint", announces: true}
	if r.mpi1() {
		a.typ, a.cType = integer, "int"
	}
	var procedures []string
	for _, p := range r.Params {
		if strings.Contains(p.Kind.C, "_function") {
			procedures = append(procedures, r.keyword(p.Name))
		}
	}
	callbacks := fmt.Sprintf("&(struct callbacks){{%s}, *$, %t, (MPI_Aint *)$}", strings.Join(procedures, ", "), r.mpi1())
	switch {
	case r.has("keyval") && p.Name == "extra_state": // the core keeps a copy
		a.value = callbacks
	case p.Name == "extra_state":
		a.value, a.announces = "keep("+callbacks+")", false
	case r.has("flag"):
		a.intent, a.before, a.value = "", "void *$_c;", "&$_c"
		a.after = "if (!code && *flag) *$ = fortran_attribute(c_keyval(*" + r.keyword("keyval") + "), $_c);"
	default:
		a.value = "(void *)(MPI_Aint)*$"
	}
	return a
}

func (r routine) procedure(p table.Param, cType string, b binding) argument {
	a := argument{typ: "external", cType: "procedure"}
	if b == f08 {
		a.typ = "procedure(" + cType + ")"
	}
	object, _, _ := strings.Cut(r.Name, "_")
	if r.mpi1() {
		object = "Comm"
	}
	switch p.Name {
	case "copy_fn":
		a.value = fmt.Sprintf("copies_nothing($) ? MPI_%s_NULL_COPY_FN : duplicates($) ? MPI_%[1]s_DUP_FN : copy_%s", strings.ToUpper(object), object)
	case "delete_fn":
		a.value = "delete_" + object
	case "read_conversion_fn", "write_conversion_fn":
		suffix := strings.TrimPrefix(r.cName(), r.Name)
		a.value = "converts($) ? call_$" + suffix + " : MPI_CONVERSION_FN_NULL" + strings.ToUpper(suffix)
	case "user_fn":
		a.value = "(" + cType + " *)c_operator($)"
	case "errhandler_fn", "file_errhandler_fn":
		a.value = "(" + cType + " *)c_handler($, FOR_" + object + ")"
	default:
		a.value = "call_$"
	}
	return a
}

// callbackInterfaces are the abstract interfaces of mpi_f08. Each argument is a name and its declaration.
func callbackInterfaces() (list []procedure) {
	var (
		number  = func(name string) argument { return argument{name: name, typ: integer} }
		wide    = func(name string) argument { return argument{name: name, typ: address} }
		logical = func(name string) argument { return argument{name: name, typ: "logical"} }
		memory  = func(name string) argument { return argument{name: name, typ: cPtr + ", value"} }
		handle  = func(name, kind string) argument { return argument{name: name, typ: "type(MPI_" + kind + ")"} }

		state, ierror, datatype = wide("extra_state"), number("ierror"), handle("datatype", "Datatype")
	)
	add := func(name string, arguments ...argument) {
		list = append(list, procedure{name: "MPI_" + name, arguments: arguments})
	}
	for _, form := range [][2]string{{"", integer}, {"_c", numbers["MPI_Count"]}} {
		add("User_function"+form[0], memory("invec"), memory("inoutvec"), argument{name: "len", typ: form[1]}, datatype)
		add("Datarep_conversion_function"+form[0], memory("userbuf"), datatype, argument{name: "count", typ: form[1]},
			memory("filebuf"), argument{name: "position", typ: numbers["MPI_Offset"]}, state, ierror)
	}
	for _, owner := range [][3]string{{"Comm", "comm", "Comm"}, {"Type", "datatype", "Datatype"}, {"Win", "win", "Win"}} {
		object := strings.ToLower(owner[0])
		keyval := number(object + "_keyval")
		add(owner[0]+"_copy_attr_function", handle("old"+object, owner[2]), keyval, state, wide("attribute_val_in"), wide("attribute_val_out"), logical("flag"), ierror)
		add(owner[0]+"_delete_attr_function", handle(owner[1], owner[2]), keyval, wide("attribute_val"), state, ierror)
	}
	for _, owner := range []string{"Comm", "File", "Session", "Win"} {
		add(owner+"_errhandler_function", handle(strings.ToLower(owner), owner), number("error_code"))
	}
	add("Grequest_query_function", state, handle("status", "Status"), ierror)
	add("Grequest_free_function", state, ierror)
	add("Grequest_cancel_function", state, logical("complete"), ierror)
	add("Datarep_extent_function", datatype, wide("extent"), state, ierror)
	return list
}
