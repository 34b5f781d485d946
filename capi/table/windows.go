package table

var windowKinds = map[string]Kind{
	"win":         handling("MPI_Win", "windows"),
	"win-handler": {C: "MPI_Win_errhandler_function *", Codec: "callbacks"},
	"win-copy":    address("MPI_Win_copy_attr_function *"),
	"win-delete":  address("MPI_Win_delete_attr_function *"),
}

func windows() []Function {
	const (
		memory   = "size aint, disp_unit displacement, info optional info, comm"
		allocate = memory + ", baseptr out pointer, win out win"

		origin  = "origin_count count, origin_datatype datatype, "
		place   = "target_rank int, target_disp aint, "
		target  = place + "target_count count, target_datatype datatype, "
		put     = "origin_addr data, " + origin + target + "win"
		get     = "origin_addr space, " + origin + target + "win"
		combine = "origin_addr data, " + origin + target + "op, win"
		// With MPI_NO_OP the origin may be anything.
		fetch = "origin_addr data, origin_count count, origin_datatype optional datatype, " +
			"result_addr space, result_count count, result_datatype datatype, " + target + "op, win"
	)
	return []Function{
		fn("Win_create", "base space, "+memory+", win out win", "winCreate", Large),
		fn("Win_allocate", allocate, "winAllocate(MPI_WIN_FLAVOR_ALLOCATE)", Large),
		fn("Win_allocate_shared", allocate, "winAllocate(MPI_WIN_FLAVOR_SHARED)", Large),
		fn("Win_create_dynamic", "info optional info, comm, win out win", "winCreateDynamic", 0),
		fn("Win_shared_query", "win, rank int, size out aint, disp_unit out displacement, baseptr out pointer", "winQuery", Large),
		fn("Win_attach", "win, base space, size aint", "winAttach", 0),
		fn("Win_detach", "win, base data", "winDetach", 0),
		fn("Win_free", "win inout win", "winFree", 0),

		fn("Put", put, "put", Large|Hot|Shortcut),
		fn("Get", get, "get", Large|Hot),
		fn("Accumulate", combine, "accumulate", Large|Hot),
		fn("Get_accumulate", fetch, "getAccumulate", Large|Hot),
		fn("Fetch_and_op", "origin_addr data, result_addr space, datatype, "+place+"op, win", "fetchAndOp", Hot|Shortcut),
		fn("Compare_and_swap", "origin_addr data, compare_addr data, result_addr space, datatype, "+place+"win", "compareAndSwap", Hot),
		fn("Rput", put+thenRequest, "rput", Large|Hot),
		fn("Rget", get+thenRequest, "rget", Large|Hot),
		fn("Raccumulate", combine+thenRequest, "raccumulate", Large|Hot),
		fn("Rget_accumulate", fetch+thenRequest, "rgetAccumulate", Large|Hot),

		fn("Win_fence", "assertion int, win", "winFence", Hot),
		fn("Win_post", "group, assertion int, win", "winPost", Hot),
		fn("Win_start", "group, assertion int, win", "winStart", Hot),
		fn("Win_complete", "win", "winComplete", Hot),
		fn("Win_wait", "win", "winWait", Hot),
		fn("Win_test", "win, flag out flag", "winTest", 0),
		fn("Win_lock", "lock_type int, rank int, assertion int, win", "winLock", Hot),
		fn("Win_unlock", "rank int, win", "winUnlock", Hot),
		fn("Win_lock_all", "assertion int, win", "winLockAll", Hot),
		fn("Win_unlock_all", "win", "winUnlockAll", Hot),
		fn("Win_flush", "rank int, win", "winFlush", Hot|Shortcut),
		fn("Win_flush_local", "rank int, win", "winFlushLocal", Hot|Shortcut),
		fn("Win_flush_all", "win", "winFlushAll", Hot),
		fn("Win_flush_local_all", "win", "winFlushLocalAll", Hot),
		fn("Win_sync", "win", "winSync", Hot),

		fn("Win_get_group", "win, group out group", "winGroup", 0),
		fn("Win_get_info", "win, info_used out info", "winInfo", 0),
		fn("Win_set_info", "win, info optional info", "setWinInfo", 0),
		fn("Win_get_name", "win nullable win, win_name chars, resultlen out int", "winName", 0),
		fn("Win_set_name", "win, win_name string", "setWinName", 0),

		fn("Win_create_keyval", "copy_fn win-copy, delete_fn win-delete, keyval out int, extra_state opaque", "keyvalCreate(onWindows)", 0),
		fn("Win_free_keyval", "keyval inout int", "keyvalFree(onWindows)", 0),
		fn("Win_set_attr", "win, keyval int, attribute_val opaque", "setAttr(onWindows)", 0),
		fn("Win_get_attr", "win, keyval int, attribute_val pointer, flag out flag", "winAttr", 0),
		fn("Win_delete_attr", "win, keyval int", "deleteAttr(onWindows)", 0),

		fn("Win_create_errhandler", "errhandler_fn win-handler, errhandler out errhandler", "errhandlerCreate(onWindows)", 0),
		fn("Win_get_errhandler", "win, errhandler out errhandler", "getErrhandler", 0),
		fn("Win_set_errhandler", "win, errhandler", "setErrhandler(onWindows)", 0),
		fn("Win_call_errhandler", "win, errorcode int", "callErrhandler", 0),
	}
}
