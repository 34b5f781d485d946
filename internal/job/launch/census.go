package launch

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/job/place"
)

// census gathers what the hosts of a subtree can take.
type census struct {
	counted []capacity
	unready int // branches
	machine *place.Machine
}

// count notes that a branch has answered for its hosts. A daemon answers for all of its at once.
func (n *node) count(b *branch, hosts ...capacity) {
	if b != nil {
		b.ready = true
		n.unready--
	}
	if n.counted = append(n.counted, hosts...); len(n.counted) > 0 && (n.unready == 0 || n.head != nil) {
		n.tell(ready{n.counted})
		n.counted = nil
	}
}

// measure returns what this host can take.
func (n *node) measure() capacity {
	c := capacity{Node: n.tree.ID, Slots: 1, Cores: 1}
	var system unix.Utsname
	_ = unix.Uname(&system) // then it matches no arch that a spawn asks for
	c.Arch = unix.ByteSliceToString(system.Machine[:])
	// A host without the CPUs that were asked for says so if it is given ranks.
	if machine, err := n.usable(); err == nil {
		c.Slots, c.Cores = n.Policy.Slots(machine), place.Policy{Threads: n.Policy.Threads}.Slots(machine)
	}
	return c
}

// usable returns the part of this host that ranks may use.
func (n *node) usable() (*place.Machine, error) {
	if n.machine != nil {
		return n.machine, nil
	}
	allowed := n.allowed
	if n.CPUSet != "" {
		chosen, err := place.ParseList(n.CPUSet)
		if err != nil {
			return nil, fmt.Errorf("--cpu-set: %w", err)
		}
		if len(chosen) == 0 || len(chosen.Intersect(allowed)) < len(chosen) {
			return nil, fmt.Errorf("--cpu-set: this job may use only CPUs %v, not %.40q", allowed, n.CPUSet)
		}
		allowed = chosen
	}
	n.machine = place.NewMachine(os.DirFS("/"), allowed)
	return n.machine, nil
}
