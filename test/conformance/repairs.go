package main

import (
	"fmt"
	"os"
	"regexp"
)

// repair replaces what matches a pattern in a copy of a program's source.
type repair struct{ pattern, replacement string }

// repairs lets the standard part of a program run, where a few lines rely on
// MPICH's own ABI or behaviour.
var repairs = map[string][]repair{
	"coll/nonblocking2": {typesInInts},
	"coll/nonblocking3": {typesInInts},
	// The standard has no logical operators on floating point; the suite's own switch leaves them out.
	"coll/oplxor": {{`\A`, "#define USE_STRICT_MPI\n"}},
	// It builds on a datatype that it has freed, and whose handle MPICH has given to the next one.
	"datatype/indexed_misc":        {currentType},
	"datatype/indexed_misc_oldapi": {currentType},
	// It gives MPI_Status_set_elements a number of whole datatypes, where the standard wants basic elements.
	"datatype/large_count": {{`(MPI_Status_set_elements(_x)?\(&status, \(type_\)), 1\)`, "$1, (elts_))"}},
	// It switches on handles, which the standard ABI makes pointers.
	"datatype/pack_external": {{`switch \(dt.mpi_type\)`, ""}, {`case (MPI_\w+):`, "if (dt.mpi_type == $1)"}, {`default:`, ""}},
	// It uses MPICH's early names for functions of MPI 4.1.
	"errhan/adderr":                         {{`MPI_Delete_error_`, "MPI_Remove_error_"}},
	"errors/comm/comm_create_nullarg":       {handlerOfWorld},
	"errors/comm/comm_create_group_nullarg": {handlerOfWorld},
	"errors/comm/comm_split_nullarg":        {handlerOfWorld},
	"errors/comm/comm_split_type_nullarg":   {handlerOfWorld},
	// It expects a window to use the world's error handler, where the standard gives it the fatal one.
	"errors/attr/keyvalmis":                  {{`MPI_Comm_set_errhandler\(`, "MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN); $0"}},
	"threads/pt2pt/mt_improbe_isendrecv":     {messageAsRequest},
	"threads/pt2pt/mt_improbe_sendrecv":      {messageAsRequest},
	"threads/pt2pt/mt_improbe_sendrecv_huge": {messageAsRequest},
	// A rank that is alone on its host skips a call that all must make.
	"rma/win_shared_create_allocshm":    {anyAlone},
	"rma/win_shared_create_no_allocshm": {anyAlone},
	"rma/win_shared_put_flush_get":      {{`if \(shm_nproc != 2\)`, "i = shm_nproc != 2; MPI_Allreduce(MPI_IN_PLACE, &i, 1, MPI_INT, MPI_LOR, MPI_COMM_WORLD); if (i)"}},
	// It sends an empty message with a null handle as its datatype.
	"part/nonblocking_pready": {{`MPI_DATATYPE_NULL`, "MPI_BYTE"}},
	// Without MPICH's own switch it uses requests that ROMIO had before MPI 2.
	"io/async": {{`\A`, "#define MPIO_USES_MPI_REQUEST\n"}},
	// The standard ABI has toint and fromint in place of MPI_Fint, c2f and f2c.
	"pt2pt/mprobe": {{`MPI_Fint`, "int"}, {`_c2f\(`, "_toint("}, {`_f2c\(`, "_fromint("}},
}

// settings are variables that programs are run with.
var settings = map[string]string{
	// Their lists shorten MPICH's own timeout likewise.
	"errors/spawn/connect_timeout_no_accept": "WEFT_CONNECT_TIMEOUT=2",
	"errors/spawn/connect_timeout_mismatch":  "WEFT_CONNECT_TIMEOUT=2",

	"init/timeout": "MPIEXEC_TIMEOUT=1", // it runs until the launcher ends it

	// These want an error from wrong calls that Weft carries out by default, since
	// programs written for Open MPI make them.
	"errors/coll/noalias": strict, "errors/coll/noalias2": strict, "errors/coll/noalias3": strict,
	"errors/coll/nb_noalias": strict, "errors/coll/reduce_local": strict, "errors/pt2pt/truncmsg2": strict,
	"errors/coll/bcastlength": strict, "errors/coll/ibcastlength": strict,
	"errors/coll/scatterlength": strict, "errors/coll/iscatterlength": strict,
	"errors/coll/allgatherlength": strict, "errors/coll/iallgatherlength": strict,
}

const strict = "WEFT_STRICT=true"

// handlerOfWorld repairs a program that expects a communicator to follow a later
// change to the handler of its parent. The standard has it inherit one when it is made.
var handlerOfWorld = repair{`MPI_Comm_dup\(`, "MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN); $0"}

// messageAsRequest repairs a program that takes two null handles to be the same.
var messageAsRequest = repair{`message != MPI_REQUEST_NULL`, "message != MPI_MESSAGE_NULL"}

// typesInInts repairs a program that keeps datatypes in arrays of int.
var typesInInts = repair{`int \*(send|recv)types`, "MPI_Datatype *${1}types"}

// repairInto writes a repaired copy of a source file.
func repairInto(copied, source string, list []repair) error {
	text, err := os.ReadFile(source)
	if err != nil {
		return err
	}
	for _, r := range list {
		pattern := regexp.MustCompile(r.pattern)
		if !pattern.Match(text) {
			return fmt.Errorf("%s has nothing like %s to repair", source, r.pattern)
		}
		text = pattern.ReplaceAll(text, []byte(r.replacement))
	}
	return os.WriteFile(copied, text, 0o644)
}

var currentType = repair{`err = (MPI_Type_create_struct\(2, len, adisp, types)`, "types[0] = type; err = $1"}

var anyAlone = repair{`if \(shm_nproc < 2\)`, "MPI_Allreduce(&shm_nproc, &i, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD); if (i < 2)"}
