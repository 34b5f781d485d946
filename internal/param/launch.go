package param

// The launcher's tunables. All but KillGrace have a flag of the same name.
var (
	BindTo = declare(text("text"), Info{
		Name:    "bind_to",
		Default: "auto",
		Help:    "What each rank is confined to: auto, none, hwthread, core, l2cache, l3cache, numa or socket.",
		OpenMPI: []string{"hwloc_base_binding_policy", "hwloc_default_binding_policy"},
	})
	MapBy = declare(text("text"), Info{
		Name:    "map_by",
		Default: "auto",
		Help:    "How ranks are dealt out: auto, slot, node, hwthread, core, l2cache, l3cache, numa, socket or ppr:N:UNIT. Add :PE=n for n cores a rank.",
		OpenMPI: []string{"rmaps_base_mapping_policy", "rmaps_default_mapping_policy"},
	})
	ReportBindings = declare(boolean, Info{
		Name:    "report_bindings",
		Default: "false",
		Help:    "Whether to print the CPUs of each rank before it starts.",
		OpenMPI: []string{"hwloc_base_report_bindings"},
	})
	TagOutput = declare(boolean, Info{
		Name:    "tag_output",
		Default: "false",
		Help:    "Whether each line of output starts with its rank.",
		OpenMPI: []string{"orte_tag_output"},
	})
	Hostfile = declare(text("path"), Info{
		Name:    "hostfile",
		Help:    "A file that lists hosts and their slots.",
		OpenMPI: []string{"orte_default_hostfile", "prte_default_hostfile"},
		Also:    "HYDRA_HOST_FILE",
	})
	Timeout = declare(duration, Info{
		Name:    "timeout",
		Default: "0",
		Help:    "How long a job may run. Zero is for ever.",
		Also:    "MPIEXEC_TIMEOUT",
	})
	Survive = declare(boolean, Info{
		Name:    "survive",
		Default: "false",
		Help:    "Whether the job goes on when a rank or a host is lost.",
		OpenMPI: []string{"mpi_ft_enable"},
	})
	KillGrace = declare(duration, Info{
		Name:    "kill_grace",
		Default: "5s",
		Help:    "How long ranks have to end after the launcher forwards a signal such as SIGINT or SIGTERM, before it kills them.",
		OpenMPI: []string{"odls_base_sigkill_timeout"},
	})
)
