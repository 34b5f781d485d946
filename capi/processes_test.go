package capi

import (
	"os"
	"strings"
	"testing"
)

func TestProcesses(t *testing.T) {
	names := t.TempDir()
	t.Setenv("WEFT_NAME_DIRECTORY", names)
	runCases(t, "processes.c", 1, 3)
	program := compile(t, "processes.c")
	execute(t, nil, installed(t, "bin/mpirun"), "-H", "localhost:6", "-n", "2", program, "spawn_what_fits").passes(t, 2)

	t.Run("with no launcher", func(t *testing.T) {
		// The library finds the launcher beside itself.
		for _, name := range strings.Fields(execute(t, nil, program).stdout) {
			execute(t, []string{"PATH=/usr/bin:/bin"}, program, name).passes(t, 1)
		}
		execute(t, nil, program, "join_a_stranger", "now").passes(t, 2)
		if o := execute(t, nil, program, "spawn_a_child_to", "outlast"); o.status != 0 || o.stdout != "the child is done\nok\n" {
			t.Error(o)
		}
		execute(t, nil, program, "spawn_a_child_to", "abort").fails(t, 9, "rank 0 of spawned job 2 (processes) aborted the job with code 9")
		execute(t, nil, program, "spawn_a_child_to", "mourn").fails(t, -1, "the process that spawned (processes) ended without finalizing")
	})
	t.Run("parents and children end together", func(t *testing.T) {
		launch(t, nil, 2, program, "spawn_a_child_to", "abort").fails(t, 9, "rank 0 of spawned job 2 (processes) aborted")
		launch(t, nil, 1, program, "spawn_a_child_to", "mourn").fails(t, 137, "rank 0 (processes) was killed")
	})
	t.Run("jobs that were started apart", func(t *testing.T) {
		mpirun := installed(t, "bin/mpirun")
		for script, ranks := range map[string]int{
			`$1 -n 2 $0 serve ocean & $1 -n 3 $0 call ocean && wait $!`: 5,
			`$0 serve ocean & $1 -n 2 $0 call ocean && wait $!`:         3,
			`$1 -n 2 $0 serve ocean & $0 call ocean && wait $!`:         3,
		} {
			execute(t, nil, "sh", "-c", script, program, mpirun).passes(t, ranks)
		}
	})
	if left, err := os.ReadDir(names); err != nil || len(left) > 0 {
		t.Errorf("names are left: %v, %v", left, err)
	}
}
