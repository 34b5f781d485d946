package cluster

import (
	"cmp"
	"encoding/hex"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/test/built"
)

func TestSSH(t *testing.T) {
	if compile(t, "job.c"); !inside(t, "ssh-cluster") {
		return
	}
	t.Setenv("WEFT_NAME_DIRECTORY", t.TempDir())
	t.Run("mapping", func(t *testing.T) {
		prints(t, `mpirun -H node1:2,node2,node3:2 $job where`, where("", 1, 1, 2, 3, 3)...)
		prints(t, `mpirun --hostfile $RIG_HOSTFILE --map-by node -n 5 --mca launch_fanout 1 $job where`, where("", 1, 2, 3, 1, 2)...)
		prints(t, `on-node node2 mpirun -H node1,10.78.0.2,root@node3 $job where`, where("", 1, 2, 3)...)
		prints(t, `OMPI_MCA_orte_default_hostfile=$RIG_HOSTFILE OMPI_MCA_orte_set_default_slots=1 OMPI_MCA_orte_keep_fqdn_hostnames=true \
			OMPI_MCA_plm_rsh_args='-o ConnectionAttempts=10' mpirun $job where`, where("", 1, 2, 3)...)
		says(t, `mpirun -H node1:2,node2 --display transports $job where`, true, "on node1 reach each other by shm", "by tcp, at 10.78.0.")
	})
	t.Run("arguments, environment and input", func(t *testing.T) {
		prints(t, `echo in | A=$'a \'"$(b)\xff\\' mpirun -H node1 sh -c 'echo "$(cat)"; printf "[%s]" "$A" "$@"' sh '' '; *' '!x'`, "in", "[a '\"$(b)\xff\\][][; *][!x]")
	})
	t.Run("spawn", func(t *testing.T) {
		prints(t, `mpirun -H node1:2,node2:2,node3 -n 3 $job spawn 2`, where("child ", 2, 3)...)
		prints(t, `mpirun -H head,node1,node3 -n 1 $job spawn 2 node3`, where("child ", 3, 3)...)
		prints(t, `WEFT_HOSTFILE=$RIG_HOSTFILE WEFT_DEFAULT_SLOTS=1 $job spawn 3`, where("child ", 1, 2, 3)...)
		says(t, `mpirun -H node1,node9 -n 1 $job spawn 1`, false, "MPI_Comm_spawn: cannot start on host node9", "MPI_ERR_SPAWN")
	})
	t.Run("names", func(t *testing.T) {
		prints(t, `mpirun -H node1,node2 $job serve & on-node node3 mpirun -H node3,node1 $job call && wait $!`, "called from node3", "called from node1")
	})
	t.Run("one host opens no port", func(t *testing.T) {
		r := begin(t, 1, `mpirun -n 2 $job spawn 1 localhost wait`)
		prints(t, `ss -Htuanp | grep -E '"(job|mpirun|weft)"'; true`)
		if status := r.wait(); status != 0 {
			t.Errorf("status %d: %s", status, &r.errors)
		}
	})
	t.Run("the secret stays private", func(t *testing.T) {
		r := begin(t, 2, `mpirun -H node1,node2 rank join secret hang`)
		raw, err := hex.DecodeString(r.pids[0])
		if err != nil || len(raw) != 32 || r.pids[1] != r.pids[0] {
			t.Errorf("the secrets are %q", r.pids)
		}
		files, _ := filepath.Glob("/proc/[0-9]*/[ce][mn][dv][li]*") // cmdline and environ
		for _, file := range files {
			if text, _ := os.ReadFile(file); strings.Contains(string(text), r.pids[0]) || strings.Contains(string(text), string(raw)) {
				t.Errorf("it is in %s", file)
			}
		}
		prints(t, `for n in 1 2; do on-node node$n ss -Htlnp | grep -v sshd; done; ss -Htlnp; true`)
		killed := time.Now()
		r.kill()
		r.wait()
		awaitNoProcess(t, killed)
	})
	t.Run("strangers", func(t *testing.T) {
		r := begin(t, 2, `mpirun -H node1,node2 $job wait 2`)
		prints(t, `port=$(on-node node1 ss -Htlnp | awk '/"job"/ {sub(".*:", "", $4); print $4}')
			exec 3<>/dev/tcp/node1/$port && head -c 1000 /dev/urandom >/dev/tcp/node1/$port && echo sent`, "sent")
		if status := r.wait(); status != 0 || r.errors.Len() > 0 {
			t.Errorf("status %d: %s", status, &r.errors)
		}
	})
	t.Run("doctor", func(t *testing.T) {
		says(t, `weft doctor --hostfile $RIG_HOSTFILE --mca launch_fanout 2`, true, "10.78.0.3", "hosts: 3, problems: 0, warnings: 0")
		says(t, `weft doctor -H node1,node9`, false, "problem: node9: ", "Correct its name")
		says(t, `weft doctor -H node1,node2 --mca btl self,verbs --mca tcp_include eth9`, false, "node1, node2: it has no address", "RDMA does not work")
		says(t, `on-node node2 nft 'add table inet f; add chain inet f in { type filter hook input priority 0; }; add rule inet f in tcp dport != 22 tcp flags syn reject with tcp reset'
			weft doctor --hostfile $RIG_HOSTFILE; status=$?; on-node node2 nft delete table inet f; exit $status`,
			false, "problem: node1, node3: it cannot connect to node2", "Let TCP through")
	})
}

func TestFaultsOverSSH(t *testing.T) {
	if compile(t, "job.c"); !inside(t, "ssh-cluster") {
		return
	}
	const chain = `mpirun -H node1:2,node2:2,node3:2 --mca launch_fanout 1 $job wait 60`
	t.Run("a killed rank", func(t *testing.T) {
		r := begin(t, 6, chain)
		r.endsOn(t, "(job) on node3 was killed by SIGKILL", func() { do(t, "kill", "-KILL", r.on(t, "node3")) })
	})
	t.Run("a killed daemon", func(t *testing.T) {
		r := begin(t, 6, chain)
		r.endsOn(t, "host node2 was lost", func() { do(t, "kill", "-KILL", parentOf(t, r.on(t, "node2"))) })
	})
	t.Run("all three, survived", func(t *testing.T) {
		defer do(t, "heal-node", "node3")
		r := begin(t, 6, `mpirun --survive -H node1:2,node2:2,node3:2 --mca host_timeout 3s $job survive 1`)
		do(t, "kill", "-KILL", r.on(t, "node1"), parentOf(t, r.on(t, "node2")))
		do(t, "cut-node", "node3")
		if status := r.wait(); status != 0 || strings.Count(r.errors.String(), "; the job goes on\n") != 3 {
			t.Errorf("status %d: %s", status, &r.errors)
		}
		awaitNoProcess(t, time.Now())
	})
	t.Run("a host cut off", func(t *testing.T) {
		defer do(t, "heal-node", "node2")
		begin(t, 6, chain).endsOn(t, "host node2 was lost", func() { do(t, "cut-node", "node2") })
	})
}

// Neither a rank that stays out of MPI, nor one that a debugger holds, is taken for dead.
func TestPatience(t *testing.T) {
	if compile(t, "job.c"); !inside(t, "ssh-cluster") {
		return
	}
	r := begin(t, 3, `mpirun --hostfile $RIG_HOSTFILE -N 1 $job wait 14`)
	held := r.on(t, "node2")
	do(t, "kill", "-STOP", held)
	time.Sleep(12 * time.Second)
	do(t, "kill", "-CONT", held)
	if status := r.wait(); status != 0 || r.errors.Len() > 0 {
		t.Errorf("status %d: %s", status, &r.errors)
	}
}

func TestOtherLaunchers(t *testing.T) {
	cache, _ := os.UserCacheDir()
	peers := cmp.Or(os.Getenv("WEFT_PEERS"), cache+"/weft-peers")
	launchers := map[string]string{
		"Hydra":      peers + "/mpich5/bin/mpiexec -hosts node1:2,node2:1,node3:1",
		"Open MPI 4": "mpirun.openmpi --allow-run-as-root -H node1:2,node2:1,node3:1",
		"Open MPI 5": peers + "/ompi5/bin/mpirun --allow-run-as-root -H node1:2,node2:1,node3:1",
	}
	for _, launcher := range launchers {
		built.Needs(t, strings.Fields(launcher)[0])
	}
	if compile(t, "job.c"); !inside(t, "ssh-cluster") {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(launchers)) {
		t.Run(name, func(t *testing.T) {
			prints(t, launchers[name]+` -n 4 $job where`, where("", 1, 1, 2, 3)...)
			prints(t, launchers[name]+` -n 3 $job sessions`, "one of 3", "one of 3", "one of 3")
			prints(t, launchers[name]+` -n 3 $job spawn 2`, where("child ", 2, 2)...)
			says(t, launchers[name]+` -n 3 $job abort; test $? = 7`, true, "rank 2 aborted the job with code 7")
			awaitNoProcess(t, time.Now())
		})
	}
}
