package param

// The tunables of files.
var (
	FileBufferSize = declare(size(1<<30), Info{
		Name:    "file_buffer_size",
		Default: "0",
		Help:    "How much of a file a rank handles at a time in a collective or scattered access, unless the hint cb_buffer_size says. Zero is 1MiB on a local file system, and 16MiB on any other.",
		OpenMPI: []string{"io_ompio_bytes_per_agg"},
	})
	FileWriteBehind = declare(size(unlimited), Info{
		Name:    "file_write_behind",
		Default: "4MiB",
		Help:    "The size from which a write starts on its way to disk at once, so that syncing or closing the file has less to wait for. Zero is never.",
	})
)
