package param

// mostProcesses is also the most hosts.
const mostProcesses = 1 << 20

// The tunables of launching on other hosts, and of starting and finding other jobs.
var (
	LaunchMethod = declare(text("text"), Info{
		Name:    "launch_method",
		Default: "auto",
		Help:    "How other hosts are reached. With ssh it is the remote shell; with anything else, srun inside a Slurm job and the remote shell outside.",
		OpenMPI: []string{"plm"},
	})
	LaunchAgent = declare(text("text"), Info{
		Name:    "launch_agent",
		Default: "ssh",
		Help:    "The remote shell, with its arguments. Of a list such as `ssh : rsh`, the first that is installed.",
		OpenMPI: []string{"plm_rsh_agent", "plm_ssh_agent", "orte_rsh_agent"},
		Also:    "HYDRA_LAUNCHER_EXEC",
	})
	LaunchArgs = declare(text("text"), Info{
		Name:    "launch_args",
		Help:    "More arguments for the remote shell.",
		OpenMPI: []string{"plm_rsh_args", "plm_ssh_args"},
		Also:    "HYDRA_LAUNCH_EXTRA_ARGS",
	})
	LaunchPrefix = declare(text("path"), Info{
		Name: "launch_prefix",
		Help: "A directory whose bin/weft is tried first on other hosts, and by a program that spawns with no launcher.",
	})
	LaunchFanout = declare(whole(1, mostProcesses), Info{
		Name:    "launch_fanout",
		Default: "32",
		Help:    "How many daemons the launcher, and each daemon, connects to.",
		OpenMPI: []string{"routed_radix"},
	})
	LaunchDirect = declare(boolean, Info{
		Name:    "launch_direct",
		Default: "false",
		Help:    "Whether the launcher connects to every daemon itself, for hosts that cannot log in to each other.",
		OpenMPI: []string{"plm_rsh_no_tree_spawn", "plm_ssh_no_tree_spawn"},
	})
	LaunchTimeout = declare(duration, Info{
		Name:    "launch_timeout",
		Default: "60s",
		Help:    "How long a daemon may take to start. Zero is for ever.",
	})
	HostTimeout = declare(duration, Info{
		Name:    "host_timeout",
		Default: "6s",
		Help:    "How long a host's daemon may be silent before the job is ended. Zero is for ever.",
	})
	DefaultSlots = declare(text("text"), Info{
		Name:    "default_slots",
		Default: "cores",
		Help:    "The slots of a host that the hostfile gives none: a number, or else one a core.",
		OpenMPI: []string{"orte_set_default_slots", "prte_set_default_slots"},
	})
	UniverseSize = declare(whole(0, mostProcesses), Info{
		Name:    "universe_size",
		Default: "0",
		Help:    "The value of MPI_UNIVERSE_SIZE. Zero is the slots of all hosts.",
		Also:    "MPIEXEC_UNIVERSE_SIZE",
	})
	ConnectTimeout = declare(duration, Info{
		Name:    "connect_timeout",
		Default: "180s",
		Help:    "How long MPI_Comm_connect waits for the other side to accept, unless its info has a timeout. Zero is for ever.",
	})
	NameDirectory = declare(text("path"), Info{
		Name: "name_directory",
		Help: "Where MPI_Publish_name keeps names. By default it is weft/names in the user's cache directory.",
	})
)
