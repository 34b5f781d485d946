package cluster

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/test/built"
)

// promise is how soon a fault ends a job.
const promise = 10 * time.Second

// chatter matches the lines that other launchers print when nothing is wrong.
var chatter = regexp.MustCompile(`^$|^salloc: |^srun: job |plm:(ssh|rsh): Warning: setpgid`)

// shell returns a script in which $job is testdata/job.c.
func shell(t *testing.T, script string) []string {
	return []string{"-c", "job=" + compile(t, "job.c") + "; " + script}
}

// prints checks that a script ends well, and prints the given lines in any order.
func prints(t *testing.T, script string, want ...string) {
	t.Helper()
	output, status := built.Outcome(t, command(t, time.Minute, "bash", shell(t, script)...))
	got := slices.DeleteFunc(strings.Split(output, "\n"), chatter.MatchString)
	if slices.Sort(got); status != 0 || !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		t.Errorf("%s\nended with status %d and printed\n%s\nwant %q", script, status, output, want)
	}
}

// says checks that a script ends well or not, and that its output holds each phrase.
func says(t *testing.T, script string, well bool, phrases ...string) {
	t.Helper()
	output, status := built.Outcome(t, command(t, time.Minute, "bash", shell(t, script)...))
	if (status == 0) != well || slices.ContainsFunc(phrases, func(phrase string) bool { return !strings.Contains(output, phrase) }) {
		t.Errorf("%s\nended with status %d and printed\n%s\nwant %q", script, status, output, phrases)
	}
}

func do(t *testing.T, name string, args ...string) {
	t.Helper()
	if _, err := built.Tool(name, args...); err != nil {
		t.Fatal(err)
	}
}

// running is a job whose ranks have each printed their pid.
type running struct {
	pids   []string
	errors bytes.Buffer
	wait   func() (status int)
	kill   func()
}

func begin(t *testing.T, ranks int, script string) *running {
	t.Helper()
	cmd, r := command(t, time.Minute, "bash", shell(t, "exec "+script)...), &running{}
	cmd.Stderr = &r.errors
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	r.kill = func() { _ = cmd.Process.Kill() }
	r.wait = func() int {
		_, _ = io.Copy(io.Discard, stdout)
		_ = cmd.Wait()
		return cmd.ProcessState.ExitCode()
	}
	for lines := bufio.NewScanner(stdout); len(r.pids) < ranks; r.pids = append(r.pids, lines.Text()) {
		if !lines.Scan() {
			t.Fatalf("%s\nended with status %d: %s", script, r.wait(), &r.errors)
		}
	}
	return r
}

// on returns the pid of a rank on a host. The rigs' hosts share their processes' numbers.
func (r *running) on(t *testing.T, host string) string {
	t.Helper()
	holder, _ := os.ReadFile("/run/rig/" + host + ".pid")
	want, _ := os.Readlink("/proc/" + strings.TrimSpace(string(holder)) + "/ns/net")
	for _, pid := range r.pids {
		if got, err := os.Readlink("/proc/" + pid + "/ns/net"); err == nil && got == want {
			return pid
		}
	}
	t.Fatalf("no rank is on %s", host)
	return ""
}

// endsOn checks that a fault ends the job as promised, with a first line of Weft's that holds a phrase.
func (r *running) endsOn(t *testing.T, phrase string, fault func()) {
	t.Helper()
	began := time.Now()
	fault()
	status := r.wait()
	awaitNoProcess(t, began)
	t.Logf("%q after %.1f s", phrase, time.Since(began).Seconds())
	_, report, _ := strings.Cut(r.errors.String(), "weft: ")
	if first, _, _ := strings.Cut(report, "\n"); status == 0 || time.Since(began) > promise || !strings.Contains(first, phrase) {
		t.Errorf("status %d after %v, want %q in\n%s", status, time.Since(began), phrase, &r.errors)
	}
}

// awaitNoProcess waits until no host has a rank, a daemon or an ssh left.
func awaitNoProcess(t *testing.T, since time.Time) {
	t.Helper()
	for ; ; time.Sleep(20 * time.Millisecond) {
		left := processes(func(program string) bool {
			return slices.Contains([]string{"job", "rank", "weft", "ssh"}, filepath.Base(program))
		})
		if len(left) == 0 {
			return
		} else if time.Since(since) > promise {
			t.Errorf("processes are left: %q", left)
			return
		}
	}
}

// processes returns the command lines of those whose program is chosen.
func processes(chosen func(program string) bool) (lines []string) {
	folders, _ := filepath.Glob("/proc/[0-9]*")
	for _, folder := range folders {
		if program, err := os.Readlink(folder + "/exe"); err == nil && chosen(program) {
			line, _ := os.ReadFile(folder + "/cmdline")
			lines = append(lines, string(line))
		}
	}
	return lines
}

func parentOf(t *testing.T, pid string) string {
	t.Helper()
	stat, err := os.ReadFile("/proc/" + pid + "/stat")
	if err != nil {
		t.Fatal(err)
	}
	return strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))[1]
}

// where returns what `$job where` prints for ranks on the numbered nodes.
func where(prefix string, nodes ...int) (lines []string) {
	for rank, node := range nodes {
		neighbours := len(slices.DeleteFunc(slices.Clone(nodes), func(other int) bool { return other != node }))
		lines = append(lines, fmt.Sprintf("%s%d/%d node%d %d", prefix, rank, len(nodes), node, neighbours))
	}
	return lines
}
