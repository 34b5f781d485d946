package faults

import (
	"flag"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/weft/weft/test/built"
)

var stallJobs = flag.Int("stall-jobs", 2, "how many jobs stall at random")
var stallRounds = flag.Int("stall-rounds", 3, "how often each of them stalls")

// Each job ends in a true deadlock, which must not be pronounced a moment too soon.
func TestStallsAreNoDeadlocks(t *testing.T) {
	t.Parallel()
	program := compile(t, "stalls.c")
	var running sync.WaitGroup
	for seed := range *stallJobs {
		transports := []string{"self,sm", "self,tcp"}[seed%2]
		j := start(t, weft(t, "run", "-n", strconv.Itoa(2+seed%5), "--mca", "btl", transports, program, strconv.Itoa(*stallRounds), strconv.Itoa(seed), "then hang"))
		running.Go(func() {
			if output, status := j.end(""); status != 111 || !strings.HasPrefix(output, "all rounds are done\nweft: deadlock: ") {
				t.Errorf("with seed %d it ended with %d:\n%s", seed, status, output)
			}
		})
	}
	running.Wait()
}

func TestADeadlockWithoutALauncher(t *testing.T) {
	t.Parallel()
	output, status := built.Outcome(t, exec.CommandContext(t.Context(), compile(t, "go_receive_first.go"), "plain"))
	if status != 111 || !strings.Contains(output, "deadlock: no rank can ever go on") || !strings.Contains(output, "rank 0 waits in mpi.Recv at ") {
		t.Errorf("it ended with %d:\n%s", status, output)
	}
}

// Neither launcher can know what the other's ranks will do.
func TestAJobOfAnotherLauncherIsNoDeadlock(t *testing.T) {
	t.Parallel()
	program := compile(t, "strangers.c")
	server := start(t, weft(t, "run", "-n", "1", "--mca", "hang_report_after", "1s", program))
	server.await("port ")
	port := strings.TrimSpace(strings.TrimPrefix(server.output.String(), "port "))
	client := start(t, weft(t, "run", "-n", "1", program, port))
	output, status := server.end("rank 0 is connected to another job")
	_ = client.Cancel()
	client.end("")
	if want := "weft:   for a message from rank 0 of another job with tag 2"; status != 143 || !strings.Contains(output, want) {
		t.Errorf("it ended with %d:\n%s", status, output)
	}
}
