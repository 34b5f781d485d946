package main

import "strings"

// fortranRepairs are repairs that several programs share. They change a program's last source.
var fortranRepairs = map[string][]repair{
	// They know no version of the standard after 4.
	"f77/init/baseenvf f90/init/baseenvf90 f08/init/baseenvf90": {{`iv \.gt\. 4`, "iv .gt. 5"}},
	// They use constants that MPI 3.0 removed.
	"f77/datatype/allctypesf f90/datatype/allctypesf90 f08/datatype/allctypesf08": {{`(?m)^ *call checkdtype\( MPI_[LU]B,.*$`, ""}},
	"f77/datatype/typecntsf f90/datatype/typecntsf90":                             {{`(MPI_COMBINER_(?:HVECTOR|HINDEXED|STRUCT))_INTEGER\) then`, "$1) then"}},
	// They expect an argument to keep its leading blank, which the standard strips.
	"f08/spawn/spawnargvf90 f08/spawn/spawnargvf03": {{`(data outargv .*)" Ss"`, `$1"Ss"`}},
	// Its part in C returns a variable that it does not have.
	"f08/io/c2f2ciof90": {{`MTestReturnValue\(errs\)`, "0"}},
	// It declares two functions that mpif.h has declared, as MPICH 5's does too.
	"f77/rma/aintf": {{`(?m)^.*external :: MPI_Aint_.*$`, ""}},

	// The standard gives every routine of the module mpi an interface. These programs rely on
	// there being none, to pass arrays for scalars and scalars for arrays, or to replace a routine.
	"f90/coll/alltoallvf90 f90/coll/split_typef90": {{`(displs, [sr]types),`, "$1(1),"}},
	"f90/coll/vw_inplacef90 f90/coll/nonblocking_inpf90": {
		{`(alltoallv\( MPI_IN_PLACE), 0, 0,`, "$1, [0], [0],"},
		{`(alltoallw\( MPI_IN_PLACE), 0, 0, MPI_DATATYPE_NULL`, "$1, [0], [0], [MPI_DATATYPE_NULL]"},
	},
	"f90/profile/profile1f90": {{`subroutine (mpi_send|mpi_recv)\([^)]*\)\s*use mpi`, "$0, replaced => $1"}},
}

func init() {
	for programs, list := range fortranRepairs {
		for program := range strings.FieldsSeq(programs) {
			repairs[program] = list
		}
	}
}
