package table

import "slices"

// maybe is a pointer to a result that the caller may leave null.
func maybe(c, codec string) Kind { return Kind{C: c + " *", Codec: codec} }

var toolKinds = map[string]Kind{
	"enum":         object("MPI_T_enum", "enumerations"),
	"cvar":         object("MPI_T_cvar_handle", "controls"),
	"pvar":         object("MPI_T_pvar_handle", "meters"),
	"pvar-or-all":  object("MPI_T_pvar_handle", "addresses"),
	"pvar-session": object("MPI_T_pvar_session", "meterSessions"),
	"registration": object("MPI_T_event_registration", "registrations"),
	"instance":     object("MPI_T_event_instance", "instances"),
	"safety":       {C: "MPI_T_cb_safety", Codec: "safeties"},

	"int?":      maybe("int", "maybeInts"),
	"aint?":     maybe("MPI_Aint", "maybeLongs"),
	"count?":    maybe("MPI_Count", "maybeLongs"),
	"order?":    maybe("MPI_T_source_order", "maybeInts"),
	"datatype?": maybe("MPI_Datatype", "maybeHandles"),
	"enum?":     maybe("MPI_T_enum", "maybeHandles"),
	"info?":     maybe("MPI_Info", "maybeHandles"),

	"event-callback":   address("MPI_T_event_cb_function *"),
	"free-callback":    address("MPI_T_event_free_cb_function *"),
	"dropped-callback": address("MPI_T_event_dropped_cb_function *"),
}

const (
	named     = "name chars, name_len int?"
	described = "desc chars, desc_len int?"
)

func tools() []Function {
	const members = "cat_index int, len int, indices inout-array int"
	return slices.Concat([]Function{
		fn("T_init_thread", "required int, provided out int", "startTools", Anytime),
		fn("T_finalize", "", "finishTools", 0),

		fn("T_enum_get_info", "enumtype enum, num int?, "+named, "enumerationInfo", 0),
		fn("T_enum_get_item", "enumtype enum, indx int, value int?, "+named, "enumerationItem", 0),

		fn("T_category_get_num", "num_cat out int", "categoryCount", 0),
		fn("T_category_get_index", "name string, cat_index out int", "categoryIndex", 0),
		fn("T_category_get_info", "cat_index int, "+named+", "+described+", num_cvars int?, num_pvars int?, num_categories int?", "categoryInfo", 0),
		fn("T_category_get_num_events", "cat_index int, num_events out int", "categoryEventCount", 0),
		fn("T_category_get_cvars", members, "categoryMembers(controlsIn)", 0),
		fn("T_category_get_pvars", members, "categoryMembers(variablesIn)", 0),
		fn("T_category_get_events", members, "categoryMembers(eventsIn)", 0),
		fn("T_category_get_categories", members, "categoryMembers(categoriesIn)", 0),
		fn("T_category_changed", "update_number out int", "categoryStamp", 0),
	}, toolVariables(), toolEvents())
}

func toolVariables() []Function {
	const meter = "session pvar-session, handle pvar"
	return []Function{
		fn("T_cvar_get_num", "num_cvar out int", "controlCount", 0),
		fn("T_cvar_get_index", "name string, cvar_index out int", "controlIndex", 0),
		fn("T_cvar_get_info", "cvar_index int, "+named+", verbosity int?, datatype datatype?, enumtype enum?, "+described+", bind int?, scope int?", "controlInfo", 0),
		fn("T_cvar_handle_alloc", "cvar_index int, obj_handle opaque, handle out cvar, count out int", "controlCreate", 0),
		fn("T_cvar_handle_free", "handle inout cvar", "controlFree", 0),
		fn("T_cvar_read", "handle cvar, buf space", "controlRead", 0),
		fn("T_cvar_write", "handle cvar, buf data", "controlWrite", 0),

		fn("T_pvar_get_num", "num_pvar out int", "variableCount", 0),
		fn("T_pvar_get_index", "name string, var_class int, pvar_index out int", "variableIndex", 0),
		fn("T_pvar_get_info", "pvar_index int, "+named+", verbosity int?, var_class int?, datatype datatype?, enumtype enum?, "+described+
			", bind int?, readonly int?, continuous int?, atomic int?", "variableInfo", 0),
		fn("T_pvar_session_create", "session out pvar-session", "meterSessionCreate", 0),
		fn("T_pvar_session_free", "session inout pvar-session", "meterSessionFree", 0),
		fn("T_pvar_handle_alloc", "session pvar-session, pvar_index int, obj_handle opaque, handle out pvar, count out int", "meterCreate", 0),
		fn("T_pvar_handle_free", "session pvar-session, handle inout pvar", "meterFree", 0),
		fn("T_pvar_start", meter+"-or-all", "meterRun(true)", 0),
		fn("T_pvar_stop", meter+"-or-all", "meterRun(false)", 0),
		fn("T_pvar_reset", meter+"-or-all", "meterReset", 0),
		fn("T_pvar_read", meter+", buf space", "meterRead", 0),
		fn("T_pvar_readreset", meter+", buf space", "meterReadReset", 0),
		fn("T_pvar_write", meter+", buf data", "meterWrite", 0),
	}
}

func toolEvents() []Function {
	const (
		registration = "event_registration registration"
		callback     = registration + ", cb_safety safety"
		instance     = "event_instance instance"
	)
	return []Function{
		fn("T_source_get_num", "num_sources out int", "sourceCount", 0),
		fn("T_source_get_info", "source_index int, "+named+", "+described+", ordering order?, ticks_per_second count?, max_ticks count?, info info?", "sourceInfo", 0),
		fn("T_source_get_timestamp", "source_index int, timestamp out long-count", "sourceTime", 0),

		fn("T_event_get_num", "num_events out int", "eventCount", 0),
		fn("T_event_get_index", "name string, event_index out int", "eventIndex", 0),
		fn("T_event_get_info", "event_index int, "+named+", verbosity int?, array_of_datatypes datatype?, array_of_displacements aint?, "+
			"num_elements int?, enumtype enum?, info info?, "+described+", bind int?", "eventInfo", 0),
		fn("T_event_handle_alloc", "event_index int, obj_handle opaque, info optional info, event_registration out registration", "registrationCreate", 0),
		fn("T_event_handle_free", registration+", user_data opaque, free_cb_function free-callback", "registrationFree", 0),
		fn("T_event_handle_set_info", registration+", info optional info", "setRegistrationInfo", 0),
		fn("T_event_handle_get_info", registration+", info_used out info", "registrationInfo", 0),
		fn("T_event_register_callback", callback+", info optional info, user_data opaque, event_cb_function event-callback", "setEventCallback", 0),
		fn("T_event_callback_set_info", callback+", info optional info", "setEventCallbackInfo", 0),
		fn("T_event_callback_get_info", callback+", info_used out info", "eventCallbackInfo", 0),
		fn("T_event_set_dropped_handler", registration+", dropped_cb_function dropped-callback", "setDroppedCallback", 0),
		fn("T_event_read", instance+", element_index int, buffer space", "instanceRead", 0),
		fn("T_event_copy", instance+", buffer space", "instanceCopy", 0),
		fn("T_event_get_timestamp", instance+", event_timestamp out long-count", "instanceTime", 0),
		fn("T_event_get_source", instance+", source_index out int", "instanceSource", 0),
	}
}
