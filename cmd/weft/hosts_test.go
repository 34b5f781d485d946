package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

var remoteShell = must(filepath.Abs("testdata/remote-shell"))

// buildAs builds a package as part of another release, and returns the prefix whose bin has it.
func buildAs(t *testing.T, release, pkg string) string {
	t.Helper()
	prefix, stamp := t.TempDir(), "-ldflags=-X github.com/weft/weft/internal/job/pmi/release.stamped="+release
	if out, err := exec.Command("go", "build", "-buildvcs=false", stamp, "-o", prefix+"/bin/", pkg).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return prefix
}

// onHosts starts a job on a chain of three daemons, which all run here.
func onHosts(t *testing.T, args ...string) *job {
	t.Setenv("LOGINS", "/dev/null")
	return startJob(t, append([]string{"--mca", "launch_agent", remoteShell, "--mca", "launch_fanout", "1", "-H", "a,b,c"}, args...)...)
}

func testAnyCharacters(t *testing.T) {
	var every []byte
	for b := range byte(255) {
		every = append(every, b+1)
	}
	t.Setenv("ODD", string(every))
	j := onHosts(t, "-n", "1", "-x", "GIVEN=$(x) '\"\\\n", "sh", "-c", `printf '[%s]' "$ODD" "$GIVEN" "$@"`, "sh", string(every), "", "*")
	if got, want := j.finish("0", ""), fmt.Sprintf("[%s][$(x) '\"\\\n][%[1]s][][*]", every); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func testSignalsAcrossHosts(t *testing.T) {
	for _, signal := range []unix.Signal{unix.SIGINT, unix.SIGUSR1} {
		j := onHosts(t, "rank", "catch="+unix.SignalName(signal), "join", "pid", "await", "finalize")
		j.pids(3)
		j.signal(signal)
		if got, want := j.finish("0", ""), strings.Repeat(fmt.Sprintln("caught", signal), 3); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}

	// A suspended launcher is silent, and not lost.
	j := onHosts(t, "--mca", "host_timeout", "1s", "rank", "pid", "hang")
	pids := j.pids(3)
	j.signal(unix.SIGTSTP)
	awaitState(t, "T", append(pids, j.Process.Pid)...)
	time.Sleep(2 * time.Second)
	j.signal(unix.SIGCONT)
	awaitState(t, "S", pids...)
	j.signal(unix.SIGTERM)
	j.finish("143", "weft: the job was ended by SIGTERM")

	j = onHosts(t, "rank", "pid", "hang")
	pids = j.pids(3)
	j.signal(unix.SIGKILL)
	awaitState(t, "Z", pids...)
}

// A failure ends the ranks even while nobody reads their output, and none of that is lost.
func testStalledReaderAcrossHosts(t *testing.T) {
	j := onHosts(t, "sh", "-c", `echo $$; read -r _ || exec sleep 60; yes & sleep 0.5; exit 3`)
	pids := j.pids(3)
	must(j.in.Write([]byte("go\n")))
	awaitState(t, "Z", pids...)
	if rest := j.finish("3", "weft: rank 0 (sh) on a exited with status 3"); len(rest) < 1<<16 || strings.Trim(rest, "y\n") != "" {
		t.Errorf("the output has %d bytes", len(rest))
	}
}

func testRanksOfTwoReleases(t *testing.T) {
	one, two := buildAs(t, "v0.0.1", "./testdata/rank")+"/bin/rank", buildAs(t, "v0.0.2", "./testdata/rank")+"/bin/rank"
	j := onHosts(t, "-n", "1", one, "join", "hang", ":", "-n", "1", two, "sleep=300", "join", "hang")
	j.finish("1", "weft: rank ")
	for _, want := range []string{"rank 1 (rank) on b has Weft v0.0.2", "rank 0 (rank) on a has Weft v0.0.1"} {
		if !strings.Contains(j.errors.String(), want) {
			t.Errorf("got %q, want %q", &j.errors, want)
		}
	}
}
