package table

import (
	"fmt"
	"slices"
)

var fileKinds = map[string]Kind{
	"file":         handling("MPI_File", "files"),
	"file-or-null": handling("MPI_File", "filesOrNull"),
	"file-handler": {C: "MPI_File_errhandler_function *", Codec: "callbacks"},
	"offset":       long("MPI_Offset", ""),
	"conversion":   {C: "MPI_Datarep_conversion_function *", Large: "MPI_Datarep_conversion_function_c *", Codec: "addresses"},
	"file-extent":  {C: "MPI_Datarep_extent_function *", Codec: "callbacks"},
}

func files() []Function {
	return slices.Concat([]Function{
		fn("File_open", "comm, filename string, amode int, info optional info, fh out file", "fileOpen", 0),
		fn("File_close", "fh inout file", "fileClose", 0),
		fn("File_delete", "filename string, info optional info", "fileDelete", 0),
		fn("File_get_size", "fh file, size out offset", "fileSize", 0),
		fn("File_set_size", "fh file, size offset", "setFileSize", 0),
		fn("File_preallocate", "fh file, size offset", "filePreallocate", 0),
		fn("File_get_group", "fh file, group out group", "fileGroup", 0),
		fn("File_get_amode", "fh file, amode out int", "fileMode", 0),
		fn("File_get_info", "fh file, info_used out info", "fileInfo", 0),
		fn("File_set_info", "fh file, info optional info", "setFileInfo", 0),
		fn("File_get_atomicity", "fh file, flag out flag", "fileAtomicity", 0),
		fn("File_set_atomicity", "fh file, flag", "setFileAtomicity", 0),
		fn("File_sync", "fh file", "fileSync", 0),

		fn("File_set_view", "fh file, disp offset, etype optional datatype, filetype optional datatype, datarep string, info optional info", "setFileView", 0),
		fn("File_get_view", "fh file, disp out offset, etype out datatype, filetype out datatype, datarep chars", "fileView", 0),
		fn("File_get_byte_offset", "fh file, offset, disp out offset", "fileByteOffset", 0),
		fn("File_get_type_extent", "fh file, datatype, extent out bytes", "fileTypeExtent", Large),
		fn("Register_datarep", "datarep string, read_conversion_fn conversion, write_conversion_fn conversion, dtype_file_extent_fn file-extent, extra_state opaque", "registerDatarep", Large),

		fn("File_seek", "fh file, offset, whence int", "fileSeek", 0),
		fn("File_seek_shared", "fh file, offset, whence int", "fileSeekShared", 0),
		fn("File_get_position", "fh file, offset out offset", "filePosition", 0),
		fn("File_get_position_shared", "fh file, offset out offset", "fileSharedPosition", 0),

		fn("File_create_errhandler", "file_errhandler_fn file-handler, errhandler out errhandler", "errhandlerCreate(onFiles)", 0),
		fn("File_get_errhandler", "file file-or-null, errhandler out errhandler", "getErrhandler", 0),
		fn("File_set_errhandler", "file file-or-null, errhandler", "setErrhandler(onFiles)", 0),
		fn("File_call_errhandler", "fh file-or-null, errorcode int", "callErrhandler", 0),
	}, accesses("read", "space", "reading"), accesses("write", "data", "writing"))
}

// accesses returns the calls that move data one way.
func accesses(verb, buffer, way string) (functions []Function) {
	for _, a := range []struct {
		suffix, how, offset, at string
		nonblocking, split      bool
	}{
		{"_at", "atOffset", "offset, ", "At", true, false},
		{"_at_all", "atOffset|collectively", "offset, ", "At", true, true},
		{"", "atOwnPointer", "", "", true, false},
		{"_all", "atOwnPointer|collectively", "", "", true, true},
		{"_shared", "atSharedPointer", "", "", true, false},
		{"_ordered", "atSharedPointer|collectively", "", "", false, true},
	} {
		// A bad datatype gets as far as the access, so that its rank still takes part.
		name, params := verb+a.suffix, fmt.Sprintf("fh file, %sbuf %s, count, datatype optional datatype", a.offset, buffer)
		how := "(" + way + "|" + a.how + ")"
		traits := Large
		if slices.Contains([]string{"read", "read_all", "read_at", "read_at_all", "write", "write_at"}, name) {
			traits |= Hot
		}
		blocking := traits
		if a.suffix == "_shared" || name == "write_all" || name == "write_at_all" {
			blocking |= Hot
		}
		functions = append(functions, fn("File_"+name, params+", status optional status", "fileAccess"+a.at+how, blocking))
		if a.nonblocking {
			functions = append(functions, fn("File_i"+name, params+", request out request", "fileStart"+a.at+how, traits))
		}
		if a.split {
			functions = append(functions,
				fn("File_"+name+"_begin", params, "fileBegin"+a.at+how, Large),
				fn("File_"+name+"_end", "fh file, buf "+buffer+", status optional status", "fileEnd"+how, 0))
		}
	}
	return functions
}
