package table

// Callback is the type of a function that a program hands to the library.
type Callback struct{ Returns, Name, Params string }

// Callbacks returns the ABI's function types.
func Callbacks() []Callback {
	const (
		copying    = " owner, int keyval, void *extra_state, void *value_in, void *value_out, int *flag"
		deleting   = " owner, int keyval, void *value, void *extra_state"
		converting = " count, void *filebuf, MPI_Offset position, void *extra_state"
		event      = "MPI_T_event_registration registration, "
		safety     = "MPI_T_cb_safety cb_safety, void *user_data"
	)
	callbacks := []Callback{
		{"void", "MPI_User_function", "void *in, void *inout, int *len, MPI_Datatype *datatype"},
		{"void", "MPI_User_function_c", "void *in, void *inout, MPI_Count *len, MPI_Datatype *datatype"},
		{"int", "MPI_Comm_copy_attr_function", "MPI_Comm" + copying},
		{"int", "MPI_Comm_delete_attr_function", "MPI_Comm" + deleting},
		{"int", "MPI_Type_copy_attr_function", "MPI_Datatype" + copying},
		{"int", "MPI_Type_delete_attr_function", "MPI_Datatype" + deleting},
		{"int", "MPI_Win_copy_attr_function", "MPI_Win" + copying},
		{"int", "MPI_Win_delete_attr_function", "MPI_Win" + deleting},
		{"int", "MPI_Copy_function", "MPI_Comm" + copying},
		{"int", "MPI_Delete_function", "MPI_Comm" + deleting},
		{"int", "MPI_Grequest_query_function", "void *extra_state, MPI_Status *status"},
		{"int", "MPI_Grequest_free_function", "void *extra_state"},
		{"int", "MPI_Grequest_cancel_function", "void *extra_state, int complete"},
		{"int", "MPI_Datarep_extent_function", "MPI_Datatype datatype, MPI_Aint *extent, void *extra_state"},
		{"int", "MPI_Datarep_conversion_function", "void *userbuf, MPI_Datatype datatype, int" + converting},
		{"int", "MPI_Datarep_conversion_function_c", "void *userbuf, MPI_Datatype datatype, MPI_Count" + converting},
		{"void", "MPI_T_event_cb_function", "MPI_T_event_instance instance, " + event + safety},
		{"void", "MPI_T_event_free_cb_function", event + safety},
		{"void", "MPI_T_event_dropped_cb_function", "MPI_Count count, " + event + "int source_index, " + safety},
	}
	for _, object := range []string{"MPI_Comm", "MPI_File", "MPI_Session", "MPI_Win"} {
		params := object + " *owner, int *error_code, ..."
		callbacks = append(callbacks, Callback{"void", object + "_errhandler_function", params}, Callback{"void", object + "_errhandler_fn", params})
	}
	return callbacks
}
