package faults

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/weft/weft/test/built"
)

// What busy.c comes to, however slowly.
var busy = []string{
	"rank 0:",
	"  main ({compute})",
	"  compute ({loop})",
	"ranks 1-3:",
	"  main ({barrier})",
	"  MPI_Barrier",
	"rank 0 has under way",
	"  a message from rank 2 with tag 9 on MPI_COMM_WORLD",
	"ranks 1-3 wait in MPI_Barrier at {barrier}",
	"  for rank 0 to begin this collective on MPI_COMM_WORLD",
}

func portrait(t *testing.T, source, lead string, lines ...string) string {
	_, _, marks := read(t, source)
	return marks.Replace(lead + strings.Join(lines, "\n"+lead) + "\n")
}

// eventually asks for a job's stacks until they are as wanted.
func eventually(t *testing.T, j *job, wanted func(string) bool) {
	t.Helper()
	for end := time.Now().Add(time.Minute); ; time.Sleep(100 * time.Millisecond) {
		output, status := built.Outcome(t, weft(t, "stacks", strconv.Itoa(j.Process.Pid)))
		if status == 0 && wanted(output) {
			return
		} else if time.Now().After(end) {
			t.Fatalf("weft stacks ended with %d:\n%s", status, output)
		}
	}
}

func TestStacksOfARunningJob(t *testing.T) {
	t.Parallel()
	j := start(t, weft(t, "run", "-n", "4", compile(t, "busy.c")))
	j.await("computing")
	eventually(t, j, func(output string) bool { return output == portrait(t, "busy.c", "", busy...) })

	if output, status := built.Outcome(t, weft(t, "stacks", "nothing")); status != 1 || !strings.Contains(output, fmt.Sprintf("  %d  ", j.Process.Pid)) ||
		!strings.HasPrefix(output, `weft: "nothing" is not the process ID of a launcher on this host; your jobs are:`) {
		t.Errorf("a wrong job gave %d:\n%s", status, output)
	}
	t.Run("of another user", func(t *testing.T) {
		if os.Geteuid() != 0 {
			t.Skip("only root can be another user")
		}
		dir, err := os.MkdirTemp("", "weft-stranger")
		t.Cleanup(func() { _ = os.RemoveAll(dir) })
		if err := errors.Join(err, os.Chmod(dir, 0o755)); err != nil {
			t.Fatal(err)
		}
		built.Once(t, "cp", bin(t, "weft"), dir)
		cmd := exec.Command(filepath.Join(dir, "weft"), "stacks", strconv.Itoa(j.Process.Pid))
		cmd.Dir, cmd.SysProcAttr = dir, &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
		if output, status := built.Outcome(t, cmd); status != 1 || output != fmt.Sprintf("weft: job %d: only its owner can ask\n", j.Process.Pid) {
			t.Errorf("it ended with %d:\n%s", status, output)
		}
	})

	var pid int
	if _, err := fmt.Sscanf(j.output.String(), "computing as %d", &pid); err != nil || syscall.Kill(pid, syscall.SIGSTOP) != nil {
		t.Fatalf("cannot stop the rank that said %q", j.output.String())
	}
	eventually(t, j, func(output string) bool { return strings.HasSuffix(output, "\nrank 0 is stopped\n") })
	_ = j.Process.Signal(syscall.SIGTERM)
	if output, status := j.end(""); status != 143 {
		t.Errorf("the job did not run on, but ended with %d:\n%s", status, output)
	}
}

func TestStacksOfGoRanks(t *testing.T) {
	t.Parallel()
	j := start(t, weft(t, "run", "-n", "3", "--mca", "deadlock_detection", "false", compile(t, "go_receive_first.go"), "plain"))
	want := portrait(t, "go_receive_first.go", "", "  main.receive ({recv})", "  mpi.Recv", "rank 0 waits in mpi.Recv at {recv}")
	eventually(t, j, func(output string) bool {
		return strings.HasPrefix(output, "ranks 0-2:\n  main.main (") && strings.Contains(output, want)
	})
	_ = j.Process.Signal(syscall.SIGTERM)
	j.end("")
}

func TestTimeoutShowsStacks(t *testing.T) {
	t.Parallel()
	for seconds := 1; ; seconds *= 2 {
		output, status := built.Outcome(t, weft(t, "run", "-n", "4", "--timeout", strconv.Itoa(seconds), compile(t, "busy.c")))
		if status == 110 && strings.HasSuffix(output, fmt.Sprintf("weft: the job ran past its timeout of %ds\n", seconds)+portrait(t, "busy.c", "weft: ", busy...)) {
			return
		} else if status != 110 || seconds > 16 {
			t.Fatalf("it ended with %d:\n%s", status, output)
		}
	}
}
