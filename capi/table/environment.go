package table

func environment() []Function {
	const booleans = "logical_size int, logical_true space, logical_false space"
	return []Function{
		fn("Init", "argc, argv", "initSingle", Anytime),
		fn("Init_thread", "argc, argv, required int, provided out int", "initThread", Anytime),
		fn("Finalize", "", "finalize", 0),
		fn("Abort", "comm optional comm, errorcode int", "abort", Anytime),
		fn("Initialized", "flag out flag", "get_initialized", Local),
		fn("Finalized", "flag out flag", "get_finalized", Local),
		fn("Query_thread", "provided out int", "queryThread", 0),
		fn("Is_thread_main", "flag out flag", "isThreadMain", 0),

		fn("Get_version", "version out int, subversion out int", "get_version", Local),
		fn("Get_library_version", "version chars, resultlen out int", "libraryVersion", Anytime),
		fn("Get_processor_name", "name chars, resultlen out int", "processorName", Anytime),
		fn("Abi_get_version", "abi_major out int, abi_minor out int", "get_abi_version", Local),
		fn("Abi_get_info", "info out info", "abiInfo", Anytime),
		fn("Abi_get_fortran_info", "info out info", "fortranInfo", Anytime),
		fn("Abi_set_fortran_info", "info", "setFortranInfo", Anytime),
		fn("Abi_get_fortran_booleans", booleans+", is_set out flag", "fortranBooleans", Anytime),
		fn("Abi_set_fortran_booleans", booleans, "setFortranBooleans", Anytime),

		fn("Alloc_mem", "size aint, info optional info, baseptr out pointer", "allocMem", 0),
		fn("Free_mem", "base space", "freeMem", 0),
		fn("Wtime", "", "clock_seconds", Local).returning("double"),
		fn("Wtick", "", "clock_tick", Local).returning("double"),
		fn("Pcontrol", "level int, more", "profile_control", Local),
	}
}

func failures() []Function {
	return []Function{
		fn("Comm_create_errhandler", "errhandler_fn comm-handler, errhandler out errhandler", "errhandlerCreate(onComms)", 0),
		fn("Comm_get_errhandler", "comm, errhandler out errhandler", "getErrhandler", 0),
		fn("Comm_set_errhandler", "comm, errhandler", "setErrhandler(onComms)", 0),
		fn("Comm_call_errhandler", "comm, errorcode int", "callErrhandler", 0),
		fn("Errhandler_free", "errhandler inout errhandler", "errhandlerFree", Anytime),

		fn("Error_class", "errorcode int, errorclass out int", "errorClass", Anytime),
		fn("Error_string", "errorcode int, string chars, resultlen out int", "errorString", Anytime),
		fn("Add_error_class", "errorclass out int", "addErrorClass", Anytime),
		fn("Add_error_code", "errorclass int, errorcode out int", "addErrorCode", Anytime),
		fn("Add_error_string", "errorcode int, string", "addErrorString", Anytime),
		fn("Remove_error_class", "errorclass int", "removeErrorClass", Anytime),
		fn("Remove_error_code", "errorcode int", "removeErrorCode", Anytime),
		fn("Remove_error_string", "errorcode int", "removeErrorString", Anytime),
	}
}

func conversions() []Function {
	var both []Function
	for _, object := range [][2]string{
		{"Comm", "comm"}, {"Errhandler", "errhandler"}, {"Group", "group"}, {"Info", "info"},
		{"Message", "message"}, {"Op", "op"}, {"Request", "request"}, {"Type", "datatype"},
		{"File", "file"}, {"Session", "session"}, {"Win", "win"},
	} {
		prefix, kind := object[0], object[1]
		both = append(both,
			fn(prefix+"_toint", kind, "handle_to_int", Local),
			fn(prefix+"_fromint", kind+" int", "handle_from_int", Local).returning(kinds[kind].C))
	}
	return both
}
