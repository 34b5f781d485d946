package table

import (
	"strings"

	"github.com/weft/weft/internal/msg/errs"
)

// Constant is one named value of the ABI.
type Constant struct {
	Name  string // with MPI_
	Value int
}

// Constants is a family of constants.
type Constants struct {
	Title string
	// Type is the C type to which the values are cast; empty for plain integers.
	Type string
	// Struct, if Type is an opaque handle, is the tag of what it points to.
	Struct string
	// Enum is set if Type is an enumeration of the values.
	Enum   bool
	Values []Constant
}

// run numbers names upward from first. A "-" skips a number, and names joined by
// "=" share one; an object takes the first as its name.
func run(first int, names string) []Constant {
	var constants []Constant
	for i, synonyms := range strings.Fields(names) {
		for name := range strings.SplitSeq(synonyms, "=") {
			if name != "-" {
				constants = append(constants, Constant{"MPI_" + name, first + i})
			}
		}
	}
	return constants
}

// bits gives names successive powers of two, from first.
func bits(first int, names string) []Constant {
	constants := run(0, names)
	for i := range constants {
		constants[i].Value = first << constants[i].Value
	}
	return constants
}

func family(title, cType string, runs ...[]Constant) Constants {
	f := Constants{Title: title, Type: cType}
	for _, r := range runs {
		f.Values = append(f.Values, r...)
	}
	return f
}

func handles(title, cType string, runs ...[]Constant) Constants {
	f := family(title, cType, runs...)
	f.Struct = "MPI_ABI_" + strings.TrimPrefix(cType, "MPI_")
	return f
}

// Handle reports whether the values name objects outside the tool interface.
func (f Constants) Handle() bool { return strings.HasPrefix(f.Struct, "MPI_ABI_") }

func errorClasses() []Constant {
	var classes []Constant
	for class := range errs.Last + 1 {
		classes = append(classes, Constant{class.Name(), int(class)})
	}
	return classes
}

// AllConstants returns the ABI's constants.
func AllConstants() []Constants { return append(mainConstants(), toolConstants()...) }

func mainConstants() []Constants {
	return []Constants{
		family("Versions of the standard and of its ABI", "", run(5, "VERSION"), run(0, "SUBVERSION=ABI_SUBVERSION ABI_VERSION")),
		handles("Reduction operators", "MPI_Op",
			run(0x20, "OP_NULL SUM MIN MAX PROD"), run(0x28, "BAND BOR BXOR"), run(0x30, "LAND LOR LXOR"),
			run(0x38, "MINLOC MAXLOC - - REPLACE NO_OP")),
		handles("Communicators", "MPI_Comm", run(0x100, "COMM_NULL COMM_WORLD COMM_SELF")),
		handles("Groups", "MPI_Group", run(0x108, "GROUP_NULL GROUP_EMPTY")),
		handles("Windows", "MPI_Win", run(0x110, "WIN_NULL")),
		handles("Files", "MPI_File", run(0x118, "FILE_NULL")),
		handles("Sessions", "MPI_Session", run(0x120, "SESSION_NULL")),
		handles("Matched messages", "MPI_Message", run(0x128, "MESSAGE_NULL MESSAGE_NO_PROC")),
		handles("Info objects", "MPI_Info", run(0x130, "INFO_NULL INFO_ENV")),
		handles("Error handlers", "MPI_Errhandler", run(0x140, "ERRHANDLER_NULL ERRORS_ARE_FATAL ERRORS_ABORT ERRORS_RETURN")),
		handles("Requests", "MPI_Request", run(0x180, "REQUEST_NULL")),
		handles("Datatypes", "MPI_Datatype",
			run(0x200, "DATATYPE_NULL AINT COUNT OFFSET - - - PACKED"),
			run(0x208, "SHORT INT LONG LONG_LONG_INT=LONG_LONG UNSIGNED_SHORT UNSIGNED UNSIGNED_LONG UNSIGNED_LONG_LONG"),
			run(0x210, "FLOAT - C_COMPLEX=C_FLOAT_COMPLEX CXX_FLOAT_COMPLEX DOUBLE - C_DOUBLE_COMPLEX CXX_DOUBLE_COMPLEX"),
			run(0x218, "LOGICAL INTEGER REAL COMPLEX DOUBLE_PRECISION DOUBLE_COMPLEX CHARACTER"),
			run(0x220, "LONG_DOUBLE - - - C_LONG_DOUBLE_COMPLEX CXX_LONG_DOUBLE_COMPLEX"),
			run(0x228, "FLOAT_INT DOUBLE_INT LONG_INT 2INT SHORT_INT LONG_DOUBLE_INT"),
			run(0x230, "2REAL 2DOUBLE_PRECISION 2INTEGER"),
			run(0x238, "C_BOOL CXX_BOOL - - WCHAR"),
			run(0x240, "INT8_T UINT8_T - CHAR SIGNED_CHAR UNSIGNED_CHAR - BYTE"),
			run(0x248, "INT16_T UINT16_T"), run(0x250, "INT32_T UINT32_T"), run(0x258, "INT64_T UINT64_T"),
			run(0x2c0, "LOGICAL1 INTEGER1"), run(0x2c8, "LOGICAL2 INTEGER2 REAL2"),
			run(0x2d0, "LOGICAL4 INTEGER4 REAL4 COMPLEX4"), run(0x2d8, "LOGICAL8 INTEGER8 REAL8 COMPLEX8"),
			run(0x2e0, "LOGICAL16 INTEGER16 REAL16 COMPLEX16"), run(0x2eb, "COMPLEX32")),
		family("Error classes", "", errorClasses(), run(0x3fff, "ERR_LASTCODE")),
		family("Special ranks, tags and results", "", run(-4, "ROOT PROC_NULL ANY_TAG ANY_SOURCE"), run(-32766, "UNDEFINED")),
		family("Special buffers", "void *", run(0, "BOTTOM IN_PLACE BUFFER_AUTOMATIC")),
		family("Ignored statuses", "MPI_Status *", run(0, "STATUS_IGNORE=STATUSES_IGNORE")),
		family("Absent arrays of integers", "int *", run(0, "ERRCODES_IGNORE"), run(10, "UNWEIGHTED WEIGHTS_EMPTY")),
		family("No arguments for a program", "char **", run(0, "ARGV_NULL")),
		family("No arguments for several programs", "char ***", run(0, "ARGVS_NULL")),
		family("Sizes in bytes", "",
			run(128, "MAX_DATAREP_STRING=MAX_OBJECT_NAME"), run(256, "MAX_INFO_KEY=MAX_PROCESSOR_NAME"),
			run(512, "MAX_ERROR_STRING=BSEND_OVERHEAD"), run(1024, "MAX_INFO_VAL=MAX_PORT_NAME=MAX_STRINGTAG_LEN=MAX_PSET_NAME_LEN"),
			run(8192, "MAX_LIBRARY_VERSION_STRING")),
		family("A status as a Fortran array", "", run(0, "F_SOURCE F_TAG F_ERROR"), run(8, "F_STATUS_SIZE")),
		family("Thread levels", "", run(0, "THREAD_SINGLE"), bits(1024, "THREAD_FUNNELED THREAD_SERIALIZED THREAD_MULTIPLE")),
		family("Layouts of arrays", "", run(12, "ORDER_C - - ORDER_FORTRAN DISTRIBUTE_NONE DISTRIBUTE_BLOCK DISTRIBUTE_CYCLIC DISTRIBUTE_DFLT_DARG")),
		family("How a datatype was made", "",
			run(101, "COMBINER_NAMED COMBINER_DUP COMBINER_CONTIGUOUS COMBINER_VECTOR COMBINER_HVECTOR COMBINER_INDEXED COMBINER_HINDEXED"),
			run(108, "COMBINER_INDEXED_BLOCK COMBINER_HINDEXED_BLOCK COMBINER_STRUCT COMBINER_SUBARRAY COMBINER_DARRAY"),
			run(113, "COMBINER_F90_REAL COMBINER_F90_COMPLEX COMBINER_F90_INTEGER COMBINER_RESIZED COMBINER_VALUE_INDEX")),
		family("Classes of Fortran types", "", run(192, "TYPECLASS_INTEGER TYPECLASS_REAL TYPECLASS_COMPLEX")),
		family("Results of comparisons", "", run(201, "IDENT CONGRUENT SIMILAR UNEQUAL")),
		family("Topologies", "", run(211, "CART GRAPH DIST_GRAPH")),
		family("Ways to split a communicator", "", run(221, "COMM_TYPE_SHARED COMM_TYPE_HW_UNGUIDED COMM_TYPE_HW_GUIDED COMM_TYPE_RESOURCE_GUIDED")),
		family("Locks, flavours, models and assertions of windows", "",
			run(301, "LOCK_EXCLUSIVE LOCK_SHARED"), run(311, "WIN_FLAVOR_CREATE WIN_FLAVOR_ALLOCATE WIN_FLAVOR_DYNAMIC WIN_FLAVOR_SHARED"),
			run(321, "WIN_UNIFIED WIN_SEPARATE"), bits(1024, "MODE_NOCHECK MODE_NOPRECEDE MODE_NOPUT MODE_NOSTORE MODE_NOSUCCEED")),
		family("Opening and seeking in files", "",
			bits(1, "MODE_APPEND MODE_CREATE MODE_DELETE_ON_CLOSE MODE_EXCL MODE_RDONLY MODE_RDWR MODE_SEQUENTIAL MODE_UNIQUE_OPEN MODE_WRONLY"),
			run(401, "SEEK_CUR SEEK_END SEEK_SET")),
		family("The shared file pointer as a displacement", "MPI_Offset", run(-1, "DISPLACEMENT_CURRENT")),
		family("Predefined attributes", "",
			run(0, "KEYVAL_INVALID"), run(501, "TAG_UB IO HOST WTIME_IS_GLOBAL APPNUM LASTUSEDCODE UNIVERSE_SIZE"),
			run(601, "WIN_BASE WIN_DISP_UNIT WIN_SIZE WIN_CREATE_FLAVOR WIN_MODEL")),
		family("Copying a communicator's attribute", "MPI_Comm_copy_attr_function *", run(0, "COMM_NULL_COPY_FN COMM_DUP_FN")),
		family("Deleting a communicator's attribute", "MPI_Comm_delete_attr_function *", run(0, "COMM_NULL_DELETE_FN")),
		family("Copying a datatype's attribute", "MPI_Type_copy_attr_function *", run(0, "TYPE_NULL_COPY_FN TYPE_DUP_FN")),
		family("Deleting a datatype's attribute", "MPI_Type_delete_attr_function *", run(0, "TYPE_NULL_DELETE_FN")),
		family("Copying a window's attribute", "MPI_Win_copy_attr_function *", run(0, "WIN_NULL_COPY_FN WIN_DUP_FN")),
		family("Deleting a window's attribute", "MPI_Win_delete_attr_function *", run(0, "WIN_NULL_DELETE_FN")),
		family("No conversion of a file's data", "MPI_Datarep_conversion_function *", run(0, "CONVERSION_FN_NULL")),
		family("The same with large counts", "MPI_Datarep_conversion_function_c *", run(0, "CONVERSION_FN_NULL_C")),
		family("Copying an attribute (deprecated)", "MPI_Copy_function *", run(0, "NULL_COPY_FN DUP_FN")),
		family("Deleting an attribute (deprecated)", "MPI_Delete_function *", run(0, "NULL_DELETE_FN")),
	}
}

func toolConstants() []Constants {
	prefixed := func(prefix string, first int, names string) []Constant {
		constants := run(first, names)
		for i, c := range constants {
			constants[i].Name = "MPI_T_" + prefix + strings.TrimPrefix(c.Name, "MPI_")
		}
		return constants
	}
	opaque := func(title, name, values string) Constants {
		return Constants{Title: title, Type: "MPI_T_" + name, Struct: "MPI_T_" + name + "_t", Values: prefixed("", 0, values)}
	}
	enum := func(title, name string, runs ...[]Constant) Constants {
		f := family(title, "MPI_T_"+name, runs...)
		f.Enum = true
		return f
	}
	const levels = "BASIC DETAIL - ALL"
	return []Constants{
		family("Errors of the tool interface", "",
			prefixed("ERR_", 1001, "CANNOT_INIT NOT_ACCESSIBLE NOT_INITIALIZED NOT_SUPPORTED MEMORY INVALID INVALID_INDEX INVALID_ITEM"),
			prefixed("ERR_", 1009, "INVALID_SESSION INVALID_HANDLE INVALID_NAME OUT_OF_HANDLES OUT_OF_SESSIONS CVAR_SET_NOT_NOW"),
			prefixed("ERR_", 1015, "CVAR_SET_NEVER PVAR_NO_WRITE PVAR_NO_STARTSTOP PVAR_NO_ATOMIC")),
		opaque("Enumerations", "enum", "ENUM_NULL"),
		opaque("Control variables", "cvar_handle", "CVAR_HANDLE_NULL"),
		opaque("Performance variables", "pvar_handle", "PVAR_HANDLE_NULL PVAR_ALL_HANDLES"),
		opaque("Sessions of performance variables", "pvar_session", "PVAR_SESSION_NULL"),
		opaque("Registrations for events", "event_registration", ""),
		opaque("Events", "event_instance", ""),
		enum("What an event's callback may do", "cb_safety",
			prefixed("CB_REQUIRE_", 0, "NONE - - MPI_RESTRICTED"), prefixed("CB_REQUIRE_", 0x0f, "THREAD_SAFE"), prefixed("CB_REQUIRE_", 0x3f, "ASYNC_SIGNAL_SAFE")),
		enum("The order of a source's events", "source_order", prefixed("SOURCE_", 1, "ORDERED UNORDERED")),
		family("Whom a variable is for", "",
			prefixed("VERBOSITY_USER_", 0x09, levels), prefixed("VERBOSITY_TUNER_", 0x11, levels), prefixed("VERBOSITY_MPIDEV_", 0x21, levels)),
		family("What a variable is bound to", "",
			prefixed("BIND_", 1, "NO_OBJECT"), prefixed("BIND_MPI_", 2, "COMM DATATYPE ERRHANDLER FILE GROUP OP REQUEST WIN MESSAGE INFO SESSION")),
		family("Who may change a control variable", "", prefixed("SCOPE_", 1, "CONSTANT READONLY LOCAL GROUP GROUP_EQ ALL ALL_EQ")),
		family("Classes of performance variables", "",
			prefixed("PVAR_CLASS_", 1, "STATE LEVEL SIZE PERCENTAGE HIGHWATERMARK LOWWATERMARK COUNTER AGGREGATE TIMER GENERIC")),
	}
}
