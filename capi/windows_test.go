package capi

import "testing"

func TestWindows(t *testing.T) { runCases(t, "windows.c", 3) }

func TestWindowErrors(t *testing.T) { runCases(t, "window_errors.c", 2) }
