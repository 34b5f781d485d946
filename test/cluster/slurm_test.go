package cluster

import (
	"testing"
	"time"
)

func TestSlurm(t *testing.T) {
	if compile(t, "job.c"); !inside(t, "slurm-cluster") {
		return
	}
	t.Setenv("WEFT_NAME_DIRECTORY", t.TempDir())
	for _, kind := range []string{"pmi2", "pmix"} {
		t.Run("srun "+kind, func(t *testing.T) {
			srun := "srun --mpi=" + kind
			prints(t, srun+` -N 3 --ntasks-per-node 2 $job where`, where("", 1, 1, 2, 2, 3, 3)...)
			prints(t, srun+` -N 3 --ntasks-per-node 2 -m cyclic $job where`, where("", 1, 2, 3, 1, 2, 3)...)
			prints(t, srun+` -N 2 $job sessions`, "one of 2", "one of 2")
			prints(t, srun+` -N 2 rank join cards '1:system=rank join place finalize' finalize`, "rank 0 of 1 app 0")
			prints(t, srun+` -N 2 $job spawn 2 node1`, where("child ", 1, 1)...)
			says(t, srun+` -N 3 $job abort`, false, "weft: rank 2 aborted the job with code 7")
			r := begin(t, 3, srun+` -N 3 $job wait 60`)
			victim := r.on(t, "node3")
			if kind == "pmi2" { // under PMIx Slurm ends the step itself, and may be first
				r.endsOn(t, "rank 2 on node3 ended without finalizing", func() { do(t, "kill", "-KILL", victim) })
			} else {
				r.endsOn(t, "", func() { do(t, "kill", "-KILL", victim) })
			}
		})
	}
	t.Run("plain srun", func(t *testing.T) {
		says(t, `srun -N 2 $job where`, false, "one of 2 processes, which cannot find each other; use `srun --mpi=pmi2`")
		prints(t, `srun -n 1 $job where`, where("", 1)...)
	})
	t.Run("mpirun in an allocation", func(t *testing.T) {
		prints(t, `salloc -N 3 --ntasks-per-node 2 mpirun $job where`, where("", 1, 1, 2, 2, 3, 3)...)
		prints(t, `sbatch -Q -W -o $RIG_DIR/out -N 3 --ntasks-per-node 2 --wrap "mpirun --map-by node -n 4 --mca launch_fanout 1 $job where" && cat $RIG_DIR/out`,
			where("", 1, 2, 3, 1)...)
		prints(t, `salloc -N 3 mpirun -H node3 sh -c 'echo $SLURMD_NODENAME $SLURM_JOB_NUM_NODES; cat' <<<in`, "node3 3", "in")
		prints(t, `salloc -N 3 mpirun -n 1 $job spawn 2`, where("child ", 2, 3)...)
		prints(t, `salloc -N 2 sh -c "mpirun $job serve & srun --overlap --mpi=pmi2 $job call && wait \$!"`, "called from node1", "called from node2")
		says(t, `salloc -w node1 mpirun -H node2 true`, false, `"node2" is not in this Slurm job`)
		says(t, `salloc -N 3 weft doctor`, true, "hosts: 3, problems: 0")
		r := begin(t, 3, `salloc -N 3 mpirun $job wait 60`)
		prints(t, `for n in 1 2 3; do on-node node$n ss -Htlnp | grep weft; done; true`)
		r.endsOn(t, "host node2 was lost", func() { do(t, "kill", "-KILL", parentOf(t, r.on(t, "node2"))) })
	})
}

// Slurm takes minutes to give up on a host, so each cut has a cluster of its own.
func TestHostCutOffInAllocation(t *testing.T) {
	if compile(t, "job.c"); inside(t, "slurm-cluster") {
		begin(t, 3, `salloc -N 3 mpirun $job wait 60`).endsOn(t, "host node2 was lost", func() { do(t, "cut-node", "node2") })
	}
}

// The ranks end by themselves. How long srun then waits for the host is up to Slurm.
func TestHostCutOffUnderSrun(t *testing.T) {
	if compile(t, "job.c"); !inside(t, "slurm-cluster") {
		return
	}
	r := begin(t, 6, `srun --mpi=pmi2 -N 3 --ntasks-per-node 2 $job wait 60`)
	r.endsOn(t, "node2", func() {
		do(t, "cut-node", "node2")
		awaitNoProcess(t, time.Now())
		r.kill()
	})
}
