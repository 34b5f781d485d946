package main

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/job/place"
)

func testWholeLines(t *testing.T) {
	for _, length := range []int{1, 100, 4095, 70_000, 1_500_000} {
		for _, tag := range []string{"false", "true"} {
			j := startJob(t, "--mca", "tag_output", tag, "-n", "4", "rank", "join", "barrier", fmt.Sprint("lines=", length), "finalize")
			counts := map[string]int{}
			for line := range strings.Lines(j.finish("0", "")) {
				counts[line]++
			}
			for rank := range 4 {
				want := strings.Repeat(string(rune('a'+rank)), length) + "\n"
				if tag == "true" {
					want = fmt.Sprintf("[1,%d]<stdout>:%s", rank, want)
				}
				if counts[want] != 20 {
					t.Errorf("length %d, tags %s: rank %d has %d whole lines of 20", length, tag, rank, counts[want])
				}
			}
		}
	}
}

func testBinaryOutput(t *testing.T) {
	data := make([]byte, 3<<20)
	must(rand.NewChaCha8([32]byte{1}).Read(data))
	data = append(data, make([]byte, 1<<20+1)...)
	cat := exec.Command("mpirun", "-n", "3", "cat")
	cat.Stdin = bytes.NewReader(data)
	if got := must(cat.Output()); !bytes.Equal(got, data) {
		t.Errorf("%d bytes came out as %d others", len(data), len(got))
	}
}

func testPrompt(t *testing.T) {
	j := startJob(t, "-n", "1", "sh", "-c", `printf 'size? '; read n; echo "is $n"`, ":", "-n", "1", "true")
	if prompt := must(j.out.ReadString(' ')); prompt != "size? " {
		t.Fatalf("prompt %q", prompt)
	}
	must(io.WriteString(j.in, "7\n"))
	if got := j.finish("0", ""); got != "is 7\n" {
		t.Errorf("got %q", got)
	}

	// A prompt that nobody answers does not silence the other ranks.
	mark := t.TempDir() + "/prompted"
	j = startJob(t, "--tag-output", "-n", "1", "sh", "-c", `printf 'size? '; read n`,
		":", "-n", "1", "sh", "-c", `until [ -e "$0" ]; do sleep 0.01; done; echo news`, mark)
	must(j.out.ReadString(' '))
	if err := os.WriteFile(mark, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if got := j.line() + "|" + j.line(); got != "|[1,1]<stdout>:news" {
		t.Errorf("got %q", got)
	}
}

func testEndlessLines(t *testing.T) {
	j := startJob(t, "-n", "8", "cat", "/dev/zero")
	must(io.CopyN(io.Discard, j.out, 512<<20))
	status := must(os.ReadFile(fmt.Sprintf("/proc/%d/status", j.Process.Pid)))
	if peak := must(strconv.Atoi(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]))); peak > 100<<10 {
		t.Errorf("the launcher grew to %d KiB", peak)
	}
}

func testStalledReader(t *testing.T) {
	j := startJob(t, "-n", "2", "sh", "-c", "echo $$; sleep 0.3; exec yes")
	pids := j.pids(2)
	time.Sleep(500 * time.Millisecond) // for the pipes to fill
	j.signal(unix.SIGTERM)
	awaitState(t, "Z", append(pids, j.Process.Pid)...)
}

func testBinding(t *testing.T) {
	allowed := must(place.Allowed())
	masks := func(command ...string) []string {
		return strings.Fields(string(must(exec.Command(command[0], append(command[1:], "sed", "-n", "s/Cpus_allowed_list://p", "/proc/self/status")...).Output())))
	}
	if got := masks("mpirun", "-n", "1"); got[0] != allowed.String() {
		t.Errorf("a rank is confined to %v of %v by default", got, allowed)
	}
	last := strconv.Itoa(allowed[len(allowed)-1])
	for _, command := range [][]string{{"taskset", "-c", last, "mpirun", "-n", "2", "--bind-to", "core"}, {"mpirun", "-n", "2", "--cpu-set", last}} {
		if got := masks(command...); len(got) != 2 || got[0] != last || got[1] != last {
			t.Errorf("%v gives %v", command, got)
		}
	}
	got := string(must(exec.Command("mpirun", "-n", "2", "--cpu-set", last, "rank", "join", "cpus", "finalize").Output()))
	if want := strings.Repeat("home "+last+" cpus 1\n", 2); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if len(allowed) < 2 {
		t.Skip("one CPU")
	}
	if got := masks("mpirun", "-n", "2", "--bind-to", "hwthread"); got[0] == got[1] || !allowed.Has(must(strconv.Atoi(got[0]))) {
		t.Errorf("two ranks are bound to %v", got)
	}
	got = string(must(exec.Command("mpirun", "-n", "1", "--cpu-set", last, "taskset", "-c", strconv.Itoa(allowed[0]), "rank", "join", "cpus", "finalize").Output()))
	if !strings.HasPrefix(got, "home -1 ") {
		t.Errorf("a rank that taskset has moved has %q", got)
	}
}
