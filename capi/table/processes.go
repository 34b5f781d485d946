package table

var processKinds = map[string]Kind{
	"arg-lists": {C: "char **", Shape: "[]", Codec: "addresses"},
	// These count only at the root, or may be null.
	"root-string":   address("const char *"),
	"root-ints":     {C: "const int", Shape: "[]", Codec: "addresses"},
	"root-infos":    {C: "const MPI_Info", Shape: "[]", Codec: "addresses"},
	"root-info":     address("MPI_Info"),
	"spawn-results": {C: "int", Shape: "[]", Codec: "addresses"},
}

func processes() []Function {
	const (
		spawned = "root int, comm, intercomm out comm, array_of_errcodes spawn-results"
		meeting = "port_name root-string, info root-info, root int, comm, newcomm out comm"
	)
	return []Function{
		fn("Comm_spawn", "command root-string, argv args, maxprocs int, info root-info, "+spawned, "spawn", 0),
		fn("Comm_spawn_multiple", "count int, array_of_commands args, array_of_argv arg-lists, array_of_maxprocs root-ints, array_of_info root-infos, "+spawned, "spawnMultiple", 0),
		fn("Comm_get_parent", "parent out comm", "getParent", 0),

		fn("Open_port", "info optional info, port_name chars", "openPort", 0),
		fn("Close_port", "port_name string", "closePort", 0),
		fn("Comm_accept", meeting, "accept", 0),
		fn("Comm_connect", meeting, "connect", 0),
		fn("Comm_join", "fd int, intercomm out comm", "join", 0),
		fn("Comm_disconnect", "comm inout comm", "disconnect", 0),

		fn("Publish_name", "service_name string, info optional info, port_name string", "publishName", 0),
		fn("Unpublish_name", "service_name string, info optional info, port_name string", "unpublishName", 0),
		fn("Lookup_name", "service_name string, info optional info, port_name chars", "lookupName", 0),
	}
}
