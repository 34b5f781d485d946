package table

import "strings"

// ABI is another library's binary interface. A constant that it does not list has the
// standard's value, and one that the library lacks has a value that it does not use.
type ABI struct {
	Name string
	// Handle is the C type of a handle, or empty if each kind is a pointer of its own.
	Handle string
	// Status is the fields of MPI_Status.
	Status string
	// Mask is exclusive-ored with the number of an object that a program made, so that
	// it differs from all predefined numbers.
	Mask uint32
	// Objects are the symbols whose addresses are predefined handles, by the handles' names.
	Objects map[string]Object
	// Idle are such symbols that programs import, but that stand for nothing in Weft.
	Idle []Object
	// Symbols are the constants that are variables or functions of the library.
	Symbols map[string]string

	values, fortran map[string]int
}

// Object is an exported variable. A program may hold a copy, so its size is part of the ABI.
type Object struct {
	Symbol string
	Size   int
}

// ABIs returns the interfaces that Weft has a front for, besides the standard's.
func ABIs() []ABI { return []ABI{mpich(), openMPI()} }

// Value returns a constant of the standard ABI as this one has it.
func (a ABI) Value(c Constant) int {
	if value, ok := a.values[c.Name]; ok {
		return value
	}
	return c.Value
}

// Fortran returns the number of a predefined handle in Fortran.
func (a ABI) Fortran(c Constant) int {
	if number, ok := a.fortran[c.Name]; ok {
		return number
	}
	return int(int32(a.Value(c)))
}

func byName(runs ...[]Constant) map[string]int {
	values := map[string]int{}
	for _, r := range runs {
		for _, c := range r {
			values[c.Name] = c.Value
		}
	}
	return values
}

// stem is run for names that start alike.
func stem(prefix string, first int, names string) []Constant {
	constants := run(first, names)
	for i, c := range constants {
		constants[i].Name = prefix + strings.TrimPrefix(c.Name, "MPI_")
	}
	return constants
}

// sharedValues are those on which MPICH and Open MPI agree, mostly by way of ROMIO.
func sharedValues() []Constant {
	var all []Constant
	for _, r := range [][]Constant{
		run(0, "THREAD_SINGLE THREAD_FUNNELED THREAD_SERIALIZED THREAD_MULTIPLE"),
		run(0, "IDENT CONGRUENT SIMILAR UNEQUAL"),
		bits(1, "MODE_CREATE MODE_RDONLY MODE_WRONLY MODE_RDWR MODE_DELETE_ON_CLOSE MODE_UNIQUE_OPEN MODE_EXCL MODE_APPEND MODE_SEQUENTIAL"),
		run(600, "SEEK_SET - SEEK_CUR - SEEK_END"),
		run(-54278278, "DISPLACEMENT_CURRENT"),
		run(-1, "ANY_TAG"),
		stem("MPI_WIN_FLAVOR_", 1, "CREATE ALLOCATE DYNAMIC SHARED"),
		stem("MPI_T_CB_REQUIRE_", 0, "NONE MPI_RESTRICTED THREAD_SAFE ASYNC_SIGNAL_SAFE"),
		stem("MPI_T_SOURCE_", 0, "ORDERED UNORDERED"),
	} {
		all = append(all, r...)
	}
	return all
}

// Both number these in the same order, from different starts.
const (
	combiners = "NAMED DUP CONTIGUOUS VECTOR - HVECTOR INDEXED - HINDEXED INDEXED_BLOCK - STRUCT SUBARRAY DARRAY " +
		"F90_REAL F90_COMPLEX F90_INTEGER RESIZED HINDEXED_BLOCK VALUE_INDEX"
	operators   = "OP_NULL MAX MIN SUM PROD LAND BAND LOR BOR LXOR BXOR "
	verbosities = "USER_BASIC USER_DETAIL USER_ALL TUNER_BASIC TUNER_DETAIL TUNER_ALL MPIDEV_BASIC MPIDEV_DETAIL MPIDEV_ALL"
	bindings    = "NO_OBJECT MPI_COMM MPI_DATATYPE MPI_ERRHANDLER MPI_FILE MPI_GROUP MPI_OP MPI_REQUEST MPI_WIN MPI_MESSAGE MPI_INFO MPI_SESSION"
	scopes      = "CONSTANT READONLY LOCAL GROUP GROUP_EQ ALL ALL_EQ"
	pvarClasses = "STATE LEVEL SIZE PERCENTAGE HIGHWATERMARK LOWWATERMARK COUNTER AGGREGATE TIMER GENERIC"
	toolErrors  = "MEMORY NOT_INITIALIZED CANNOT_INIT INVALID_INDEX INVALID_ITEM INVALID_HANDLE OUT_OF_HANDLES OUT_OF_SESSIONS " +
		"INVALID_SESSION CVAR_SET_NOT_NOW CVAR_SET_NEVER PVAR_NO_STARTSTOP PVAR_NO_WRITE PVAR_NO_ATOMIC"
	lossErrors = "PROC_FAILED PROC_FAILED_PENDING REVOKED"
)
