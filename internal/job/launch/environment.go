package launch

import (
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/weft/weft/internal/job/pmi/wire"
)

// The variables in which programs and scripts written for Open MPI and MPICH
// look for their place.
var (
	rankVariables      = []string{"OMPI_COMM_WORLD_RANK", "PMI_RANK"}
	localRankVariables = []string{"OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_NODE_RANK", "MPI_LOCALRANKID"}
	sizeVariables      = []string{"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"}
	localSizeVariables = []string{"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS"}
)

// hostVariables describe the host or the login that they are set on, so the
// launcher's values are wrong elsewhere. A star stands for any ending.
var hostVariables = []string{
	"HOST", "HOSTNAME", "DISPLAY", "SSH_*", "XDG_RUNTIME_DIR", "XDG_SESSION_*", "DBUS_SESSION_BUS_ADDRESS", "KRB5CCNAME",
	"K_MPI_JOB_ROLE", "NVIDIA_VISIBLE_DEVICES", "NVIDIA_DRIVER_CAPABILITIES", "SLURMD_*",
}

// slurmVariables are set by Slurm for each host, and win over the launcher's where they are.
var slurmVariables = []string{"SLURM_*", "TMPDIR", "CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL", "ZE_AFFINITY_MASK"}

// stepVariables would tell a rank that the job is made of its daemons.
var stepVariables = []string{"SLURM_NTASKS*", "SLURM_NPROCS", "SLURM_NNODES", "SLURM_TASKS_PER_NODE", "SLURM_JOB_N*", "SLURM_NODELIST", "SLURM_OVERLAP", "SLURM_WHOLE"}

// environment returns what all ranks of an app on this host get.
func (n *node) environment(j *job, app *App) []string {
	env := app.Env
	if n.parent != nil {
		own := os.Environ()
		if env = slices.Concat(own, withoutVariables(env, hostVariables...)); n.Way.Slurm {
			own = slices.DeleteFunc(own, func(v string) bool { return !matches(v, slurmVariables) || matches(v, stepVariables) })
			env = append(env, own...)
		}
	}
	env = slices.Concat(env, app.Given, []string{wire.LauncherVariable + "=" + n.address})
	env = setAll(env, sizeVariables, j.Place.Map.Size())
	env = setAll(env, localSizeVariables, len(j.ranks))
	return lastValues(env, slices.Concat(rankVariables, localRankVariables, []string{wire.AddressVariable}))
}

func (r *rank) environment() []string {
	env := append(slices.Clone(r.job.programs[r.app].env), wire.AddressVariable+"="+r.address)
	return setAll(setAll(env, rankVariables, r.number), localRankVariables, r.local)
}

func setAll(env, names []string, value int) []string {
	for _, name := range names {
		env = append(env, name+"="+strconv.Itoa(value))
	}
	return env
}

func matches(variable string, patterns []string) bool {
	name, _, _ := strings.Cut(variable, "=")
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		prefix, open := strings.CutSuffix(pattern, "*")
		return name == pattern || open && strings.HasPrefix(name, prefix)
	})
}

func withoutVariables(env []string, patterns ...string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(variable string) bool { return matches(variable, patterns) })
}

// lastValues keeps the last value of each variable, and none of those in drop.
func lastValues(env, drop []string) (kept []string) {
	seen := make(map[string]bool, len(env))
	for _, name := range drop {
		seen[name] = true
	}
	for _, variable := range slices.Backward(env) {
		if name, _, _ := strings.Cut(variable, "="); !seen[name] {
			seen[name], kept = true, append(kept, variable)
		}
	}
	slices.Reverse(kept)
	return kept
}
