package table

// mpichTypes names the datatypes of one size by their indexes.
func mpichTypes(size int, runs ...[]Constant) (types []Constant) {
	for _, r := range runs {
		for _, c := range r {
			types = append(types, Constant{c.Name, 0x4c000000 | size<<8 | c.Value})
		}
	}
	return types
}

func mpich() ABI {
	const dup = "MPIR_Dup_fn"
	return ABI{
		Name: "mpich", Handle: "int",
		Status: "int count_lo, count_hi_and_cancelled, MPI_SOURCE, MPI_TAG, MPI_ERROR;",
		// The five pairs are the only predefined handles with the top bit, and become numbers that no object has.
		Mask: 0x8c000000,
		Symbols: map[string]string{
			"MPI_DUP_FN": dup, "MPI_COMM_DUP_FN": dup, "MPI_TYPE_DUP_FN": dup, "MPI_WIN_DUP_FN": dup,
			"MPI_UNWEIGHTED": "MPI_UNWEIGHTED", "MPI_WEIGHTS_EMPTY": "MPI_WEIGHTS_EMPTY", "MPI_T_PVAR_ALL_HANDLES": "MPI_T_PVAR_ALL_HANDLES",
		},
		values: byName(sharedValues(),
			run(0x58000000, operators+"MINLOC MAXLOC REPLACE NO_OP"), run(0x18000000, "OP_NULL"),
			run(0x04000000, "COMM_NULL"), run(0x44000000, "COMM_WORLD COMM_SELF"),
			run(0x08000000, "GROUP_NULL"), run(0x48000000, "GROUP_EMPTY"),
			run(0x20000000, "WIN_NULL"), run(0, "FILE_NULL"), run(0x38000000, "SESSION_NULL"),
			run(0x2c000000, "REQUEST_NULL=MESSAGE_NULL"), run(0x6c000000, "MESSAGE_NO_PROC"),
			run(0x1c000000, "INFO_NULL"), run(0x5c000001, "INFO_ENV"),
			run(0x14000000, "ERRHANDLER_NULL"), run(0x54000000, "ERRORS_ARE_FATAL ERRORS_RETURN - ERRORS_ABORT"),

			run(0x0c000000, "DATATYPE_NULL"), run(0x8c000000, "FLOAT_INT DOUBLE_INT LONG_INT SHORT_INT LONG_DOUBLE_INT"),
			mpichTypes(1, run(0x01, "CHAR UNSIGNED_CHAR"), run(0x0d, "BYTE - PACKED"), run(0x18, "SIGNED_CHAR - CHARACTER"),
				run(0x2d, "INTEGER1"), run(0x33, "CXX_BOOL - - - INT8_T - - - UINT8_T - - - C_BOOL"), run(0x47, "LOGICAL1")),
			mpichTypes(2, run(0x03, "SHORT UNSIGNED_SHORT"), run(0x26, "REAL2"), run(0x2f, "INTEGER2"),
				run(0x38, "INT16_T - - - UINT16_T"), run(0x48, "LOGICAL2")),
			mpichTypes(4, run(0x05, "INT UNSIGNED - - - FLOAT - - - WCHAR"), run(0x1b, "INTEGER REAL LOGICAL"), run(0x27, "REAL4"),
				run(0x2e, "COMPLEX4 - INTEGER4"), run(0x39, "INT32_T - - - UINT32_T"), run(0x49, "LOGICAL4")),
			mpichTypes(8, run(0x07, "LONG UNSIGNED_LONG LONG_LONG_INT=LONG_LONG - DOUBLE"), run(0x16, "2INT - - UNSIGNED_LONG_LONG"),
				run(0x1e, "COMPLEX DOUBLE_PRECISION 2INTEGER 2REAL"), run(0x28, "COMPLEX8 REAL8"), run(0x31, "INTEGER8 - - CXX_FLOAT_COMPLEX"),
				run(0x3a, "INT64_T - - - UINT64_T - C_COMPLEX=C_FLOAT_COMPLEX - - AINT OFFSET COUNT"), run(0x4a, "LOGICAL8")),
			mpichTypes(16, run(0x0c, "LONG_DOUBLE"), run(0x22, "DOUBLE_COMPLEX 2DOUBLE_PRECISION"), run(0x2a, "COMPLEX16 REAL16"),
				run(0x32, "INTEGER16 - - CXX_DOUBLE_COMPLEX"), run(0x41, "C_DOUBLE_COMPLEX"), run(0x4b, "LOGICAL16")),
			mpichTypes(32, run(0x2c, "COMPLEX32"), run(0x36, "CXX_LONG_DOUBLE_COMPLEX"), run(0x42, "C_LONG_DOUBLE_COMPLEX")),

			stem("MPI_ERR_", 7, "ROOT GROUP OP TOPOLOGY DIMS ARG UNKNOWN TRUNCATE OTHER INTERN IN_STATUS PENDING REQUEST ACCESS AMODE "+
				"BAD_FILE CONVERSION DUP_DATAREP FILE_EXISTS FILE_IN_USE FILE INFO INFO_KEY INFO_VALUE INFO_NOKEY IO NAME NO_MEM NOT_SAME "+
				"NO_SPACE NO_SUCH_FILE PORT QUOTA READ_ONLY SERVICE SPAWN UNSUPPORTED_DATAREP UNSUPPORTED_OPERATION WIN BASE LOCKTYPE "+
				"KEYVAL RMA_CONFLICT RMA_SYNC SIZE DISP ASSERT - RMA_RANGE RMA_ATTACH RMA_SHARED RMA_FLAVOR"),
			stem("MPI_ERR_", 75, "SESSION PROC_ABORTED VALUE_TOO_LARGE - - ERRHANDLER ABI"), run(0x3fffffff, "ERR_LASTCODE"),
			stem("MPIX_ERR_", 101, lossErrors),
			stem("MPI_T_ERR_", 59, toolErrors+" INVALID_NAME INVALID - - - NOT_SUPPORTED NOT_ACCESSIBLE"),

			run(-3, "ROOT ANY_SOURCE PROC_NULL"), run(-2, "BUFFER_AUTOMATIC IN_PLACE"), run(1, "STATUS_IGNORE=STATUSES_IGNORE"),
			run(96, "BSEND_OVERHEAD"), run(128, "MAX_PROCESSOR_NAME"),
			run(255, "MAX_INFO_KEY MAX_PORT_NAME=MAX_STRINGTAG_LEN=MAX_PSET_NAME_LEN"),
			run(2, "F_SOURCE F_TAG F_ERROR F_STATUS_SIZE"),
			run(56, "ORDER_C ORDER_FORTRAN"), stem("MPI_DISTRIBUTE_", 121, "BLOCK CYCLIC NONE"), run(-49767, "DISTRIBUTE_DFLT_DARG"),
			stem("MPI_COMBINER_", 1, combiners), stem("MPI_TYPECLASS_", 1, "REAL INTEGER COMPLEX"),
			run(1, "GRAPH CART DIST_GRAPH"), stem("MPI_COMM_TYPE_", 1, "SHARED HW_GUIDED HW_UNGUIDED RESOURCE_GUIDED"),
			run(234, "LOCK_EXCLUSIVE LOCK_SHARED"), run(1, "WIN_SEPARATE WIN_UNIFIED"),
			bits(1024, "MODE_NOCHECK MODE_NOSTORE MODE_NOPUT MODE_NOPRECEDE MODE_NOSUCCEED"),
			run(0x24000000, "KEYVAL_INVALID"), run(0x64400001, "TAG_UB - HOST - IO - WTIME_IS_GLOBAL - UNIVERSE_SIZE - LASTUSEDCODE - APPNUM"),
			stem("MPI_WIN_", 0x66000001, "BASE - SIZE - DISP_UNIT - CREATE_FLAVOR - MODEL"),
			stem("MPI_T_VERBOSITY_", 221, verbosities), stem("MPI_T_BIND_", 9700, bindings),
			stem("MPI_T_SCOPE_", 60438, scopes), stem("MPI_T_PVAR_CLASS_", 240, pvarClasses)),
	}
}
