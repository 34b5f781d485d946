package cluster

import (
	"strings"
	"testing"

	"github.com/weft/weft/test/built"
)

// Daemons pass on what their ranks say, through each other too.
func TestHangsAcrossHosts(t *testing.T) {
	rig(t, "ssh-cluster")
	tree(t)
	t.Parallel()
	output, _ := inRig(t, "ssh-cluster", `
		cd `+built.Scratch+` && run="mpirun --hostfile $RIG_HOSTFILE --map-by node --mca launch_fanout 1 --mca yield_when_idle true -n 6"
		mpicc -g -o stalls $OLDPWD/../faults/testdata/stalls.c -pthread && mpicc -g -o hang $OLDPWD/../faults/testdata/receive_first.c
		$run ./stalls 2 1 hang; echo status $?
		$run --mca deadlock_detection false ./hang &
		until weft stacks 2>&1 | grep -B9 -A1 'each rank r of 0-5'; do sleep 0.2; done
		kill $!; wait`)
	for _, want := range []string{
		"all rounds are done\n", "weft: deadlock: no rank can ever go on\nweft: ranks 0-5 wait in MPI_Recv at stalls.c:", "status 111\n",
		"ranks 0-5:\n  main (receive_first.c:", "  for a message from rank r+1 with tag 7 on MPI_COMM_WORLD\n",
	} {
		if !strings.Contains(output, want) {
			t.Fatalf("the output lacks %q:\n%s", want, output)
		}
	}
}
