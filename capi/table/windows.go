package table

var windowKinds = map[string]Kind{
	"win":         handling("MPI_Win", "windows"),
	"win-handler": {C: "MPI_Win_errhandler_function *", Codec: "callbacks"},
	"win-copy":    address("MPI_Win_copy_attr_function *"),
	"win-delete":  address("MPI_Win_delete_attr_function *"),
}

func windows() []Function {
	return []Function{}
}
