package table

import "strings"

func openMPI() ABI {
	a := ABI{
		Name:    "openmpi",
		Status:  "int MPI_SOURCE, MPI_TAG, MPI_ERROR, cancelled; uint64_t count;",
		Objects: openMPIObjects(),
		Idle:    []Object{{"ompi_mpi_errors_throw_exceptions", 1024}},
		Symbols: map[string]string{},
		values: byName(sharedValues(),
			stem("MPI_ERR_", 68, "RMA_RANGE RMA_ATTACH RMA_FLAVOR RMA_SHARED - - PROC_ABORTED - - - SESSION VALUE_TOO_LARGE ERRHANDLER ABI"),
			stem("MPI_ERR_", 47, "RMA_SYNC SERVICE SIZE SPAWN UNSUPPORTED_DATAREP UNSUPPORTED_OPERATION WIN"),
			run(92, "ERR_LASTCODE"), stem("MPIX_ERR_", 75, lossErrors),
			stem("MPI_T_ERR_", 54, toolErrors+" - - - - INVALID INVALID_NAME"), stem("MPI_T_ERR_", 82, "NOT_SUPPORTED NOT_ACCESSIBLE"),
			run(18, "ERR_IN_STATUS ERR_PENDING"), run(46, "ERR_RMA_CONFLICT"),

			run(-2, "PROC_NULL"), run(4, "BUFFER_AUTOMATIC"), run(2, "UNWEIGHTED WEIGHTS_EMPTY"), run(-1, "T_PVAR_ALL_HANDLES"),
			run(36, "MAX_INFO_KEY"), run(64, "MAX_OBJECT_NAME"), run(128, "BSEND_OVERHEAD"), run(512, "MAX_PSET_NAME_LEN"),
			run(256, "MAX_ERROR_STRING=MAX_INFO_VAL=MAX_LIBRARY_VERSION_STRING"), run(6, "F_STATUS_SIZE"),
			run(0, "ORDER_C ORDER_FORTRAN"), stem("MPI_DISTRIBUTE_", -1, "DFLT_DARG BLOCK CYCLIC NONE"),
			stem("MPI_COMBINER_", 0, combiners), stem("MPI_TYPECLASS_", 1, "INTEGER REAL COMPLEX"),
			run(1, "CART GRAPH DIST_GRAPH"), run(0, "COMM_TYPE_SHARED"), stem("MPI_COMM_TYPE_", 12, "HW_UNGUIDED HW_GUIDED RESOURCE_GUIDED"),
			run(1, "LOCK_EXCLUSIVE LOCK_SHARED"), run(0, "WIN_UNIFIED WIN_SEPARATE"),
			bits(1, "MODE_NOCHECK MODE_NOPRECEDE MODE_NOPUT MODE_NOSTORE MODE_NOSUCCEED"),
			run(-1, "KEYVAL_INVALID TAG_UB HOST IO WTIME_IS_GLOBAL APPNUM LASTUSEDCODE UNIVERSE_SIZE WIN_BASE WIN_SIZE WIN_DISP_UNIT WIN_CREATE_FLAVOR WIN_MODEL"),
			stem("MPI_T_VERBOSITY_", 0, verbosities), stem("MPI_T_BIND_", 0, bindings),
			stem("MPI_T_SCOPE_", 0, scopes), stem("MPI_T_PVAR_CLASS_", 0, pvarClasses)),
		fortran: byName(
			run(0, operators+"MAXLOC MINLOC REPLACE NO_OP"), run(0, "COMM_WORLD COMM_SELF COMM_NULL"),
			run(0, "WIN_NULL=FILE_NULL=SESSION_NULL=REQUEST_NULL"), run(0, "GROUP_NULL GROUP_EMPTY"), run(0, "INFO_NULL INFO_ENV"),
			run(0, "MESSAGE_NULL MESSAGE_NO_PROC"), run(0, "ERRHANDLER_NULL ERRORS_ARE_FATAL ERRORS_RETURN ERRORS_ABORT"),
			run(0, "DATATYPE_NULL BYTE PACKED - - CHARACTER LOGICAL INTEGER INTEGER1 INTEGER2 INTEGER4 INTEGER8 INTEGER16 "+
				"REAL REAL4 REAL8 REAL16 DOUBLE_PRECISION COMPLEX COMPLEX8 COMPLEX16 COMPLEX32 DOUBLE_COMPLEX "+
				"2REAL 2DOUBLE_PRECISION 2INTEGER - - REAL2 LOGICAL1 LOGICAL2 LOGICAL4 LOGICAL8 WCHAR CHAR UNSIGNED_CHAR SIGNED_CHAR "+
				"SHORT UNSIGNED_SHORT INT UNSIGNED LONG UNSIGNED_LONG LONG_LONG_INT=LONG_LONG UNSIGNED_LONG_LONG FLOAT DOUBLE LONG_DOUBLE "+
				"FLOAT_INT DOUBLE_INT LONG_DOUBLE_INT LONG_INT 2INT SHORT_INT CXX_BOOL CXX_FLOAT_COMPLEX CXX_DOUBLE_COMPLEX CXX_LONG_DOUBLE_COMPLEX "+
				"INT8_T UINT8_T INT16_T UINT16_T INT32_T UINT32_T INT64_T UINT64_T AINT OFFSET C_BOOL C_COMPLEX=C_FLOAT_COMPLEX "+
				"C_DOUBLE_COMPLEX C_LONG_DOUBLE_COMPLEX COUNT COMPLEX4 - - - - LOGICAL16")),
	}
	for name := range strings.FieldsSeq("lb ub 2cplex 2dblcplex ldblcplex c_complex short_float c_short_float_complex cxx_sfltcplex unavailable") {
		a.Idle = append(a.Idle, Object{"ompi_mpi_" + name, 512})
	}
	for _, kind := range []string{"", "COMM_", "TYPE_", "WIN_"} {
		for _, function := range []string{"NULL_COPY_FN", "DUP_FN", "NULL_DELETE_FN"} {
			a.Symbols["MPI_"+kind+function] = "OMPI_C_MPI_" + kind + function
		}
	}
	return a
}

func openMPIObjects() map[string]Object {
	// Most symbols are the handle's name in lower case.
	irregular := map[string]string{
		"LONG_LONG": "long_long_int", "C_COMPLEX": "c_float_complex", "LONG_DOUBLE_INT": "longdbl_int",
		"DOUBLE_PRECISION": "dblprec", "2DOUBLE_PRECISION": "2dblprec", "COMPLEX": "cplex", "DOUBLE_COMPLEX": "dblcplex",
		"CXX_FLOAT_COMPLEX": "cxx_cplex", "CXX_DOUBLE_COMPLEX": "cxx_dblcplex", "CXX_LONG_DOUBLE_COMPLEX": "cxx_ldblcplex",
		"SESSION_NULL": "instance_null", "OP_NULL": "null",
	}
	kinds := map[string]Object{
		"MPI_Op": {"ompi_mpi_op_", 2048}, "MPI_File": {"ompi_mpi_", 1536}, "MPI_Errhandler": {"ompi_mpi_", 1024},
		"MPI_Group": {"ompi_mpi_", 256}, "MPI_Info": {"ompi_mpi_", 256}, "MPI_Message": {"ompi_", 256}, "MPI_Request": {"ompi_", 256},
	}
	objects := map[string]Object{}
	for _, family := range mainConstants() {
		if !family.Handle() {
			continue
		}
		kind, ok := kinds[family.Type]
		if !ok {
			kind = Object{"ompi_mpi_", 512}
		}
		for _, c := range family.Values {
			name := strings.TrimPrefix(c.Name, "MPI_")
			if other, ok := irregular[name]; ok {
				name = other
			}
			objects[c.Name] = Object{kind.Symbol + strings.ToLower(name), kind.Size}
		}
	}
	return objects
}
