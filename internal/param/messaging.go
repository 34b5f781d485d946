package param

// The engine's tunables.
var (
	EagerLimit = declare(size(1<<20), Info{
		Name:    "eager_limit",
		Default: "64KiB",
		Help:    "The largest message that is sent before its receive is posted. A buffered send may have four times as much, and a blocking one eight times over TCP or when ranks share cores.",
		OpenMPI: []string{"btl_sm_eager_limit", "btl_vader_eager_limit"},
	})
	UnexpectedLimit = declare(size(unlimited), Info{
		Name:    "unexpected_limit",
		Default: "128MiB",
		Help:    "A rank's memory for messages that came before their receive. Beyond it, data stays with its senders.",
	})
	YieldWhenIdle = declare(autoSwitch, Info{
		Name:    "yield_when_idle",
		Default: "auto",
		Help:    "Whether a waiting rank gives up its core at once. With auto it does when ranks outnumber CPUs.",
		OpenMPI: []string{"mpi_yield_when_idle"},
	})
	AsyncProgress = declare(boolean, Info{
		Name:    "async_progress",
		Default: "true",
		Help:    "Whether a helper thread moves messages while the program computes.",
	})
)

// FastCalls belongs to the C face.
var FastCalls = declare(boolean, Info{
	Name:    "fast_calls",
	Default: "true",
	Help:    "Whether calls from C skip cgo where they can.",
})
