package guard

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestFindsPlantedFaults(t *testing.T) {
	binary := filepath.Join(t.TempDir(), "planted")
	build := exec.Command("go", "build", "-buildmode=pie", "-o", binary, "./testdata/planted")
	build.Env = append(os.Environ(), "GOARCH=amd64", "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	program, err := Open(binary)
	if err != nil {
		t.Fatal(err)
	}
	if v := program.Check("main.sound"); len(v.Faults) != 0 || v.Reached < 2 || v.Stack > 256 {
		t.Errorf("a sound function gave %+v", v)
	}
	if v := program.Check("main.deep"); len(v.Faults) != 0 || v.Stack < 8*4096 {
		t.Errorf("a deep chain gave %+v", v)
	}
	for root, want := range map[string]string{
		"allocates":     "calls runtime.newobject",
		"storesPointer": "gcWriteBarrier",
		"indexes":       "calls runtime.panicBounds",
		"divides":       "calls runtime.panicdivide",
		"usesMap":       "calls runtime.mapaccess",
		"callsClosure":  "makes an indirect call",
		"defers":        "calls runtime.deferreturn",
		"recurses":      "recurses into main.recurses",
		"missing":       "is not in the program",
	} {
		if got := strings.Join(program.Check("main."+root).Faults, "\n"); !strings.Contains(got, want) {
			t.Errorf("%s: want a fault with %q, got %q", root, want, got)
		}
	}
}
