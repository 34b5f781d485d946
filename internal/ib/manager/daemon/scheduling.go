package daemon

import (
	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/sys"
)

// scheduleInBatches keeps the process's threads from preempting others when they
// wake. A response would otherwise stop whoever is sending or delivering the next,
// at two context switches a packet. Their share of the processors stays the same,
// and so does a policy that the operator chose. It only saves time, so it cannot fail.
func scheduleInBatches() {
	// A thread inherits the policy, but may have been born during the last pass.
	for changed := true; changed; {
		changed = false
		threads, _ := sys.ThreadIDs()
		for _, id := range threads {
			if attr, err := unix.SchedGetAttr(id, 0); err == nil && attr.Policy == unix.SCHED_NORMAL {
				batch := unix.SchedAttr{Policy: unix.SCHED_BATCH, Flags: attr.Flags, Nice: attr.Nice}
				changed = unix.SchedSetAttr(id, &batch, 0) == nil || changed
			}
		}
	}
}
