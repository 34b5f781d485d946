package capi

import (
	"os"
	"testing"
)

func TestFiles(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("FILES", dir)
	runCases(t, "files.c", 1, 3)
	if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
		t.Errorf("files are left behind: %v, %v", left, err)
	}
}

func TestTools(t *testing.T) { runCases(t, "tools.c", 1, 2) }
