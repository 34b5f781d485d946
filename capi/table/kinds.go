package table

import "maps"

// Direction says how a parameter passes between C and its target.
type Direction string

const (
	// In is a value, which must be valid.
	In Direction = "in"
	// Optional is a value that may be null, or that only some ranks read.
	Optional Direction = "optional"
	// Nullable is a handle that must be valid or null.
	Nullable Direction = "nullable"
	// Out points to where one of the target's results goes.
	Out Direction = "out"
	// InOut points to a value that the target reads and writes itself.
	InOut Direction = "inout"
	// Array points to values that the target reads; it knows how many.
	Array Direction = "array"
	// InOutArray is an Array that the target may write.
	InOutArray Direction = "inout-array"
)

var directions = []Direction{In, Optional, Nullable, Out, InOut, Array, InOutArray}

// Kind is what a parameter means.
type Kind struct {
	C     string // the C type
	Large string // the C type in a _c form, if it differs
	// Shape follows the name in a declaration.
	Shape string
	// Codec is the value in package face whose methods, named for the directions,
	// convert the parameter.
	Codec string
	// Word is the Go type under which a hot twin sees a value of this kind, and
	// Cell the type that a pointer to one points to.
	Word, Cell string
	// Handles is set for objects with error handlers. A function's first such
	// parameter handles its errors.
	Handles bool
}

// long is a number that has 64 bits in every form.
func long(c, large string) Kind {
	return Kind{C: c, Large: large, Codec: "longs", Word: "int64", Cell: "int64"}
}

func object(c, codec string) Kind { return Kind{C: c, Codec: codec, Word: "handle", Cell: "handle"} }

func address(c string) Kind { return Kind{C: c, Codec: "addresses", Word: "uintptr"} }

// handling is object for the kinds that have error handlers.
func handling(c, codec string) Kind {
	k := object(c, codec)
	k.Handles = true
	return k
}

var kinds = merged(commonKinds, processKinds, windowKinds, fileKinds, toolKinds)

func merged(parts ...map[string]Kind) map[string]Kind {
	whole := map[string]Kind{}
	for _, part := range parts {
		maps.Copy(whole, part)
	}
	return whole
}

var commonKinds = map[string]Kind{
	"int":  {C: "int", Codec: "ints", Word: "int", Cell: "int32"},
	"flag": {C: "int", Codec: "flags", Cell: "flagCell"},

	"count":        {C: "int", Large: "MPI_Count", Codec: "c.counts()", Word: "int64", Cell: "int32"},
	"displacement": {C: "int", Large: "MPI_Aint", Codec: "c.counts()", Word: "int64", Cell: "int32"},
	"bytes":        long("MPI_Aint", "MPI_Count"),
	"aint":         long("MPI_Aint", ""),
	"long-count":   long("MPI_Count", ""),

	"comm":       handling("MPI_Comm", "comms"),
	"session":    handling("MPI_Session", "sessions"),
	"datatype":   object("MPI_Datatype", "types"),
	"errhandler": object("MPI_Errhandler", "errhandlers"),
	"group":      object("MPI_Group", "groups"),
	"info":       object("MPI_Info", "infos"),
	"message":    object("MPI_Message", "messages"),
	"op":         object("MPI_Op", "ops"),
	"request":    object("MPI_Request", "requests"),

	"data":    address("const void *"),                                // memory that the call reads
	"space":   address("void *"),                                      // memory that the call writes
	"opaque":  address("void *"),                                      // a value that is only handed back
	"pointer": {C: "void *", Codec: "pointers", Word: "*pointerCell"}, // really a void **, to be filled in
	"argc":    address("int *"),
	"argv":    address("char ***"),
	"args":    {C: "char *", Shape: "[]", Codec: "addresses"},
	"ranges":  {C: "int", Shape: "[][3]", Codec: "addresses"},
	// Weights may be MPI_UNWEIGHTED, of which compilers would warn if they were declared as arrays.
	"weights":      {C: "const int *", Codec: "ints"},
	"weight-space": {C: "int *", Codec: "ints"},
	"more":         {C: "..."},

	"string": {C: "const char *", Codec: "texts"},
	"chars":  {C: "char *", Codec: "textSpaces"},

	"status":       {C: "MPI_Status *", Codec: "statuses", Word: "*status"},
	"const-status": {C: "const MPI_Status *", Codec: "statuses", Word: "*status"},

	"operator":        {C: "MPI_User_function *", Large: "MPI_User_function_c *", Codec: "callbacks"},
	"comm-handler":    {C: "MPI_Comm_errhandler_function *", Codec: "callbacks"},
	"session-handler": {C: "MPI_Session_errhandler_function *", Codec: "callbacks"},
	"request-query":   address("MPI_Grequest_query_function *"),
	"request-free":    address("MPI_Grequest_free_function *"),
	"request-cancel":  address("MPI_Grequest_cancel_function *"),
	"comm-copy":       address("MPI_Comm_copy_attr_function *"),
	"comm-delete":     address("MPI_Comm_delete_attr_function *"),
	"type-copy":       address("MPI_Type_copy_attr_function *"),
	"type-delete":     address("MPI_Type_delete_attr_function *"),
	"old-copy":        address("MPI_Copy_function *"),
	"old-delete":      address("MPI_Delete_function *"),
}
