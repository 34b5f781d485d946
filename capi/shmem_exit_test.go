package capi

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/weft/weft/test/built"
)

func holds(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); string(got) != want {
		t.Errorf("%s holds %q (%v), want %q", path, got, err, want)
	}
}

func TestShmemGlobalExit(t *testing.T) {
	program := compileShmem(t, "exit")
	for _, c := range []struct {
		name, setting string
		pes, status   int
		last          string // what the last PE's file holds
	}{
		{"plain", "", 4, 0, "written handled"},
		{"plain", overTCP, 4, 0, "written handled"},
		{"plain", "", 1, 0, "written handled"},
		{"plain", "", 2, 7, "written handled"},
		{"all", "", 3, 0, "written"},
		{"all", overTCP, 3, 7, "written"},
		{"reading", "", 2, 0, "written handled"},
		{"handler-waits", "", 2, 0, "written handled"},
		{"from-handler", "", 2, 7, "written"},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			folder := t.TempDir()
			o := oshrun(t, c.setting, c.pes, program, c.name, fmt.Sprint(c.status), folder)
			if c.status == 0 {
				o.passes(t, 0)
			} else {
				o.fails(t, c.status, "shmem_global_exit")
			}
			for pe := range c.pes - 1 {
				holds(t, fmt.Sprint(folder, "/", pe), "written")
			}
			holds(t, fmt.Sprint(folder, "/", c.pes-1), c.last)
		})
	}
	execute(t, nil, program, "plain", "0", t.TempDir()).passes(t, 0)
}

func TestShmemFromCxx(t *testing.T) {
	built.Needs(t, "c++")
	program, saved := filepath.Join(t.TempDir(), "generic"), filepath.Join(t.TempDir(), "saved")
	if _, err := built.Tool(installed(t, "bin/oshcxx"), "-std=c++11", "-pedantic", "-Wall", "-Wextra", "-Werror", "-o", program, "testdata/shmem/generic.cc"); err != nil {
		t.Fatal(err)
	}
	oshrun(t, "", 3, program).passes(t, 3)
	oshrun(t, "", 3, program, saved).passes(t, 1)
	holds(t, saved, "saved")
}
