package sm_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"testing"
	"time"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/manager/sm"
	"github.com/weft/weft/internal/ib/plan/mcast"
	"github.com/weft/weft/internal/ib/plan/qos"
)

func TestHoursOfChurnLeaveMemoryFlat(t *testing.T) {
	r := newRig(t, tree, 1)
	r.options.SweepInterval, r.options.MKey, r.options.Key, r.options.Priority = 10*time.Second, 70, secret, 1
	r.policy.QoS, r.groups = &qos.Settings{Enabled: true}, map[uint16]mcast.Group{}
	h := &havoc{rig: r, rng: rand.New(rand.NewPCG(1, 2))}
	master := r.start(r.origin, nil)
	hour := func() (live uint64) {
		for i := range 450 {
			host := r.hosts()[2+h.rng.IntN(30)]
			switch node := r.Fabric().Ports[host].Node; i % 9 {
			case 0, 1:
				h.pull(r.at(fmt.Sprint("S", h.rng.IntN(8)), uint8(5+h.rng.IntN(4))))
			case 2:
				h.putBack(2)
			case 3:
				r.Reboot(node)
			case 4:
				r.Reboot(h.anySwitch())
			case 5:
				r.Rename(node, fmt.Sprint("host at ", r.Now()))
				r.Trap(host, mad.TrapLinkIntegrity)
			case 6:
				h.regroup()
			case 7:
				r.step(master, sm.Event{Command: sm.Command(1 + i%2)})
			case 8:
				if r.options.Priority = uint8(i % 4); len(r.running) == 1 {
					r.start(r.at("H1", 1), nil)
				} else {
					r.kill(r.running[1])
				}
			}
			r.run(8 * time.Second)
			r.manager, master.log, master.warnings, master.notices, master.restarted = master, nil, nil, nil, nil
		}
		r.run(6 * time.Minute)
		r.ledBy(master)
		r.checkGroups()
		var memory runtime.MemStats
		runtime.GC()
		runtime.GC()
		runtime.ReadMemStats(&memory)
		runtime.KeepAlive(r)
		return memory.HeapAlloc
	}
	first, second := hour(), hour()
	if t.Logf("%d bytes after one hour, %d after two", first, second); second > first+32<<10 {
		t.Error("the heap grows")
	}
}
