package param

// The tunables of the search for deadlocks.
var (
	DeadlockDetection = declare(boolean, Info{
		Name:    "deadlock_detection",
		Default: "true",
		Help:    "Whether a job in which no rank can ever go on is ended with a report. Turn it off to attach a debugger to one.",
	})
	HangReportAfter = declare(duration, Info{
		Name:    "hang_report_after",
		Default: "10s",
		Help:    "How long all ranks must have been waiting before a job whose deadlock cannot be proven gets its one report.",
	})
)
