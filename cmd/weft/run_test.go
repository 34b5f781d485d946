package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

// install builds weft with its links, and the scriptable rank, and returns their directory.
func install(t *testing.T) string {
	t.Helper()
	bin := filepath.Join(t.TempDir(), "bin")
	if out, err := exec.Command("go", "build", "-buildvcs=false", "-o", bin+"/", ".", "./testdata/rank").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for link := range links {
		if err := os.Symlink("weft", filepath.Join(bin, link)); err != nil {
			t.Fatal(err)
		}
	}
	return bin
}

func TestJobs(t *testing.T) {
	bin := install(t)
	t.Run("scripts", func(t *testing.T) { runScripts(t, bin) })
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	t.Run("a failure ends the job within a second", testFailureIsQuick)
	t.Run("no rank outlives the launcher", testLauncherKilled)
	t.Run("signals", testSignals)
	t.Run("suspend and resume", testSuspend)
	t.Run("terminal", testTerminal)
	t.Run("whole lines", testWholeLines)
	t.Run("binary output", testBinaryOutput)
	t.Run("prompt", testPrompt)
	t.Run("endless lines", testEndlessLines)
	t.Run("stalled reader", testStalledReader)
	t.Run("binding", testBinding)
	t.Run("any characters reach other hosts", testAnyCharacters)
	t.Run("signals across hosts", testSignalsAcrossHosts)
	t.Run("stalled reader across hosts", testStalledReaderAcrossHosts)
	t.Run("ranks of two releases", testRanksOfTwoReleases)
}

func runScripts(t *testing.T, bin string) {
	cache, err := exec.Command("go", "env", "GOCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	other := buildAs(t, "v0.0.1", ".")
	testscript.Run(t, testscript.Params{
		Dir:      "testdata/run",
		Deadline: time.Now().Add(5 * time.Minute),
		Setup: func(env *testscript.Env) error {
			env.Setenv("BIN", bin)
			env.Setenv("OTHER_RELEASE", other)
			env.Setenv("REMOTE_SHELL", remoteShell)
			env.Setenv("PATH", bin+":"+env.Getenv("PATH"))
			env.Setenv("HOME", env.WorkDir)
			env.Setenv("GOCACHE", string(cache[:len(cache)-1]))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// status N COMMAND... is exec, for a command that must exit with N.
			"status": func(ts *testscript.TestScript, _ bool, args []string) {
				if got := statusOf(ts.Exec(args[1], args[2:]...)); got != args[0] {
					ts.Fatalf("exit status %s, want %s", got, args[0])
				}
			},
		},
	})
}

func statusOf(err error) string {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return strconv.Itoa(exit.ExitCode())
	}
	if err != nil {
		return fmt.Sprint(err)
	}
	return "0"
}
