package face

import (
	"os"
	"strconv"
	"strings"

	machine "github.com/weft/weft/internal/job/place"
	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/info"
)

const (
	resourceKey  = "mpi_hw_resource_type"
	sharedMemory = "mpi_shared_memory"
	// resourceScheme starts the names of resources, as in the standard's examples.
	resourceScheme = "hwloc://"
)

// resource is a kind of part of a host.
type resource struct {
	name string
	unit machine.Unit
}

// resources lists them from large to small.
var resources = []resource{
	{"Machine", machine.Node}, {"Package", machine.Socket}, {"NUMANode", machine.NUMA},
	{"L3Cache", machine.L3Cache}, {"L2Cache", machine.L2Cache}, {"Core", machine.Core}, {"PU", machine.Thread},
}

// color tells apart the host's resources of this kind. It is MPI_UNDEFINED unless the
// calling thread is confined to one.
func (r resource) color() int {
	root := os.DirFS("/")
	cpus, err := machine.Allowed()
	if err != nil {
		return MPI_UNDEFINED
	}
	if number, within := machine.NewMachine(root, machine.NewMachine(root, nil).Online()).Within(r.unit, cpus); within {
		return number
	}
	return MPI_UNDEFINED
}

func hardwareInfo() handle {
	i := new(info.Info)
	for _, r := range resources {
		setFacts(i, resourceScheme+r.name, strconv.FormatBool(r.color() != MPI_UNDEFINED))
	}
	return infos.add(i)
}

func commSplitType(m *communicator, kind, key int, hints *info.Info) (handle, error) {
	h, err := m.begets(splitByType(m.Comm, kind, key, hints))
	return withHints(h, hints), err
}

// splitByType starts with the same collective whatever the kind, since ranks that
// give MPI_UNDEFINED do not know the others'.
func splitByType(c *comm.Comm, kind, key int, hints *info.Info) (*comm.Comm, error) {
	name, _ := hints.Get(resourceKey)
	set, bySet := hints.Get("mpi_pset_name")
	switch {
	case kind == MPI_UNDEFINED:
	case kind == MPI_COMM_TYPE_SHARED:
		return c.SplitShared(true, key)
	case kind == MPI_COMM_TYPE_HW_UNGUIDED:
		return splitUnguided(c, key, hints)
	case kind != MPI_COMM_TYPE_HW_GUIDED && kind != MPI_COMM_TYPE_RESOURCE_GUIDED:
		return nil, errs.New(errs.Arg, "split_type %d is none of the MPI_COMM_TYPE_ values", kind)
	case kind == MPI_COMM_TYPE_RESOURCE_GUIDED && bySet:
		return c.SplitBySet(set, key)
	case name == sharedMemory:
		return c.SplitShared(true, key)
	}
	for _, r := range resources {
		if kind != MPI_UNDEFINED && strings.EqualFold(strings.TrimPrefix(name, resourceScheme), r.name) {
			host, err := c.SplitShared(true, key)
			if host == nil {
				return nil, err
			}
			defer discard(host)
			return host.Split(r.color(), 0)
		}
	}
	return c.SplitShared(false, key)
}

// splitUnguided splits by the largest resource that not all ranks share, and names
// it in the hints.
func splitUnguided(c *comm.Comm, key int, hints *info.Info) (*comm.Comm, error) {
	host, err := c.SplitShared(c.RemoteGroup() == nil, key)
	if host == nil {
		return nil, err
	}
	defer discard(host)
	for _, r := range resources {
		part, err := host.Split(r.color(), 0)
		if part == nil {
			return nil, err
		}
		if part.Size() < c.Size() {
			if hints != nil {
				setFacts(hints, resourceKey, resourceScheme+r.name)
			}
			return part, nil
		}
		discard(part)
	}
	return nil, nil
}

// discard frees a communicator that was just made, which cannot fail.
func discard(c *comm.Comm) { _ = c.Free() }
