package table

var fileKinds = map[string]Kind{
	"file":         handling("MPI_File", "files"),
	"file-handler": {C: "MPI_File_errhandler_function *", Codec: "callbacks"},
	"offset":       number("MPI_Offset", "", "longs"),
}

func files() []Function {
	return []Function{}
}
