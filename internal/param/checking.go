package param

// The tunables of checking.
var (
	CheckCollectives = declare(boolean, Info{
		Name:    "check_collectives",
		Default: "true",
		Help:    "Whether it is an error for ranks to disagree on a collective's kind, root, operator or size.",
	})
	Check = declare(boolean, Info{
		Name:    "check",
		Default: "false",
		Help:    "Whether to check datatypes, buffers in flight, buffering, unreceived messages and leaks, as `weft run --check` does. It turns off fast_calls.",
	})
)
