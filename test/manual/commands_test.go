package manual

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/weft/weft/test/built"
)

// step is one command of a page.
type step struct {
	line   int
	text   string
	output []string
}

const (
	mark         = "# Needs "
	managerMark  = mark + "a running weft sm"
	startManager = "weft sm -F /dev/null -f manager.log &\nweft sim check --wait 60s || exit\n"
)

var (
	fileName   = regexp.MustCompile(`^(?://|!) ([\w/]+\.\w+)$`)
	wantStatus = regexp.MustCompile(`(?m)#.* status (\d+)$`)
	// peers are the programs that a page may use and a machine may lack, by the word that shows it.
	peers = map[string]string{
		"mpifort": "gfortran", "-- opensm": "opensm", "ibsim-run": "ibsim-run", "curl ": "curl",
		"<(ibnetdiscover": "ibnetdiscover", "saquery": "saquery", "ibdmchk": "ibdmchk",
	}
)

func unfinished(command string) bool {
	return strings.HasSuffix(command, `\`) || strings.Contains(command, "<<'EOF'") && !strings.HasSuffix(command, "\nEOF")
}

// steps returns what a block has to run.
func (b block) steps() (steps []step) {
	if len(b.lines) > 0 && fileName.MatchString(b.lines[0]) {
		name := fileName.FindStringSubmatch(b.lines[0])[1]
		return []step{{line: b.line, text: fmt.Sprintf("mkdir -p %s && cat >%s <<'EOF'\n%sEOF", filepath.Dir(name), name, b.text())}}
	}
	if b.language != "sh" && b.language != "console" {
		return nil
	}
	for i, line := range b.lines {
		command, prompted := strings.CutPrefix(line, "$ ")
		switch last := len(steps) - 1; {
		case last >= 0 && unfinished(steps[last].text):
			steps[last].text += "\n" + line
		case strings.HasPrefix(line, mark) && !strings.HasPrefix(line, managerMark):
			return steps
		case line == "" || line[0] == '#':
		case b.language == "console" && !prompted && last >= 0:
			steps[last].output = append(steps[last].output, line)
		default:
			steps = append(steps, step{line: b.line + 1 + i, text: command})
		}
	}
	return steps
}

// workplace returns a directory that looks like a clone in which somebody has a solver.
func workplace(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	err := os.CopyFS(dir, os.DirFS("testdata"))
	for name := range strings.FieldsSeq("Makefile go.mod go.sum bench capi cmd examples internal mpi packaging shmem test") {
		err = cmp.Or(err, os.Symlink(must(filepath.Abs(filepath.Join(root, name))), filepath.Join(dir, name)))
	}
	for name, made := range map[string]string{"solver": "solver", "coordinator": "solver", "worker": "solver", "heat": "solver", "cluster.net": "cluster.net"} {
		err = cmp.Or(err, os.WriteFile(filepath.Join(dir, name), must(os.ReadFile(filepath.Join(built.Scratch, made))), 0o755))
	}
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func environment(t *testing.T) []string {
	t.Helper()
	env := append(os.Environ(), "PATH="+bin(t)+":"+os.Getenv("PATH"), "HOME="+t.TempDir(), "MAKEFLAGS=-n",
		// These are the Makefile's, so nothing is compiled twice.
		"CGO_ENABLED=0", "GOFLAGS=-trimpath -buildvcs=false -vet=off",
		// A command that lacks its mark must not log in anywhere.
		"WEFT_LAUNCH_METHOD=ssh", "WEFT_LAUNCH_AGENT=false")
	kept := []string{"GOCACHE", "GOMODCACHE", "GOENV"}
	for i, value := range strings.Split(run(t, "go", append([]string{"env"}, kept...)...), "\n")[:len(kept)] {
		env = append(env, kept[i]+"="+value)
	}
	return env
}

// play runs the steps in one shell, and checks each one's status and output.
func play(t *testing.T, name string, steps []step, managed bool) {
	t.Helper()
	results, script := t.TempDir(), ""
	for i, s := range steps {
		for word, program := range peers {
			if strings.Contains(s.text, word) {
				built.Needs(t, program)
			}
		}
		script += fmt.Sprintf("{ %s\n} >%s/%d 2>&1\necho $? >%[2]s/%[3]d.status\n", s.text, results, i)
	}
	words := []string{"bash", "-o", "pipefail", "-c", script}
	if managed {
		words = []string{bin(t) + "/weft", "sim", "run", "fat-tree:648", "--", "bash", "-o", "pipefail", "-c", startManager + script}
	}
	env := environment(t)
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	shell := exec.CommandContext(ctx, words[0], words[1:]...)
	shell.Dir, shell.Env, shell.SysProcAttr = workplace(t), env, &syscall.SysProcAttr{Setpgid: true}
	shell.Cancel = func() error { return syscall.Kill(-shell.Process.Pid, syscall.SIGKILL) }
	if text, err := shell.CombinedOutput(); err != nil {
		t.Errorf("%s: %v\n%s", name, err, text)
	}
	for i, s := range steps {
		text, _ := os.ReadFile(fmt.Sprintf("%s/%d", results, i))
		status, _ := os.ReadFile(fmt.Sprintf("%s/%d.status", results, i)) // a step that never ended has none
		if err := s.judge(string(text), strings.TrimSpace(string(status))); err != nil {
			t.Errorf("%s:%d: %s\n%v, in:\n%s", name, s.line, s.text, err, text)
		} else {
			t.Logf("%s:%d: %.100s\n%.1500s", name, s.line, s.text, text)
		}
	}
}

func (s step) judge(output, status string) error {
	want := "0"
	if found := wantStatus.FindStringSubmatch(s.text); found != nil {
		want = found[1]
	}
	if status != want {
		return fmt.Errorf("the status is %q, not %s", status, want)
	}
	lines := strings.Split(output, "\n")
	for _, shown := range s.output {
		pattern := regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(shown), `\.\.\.`, ".*") + "$")
		at := slices.IndexFunc(lines, pattern.MatchString)
		if at < 0 {
			return fmt.Errorf("no line, or none in its turn, is %q", shown)
		}
		lines = lines[at+1:]
	}
	return nil
}

func TestCommandsRun(t *testing.T) {
	for _, p := range pages() {
		var steps []step
		managed := false
		for _, b := range p.blocks {
			steps = append(steps, b.steps()...)
			managed = managed || strings.Contains(b.text(), managerMark)
		}
		if len(steps) > 0 {
			t.Run(p.name, func(t *testing.T) {
				t.Parallel()
				play(t, p.name, steps, managed)
			})
		}
	}
}

// A block of Go that starts a job and leaves nothing out is a program, even without its package and imports.
func TestGoProgramsRun(t *testing.T) {
	start := regexp.MustCompile(`^(mpi|shmem)\.Main\(`)
	for _, p := range pages() {
		for _, b := range p.blocks {
			source := b.text()
			if found := start.FindStringSubmatch(source); found != nil && !strings.Contains(source, "\t...\n") {
				source = fmt.Sprintf("package main\nimport \"fmt\"\nimport %q\nfunc main() {\n%s}\n", module+found[1], source)
			}
			if strings.HasPrefix(source, "package main\n") {
				t.Run(p.name+":"+strconv.Itoa(b.line), func(t *testing.T) {
					t.Parallel()
					play(t, p.name, []step{{line: b.line, text: "cat >main.go <<'EOF'\n" + source + "EOF"}, {line: b.line, text: "weft run -n 4 main.go"}}, false)
				})
			}
		}
	}
}
