// Package layout checks that the tree keeps the shape that docs/architecture.md gives it.
package layout

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/weft/weft/"

// Each half lists its packages from the top down. A package may import only what
// comes after it in its half, and the packages in its own folder.
var (
	programs = []string{"cmd", "examples", "bench", "test"}
	shared   = []string{"internal/page", "internal/traffic", "internal/lines", "internal/param", "internal/sys"}

	messaging = slices.Concat([]string{"capi", "shmem", "mpi/mpitest", "mpi"},
		in("internal/job/", "command doctor compiler launch crash witness profile symbols link tree hosts output place"),
		in("internal/msg/", "pgas tool file rma comm jobtest"),
		in("internal/job/", "inspect pmi"),
		in("internal/msg/", "checker accord coll engine transport match reduce section datatype exact softfloat topology group info attr errs trail"),
		shared)

	fabric = slices.Concat(
		in("internal/ib/manager/", "daemon settings"),
		in("internal/ib/tools/", "source"),
		in("internal/ib/manager/", "api perf sa sm subnet"),
		in("internal/ib/tools/", "report survey"),
		in("internal/ib/plan/", "route mcast qos partition"),
		in("internal/ib/judge/", "sim verify"),
		in("internal/ib/", "names topo umad conf mad"),
		shared)
)

func in(folder, names string) (paths []string) {
	for name := range strings.FieldsSeq(names) {
		paths = append(paths, folder+name)
	}
	return paths
}

// place returns the index of the first entry that is pkg or a folder above it, or -1.
func place(order []string, pkg string) int {
	return slices.IndexFunc(order, func(entry string) bool { return pkg == entry || strings.HasPrefix(pkg, entry+"/") })
}

func list(t *testing.T, args ...string) []string {
	t.Helper()
	command := exec.Command("go", append([]string{"list"}, args...)...)
	command.Dir = "../.."
	out, err := command.Output()
	if err != nil {
		t.Fatalf("go list %v: %v", args, err)
	}
	return strings.Split(strings.TrimSpace(string(out)), "\n")
}

func TestImportsPointDown(t *testing.T) {
	for _, line := range list(t, "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...") {
		fields := strings.Fields(line)
		pkg := strings.TrimPrefix(fields[0], module)
		if place(programs, pkg) >= 0 {
			continue
		}
		half := messaging
		if place(half, pkg) < 0 {
			half = fabric
		}
		if place(half, pkg) < 0 {
			t.Errorf("%s has no place in the order", pkg)
			continue
		}
		for _, path := range fields[1:] {
			if imported, ours := strings.CutPrefix(path, module); ours && place(half, imported) < place(half, pkg) {
				t.Errorf("%s may not import %s", pkg, imported)
			}
		}
	}
}

func TestJudgesDoNotImportPlanners(t *testing.T) {
	for _, path := range list(t, "-deps", "./internal/ib/judge/...") {
		if place([]string{"internal/ib/plan", "internal/ib/manager"}, strings.TrimPrefix(path, module)) >= 0 {
			t.Errorf("the simulator or the verifier depends on %s", path)
		}
	}
}

func TestRanksStayLight(t *testing.T) {
	allowed := []string{module[:len(module)-1], "golang.org/x/sys", "golang.org/x/sync", "github.com/agnivade/levenshtein", "github.com/ebitengine/purego"}
	for _, path := range list(t, "-deps", "-f", "{{if not .Standard}}{{.ImportPath}}{{end}}", "./mpi") {
		if place(allowed, path) < 0 || strings.Contains(path, "internal/job/launch") {
			t.Errorf("importing mpi pulls in %s", path)
		}
	}
}
