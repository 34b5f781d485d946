package capi

import (
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/capi/guard"
	"github.com/weft/weft/capi/table"
	"github.com/weft/weft/capi/trampoline"
)

func TestHotCodeNeedsNoRuntime(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("only amd64 has a trampoline")
	}
	core, err := guard.Open(installed(t, "lib/libweft.so"))
	if err != nil {
		t.Fatal(err)
	}
	var twins []string
	for _, chapter := range table.Chapters() {
		for _, f := range chapter.Functions {
			if f.Is(table.Hot) {
				for _, name := range slices.Compact([]string{f.Twin(false), f.Twin(f.Is(table.Large))}) {
					twins = append(twins, "github.com/weft/weft/capi/face."+name)
				}
			}
		}
	}
	for _, name := range []string{"tryAccount", "tryRetype", "meteredPut", "meteredGet", "meteredAccumulate", "meteredFetchAndOp", "meteredCompareAndSwap"} {
		twins = append(twins, "github.com/weft/weft/capi/face."+name)
	}
	for _, name := range []string{"meteredPut", "meteredGet", "meteredFetch", "meteredUpdate"} {
		twins = append(twins, "github.com/weft/weft/capi/shmem/face."+name)
	}
	verdict := core.Check(twins...)
	for _, fault := range verdict.Faults {
		t.Error(fault)
	}
	t.Logf("%d twins reach %d functions, and use %d bytes of stack in %s", len(twins), verdict.Reached, verdict.Stack, strings.Join(verdict.Deepest, " > "))
	const trampolineFrame = 64
	if trampolineFrame+verdict.Stack >= trampoline.Reserve {
		t.Errorf("that is more than the trampoline's reserve of %d", trampoline.Reserve)
	}

	for field, want := range map[[2]string]int64{{"runtime.g", "stack"}: 0, {"runtime.stack", "hi"}: 8, {"runtime.g", "stackguard0"}: 16} {
		if got, err := core.FieldOffset(field[0], field[1]); err != nil || got != want {
			t.Errorf("the trampoline takes %s to be at %d, but it is at %d (%v)", field, want, got, err)
		}
	}
}
