package main

import (
	"os"
	"testing"
)

func TestGeneratedFilesAreCurrent(t *testing.T) {
	for name, want := range generate() {
		if have, err := os.ReadFile("../" + name); err != nil || string(have) != string(want) {
			t.Errorf("%s is out of date (%v); run go generate ./capi/...", name, err)
		}
	}
}
