package errs

// Class is one of the standard's error classes, numbered as in its ABI.
// It is an error itself, so that errors.Is can ask for a class.
type Class int32

// The standard's error classes.
const (
	Success Class = iota
	Buffer
	Count
	Type
	Tag
	Comm
	Rank
	Request
	Root
	Group
	Op
	Topology
	Dims
	Arg
	Unknown
	Truncate
	Other
	Intern
	Pending
	InStatus
	Access
	Amode
	Assert
	BadFile
	Base
	Conversion
	Disp
	DupDatarep
	FileExists
	FileInUse
	File
	InfoKey
	InfoNokey
	InfoValue
	Info
	IO
	Keyval
	Locktype
	Name
	NoMem
	NotSame
	NoSpace
	NoSuchFile
	Port
	Quota
	ReadOnly
	RMAAttach
	RMAConflict
	RMARange
	RMAShared
	RMASync
	Service
	Size
	Spawn
	UnsupportedDatarep
	UnsupportedOperation
	Win
	RMAFlavor
	ProcAborted
	ValueTooLarge
	Session
	Errhandler
	ABI
)

// The classes of ULFM, which the standard does not have yet.
const (
	ProcFailed Class = ABI + 1 + iota
	ProcFailedPending
	Revoked
)

// Last is the highest class.
const Last = Revoked

var classes = [...]struct{ name, text string }{
	Success:              {"MPI_SUCCESS", "no error"},
	Buffer:               {"MPI_ERR_BUFFER", "invalid buffer"},
	Count:                {"MPI_ERR_COUNT", "invalid count"},
	Type:                 {"MPI_ERR_TYPE", "invalid datatype"},
	Tag:                  {"MPI_ERR_TAG", "invalid tag"},
	Comm:                 {"MPI_ERR_COMM", "invalid communicator"},
	Rank:                 {"MPI_ERR_RANK", "invalid rank"},
	Request:              {"MPI_ERR_REQUEST", "invalid request"},
	Root:                 {"MPI_ERR_ROOT", "invalid root"},
	Group:                {"MPI_ERR_GROUP", "invalid group"},
	Op:                   {"MPI_ERR_OP", "invalid reduction operator"},
	Topology:             {"MPI_ERR_TOPOLOGY", "invalid topology"},
	Dims:                 {"MPI_ERR_DIMS", "invalid dimensions"},
	Arg:                  {"MPI_ERR_ARG", "invalid argument"},
	Unknown:              {"MPI_ERR_UNKNOWN", "unknown error"},
	Truncate:             {"MPI_ERR_TRUNCATE", "message truncated"},
	Other:                {"MPI_ERR_OTHER", "error of no other class"},
	Intern:               {"MPI_ERR_INTERN", "internal error"},
	Pending:              {"MPI_ERR_PENDING", "request still pending"},
	InStatus:             {"MPI_ERR_IN_STATUS", "the error is in a status"},
	Access:               {"MPI_ERR_ACCESS", "permission denied"},
	Amode:                {"MPI_ERR_AMODE", "invalid file access mode"},
	Assert:               {"MPI_ERR_ASSERT", "invalid assertion"},
	BadFile:              {"MPI_ERR_BAD_FILE", "invalid file name"},
	Base:                 {"MPI_ERR_BASE", "invalid base address"},
	Conversion:           {"MPI_ERR_CONVERSION", "data conversion failed"},
	Disp:                 {"MPI_ERR_DISP", "invalid displacement"},
	DupDatarep:           {"MPI_ERR_DUP_DATAREP", "data representation already defined"},
	FileExists:           {"MPI_ERR_FILE_EXISTS", "file exists"},
	FileInUse:            {"MPI_ERR_FILE_IN_USE", "file in use"},
	File:                 {"MPI_ERR_FILE", "invalid file handle"},
	InfoKey:              {"MPI_ERR_INFO_KEY", "invalid info key"},
	InfoNokey:            {"MPI_ERR_INFO_NOKEY", "no such info key"},
	InfoValue:            {"MPI_ERR_INFO_VALUE", "invalid info value"},
	Info:                 {"MPI_ERR_INFO", "invalid info object"},
	IO:                   {"MPI_ERR_IO", "input or output failed"},
	Keyval:               {"MPI_ERR_KEYVAL", "invalid attribute key"},
	Locktype:             {"MPI_ERR_LOCKTYPE", "invalid lock type"},
	Name:                 {"MPI_ERR_NAME", "no such service name"},
	NoMem:                {"MPI_ERR_NO_MEM", "out of memory"},
	NotSame:              {"MPI_ERR_NOT_SAME", "arguments differ between ranks"},
	NoSpace:              {"MPI_ERR_NO_SPACE", "no space left"},
	NoSuchFile:           {"MPI_ERR_NO_SUCH_FILE", "no such file"},
	Port:                 {"MPI_ERR_PORT", "invalid port name"},
	Quota:                {"MPI_ERR_QUOTA", "quota exceeded"},
	ReadOnly:             {"MPI_ERR_READ_ONLY", "read-only file"},
	RMAAttach:            {"MPI_ERR_RMA_ATTACH", "memory cannot be attached"},
	RMAConflict:          {"MPI_ERR_RMA_CONFLICT", "conflicting window accesses"},
	RMARange:             {"MPI_ERR_RMA_RANGE", "access outside the window"},
	RMAShared:            {"MPI_ERR_RMA_SHARED", "memory cannot be shared"},
	RMASync:              {"MPI_ERR_RMA_SYNC", "wrong window synchronisation"},
	Service:              {"MPI_ERR_SERVICE", "invalid service name"},
	Size:                 {"MPI_ERR_SIZE", "invalid size"},
	Spawn:                {"MPI_ERR_SPAWN", "processes could not be started"},
	UnsupportedDatarep:   {"MPI_ERR_UNSUPPORTED_DATAREP", "unsupported data representation"},
	UnsupportedOperation: {"MPI_ERR_UNSUPPORTED_OPERATION", "unsupported operation"},
	Win:                  {"MPI_ERR_WIN", "invalid window"},
	RMAFlavor:            {"MPI_ERR_RMA_FLAVOR", "wrong kind of window"},
	ProcAborted:          {"MPI_ERR_PROC_ABORTED", "a peer aborted"},
	ValueTooLarge:        {"MPI_ERR_VALUE_TOO_LARGE", "value too large for its type"},
	Session:              {"MPI_ERR_SESSION", "invalid session"},
	Errhandler:           {"MPI_ERR_ERRHANDLER", "invalid error handler"},
	ABI:                  {"MPI_ERR_ABI", "incompatible ABI setting"},
	ProcFailed:           {"MPIX_ERR_PROC_FAILED", "a rank has been lost"},
	ProcFailedPending:    {"MPIX_ERR_PROC_FAILED_PENDING", "a possible sender has been lost"},
	Revoked:              {"MPIX_ERR_REVOKED", "the communicator has been revoked"},
}

// Name is the class's name in C, such as MPI_ERR_RANK.
func (c Class) Name() string { return classes[c.known()].name }

func (c Class) Error() string { return classes[c.known()].text }

func (c Class) known() Class {
	if c < 0 || c > Last {
		return Unknown
	}
	return c
}
