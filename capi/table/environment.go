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
		fn("Query_thread", "provided out int", "queryThread", Direct),
		fn("Is_thread_main", "flag out flag", "isThreadMain", Direct),

		fn("Get_version", "version out int, subversion out int", "get_version", Local),
		fn("Get_library_version", "version chars, resultlen out int", "libraryVersion", Anytime),
		fn("Get_processor_name", "name chars, resultlen out int", "processorName", Anytime),
		fn("Get_hw_resource_info", "hw_info out info", "hardwareInfo", Anytime),
		fn("Query_cuda_support", "", "takes_device_memory", Local|Extension),
		fn("Query_hip_support", "", "takes_device_memory", Local|Extension),
		fn("Query_rocm_support", "", "takes_device_memory", Local|Extension),
		fn("Query_ze_support", "", "takes_device_memory", Local|Extension),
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

func sessions() []Function {
	return []Function{
		fn("Session_init", "info optional info, errhandler, session out session", "sessionInit", Anytime),
		fn("Session_finalize", "session inout session", "sessionFinalize", 0),
		fn("Session_get_info", "session, info_used out info", "sessionInfo", 0),
		fn("Session_get_num_psets", "session, info optional info, npset_names out int", "sessionSetCount", 0),
		fn("Session_get_nth_pset", "session, info optional info, n int, pset_len inout int, pset_name chars", "sessionSetName", 0),
		fn("Session_get_pset_info", "session, pset_name string, info out info", "sessionSetInfo", 0),
		fn("Group_from_session_pset", "session, pset_name string, newgroup out group", "sessionGroup", 0),

		fn("Session_attach_buffer", "session, buffer space, size count", "sessionAttachBuffer", Large),
		fn("Session_detach_buffer", "session, buffer_addr out pointer, size out count", "sessionDetachBuffer", Large),
		fn("Session_flush_buffer", "session", "sessionFlushBuffer", 0),
		fn("Session_iflush_buffer", "session"+thenRequest, "sessionIflushBuffer", 0),

		fn("Session_create_errhandler", "errhandler_fn session-handler, errhandler out errhandler", "errhandlerCreate(onSessions)", Anytime),
		fn("Session_get_errhandler", "session, errhandler out errhandler", "getErrhandler", 0),
		fn("Session_set_errhandler", "session, errhandler", "setErrhandler(onSessions)", 0),
		fn("Session_call_errhandler", "session, errorcode int", "callErrhandler", Anytime),
	}
}

func failures() []Function {
	return []Function{
		fn("Comm_create_errhandler", "errhandler_fn comm-handler, errhandler out errhandler", "errhandlerCreate(onComms)", Anytime),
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
	// These two are in the standard, but not in its ABI.
	both := []Function{
		fn("Status_c2f", "c_status const-status, f_status inout-array int", "statusToFortran", Anytime),
		fn("Status_f2c", "f_status array int, c_status status", "statusFromFortran", Anytime),
	}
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
