package capi

import "testing"

func TestWindows(t *testing.T) { runCases(t, "windows.c", 3) }

func TestWindowErrors(t *testing.T) { runCases(t, "window_errors.c", 2) }

func TestWindowsOverTCP(t *testing.T) {
	t.Setenv("WEFT_BTL", "self,tcp")
	runCases(t, "windows.c", 3)
	runCases(t, "window_errors.c", 2)
}
