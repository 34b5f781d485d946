package sim

import (
	"math"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/topo"
)

func add(counter *uint64, amount uint64) { *counter += min(amount, math.MaxUint64-*counter) }

// Count adds to one of a port's counters.
func (n *Network) Count(p topo.PortID, c mad.Counter, amount uint64) {
	more := n.ports[p].more()
	add(&more.narrow[c], amount)
	add(&more.wide[c], amount)
}

// counted returns the counters that the device has in an attribute.
func (d *Device) counted(attr mad.Attr) mad.CounterSet {
	switch {
	case attr == mad.AttrPortCountersExt && d.Perf&(mad.PerfExtended|mad.PerfExtendedBasic) == 0,
		attr != mad.AttrPortCountersExt && attr != mad.AttrPortCounters:
		return 0
	case attr == mad.AttrPortCountersExt && d.Perf&mad.PerfExtendedAll == 0:
		return mad.TrafficCounters
	case d.Perf&mad.PerfXmitWait == 0:
		return mad.AllCounters &^ (1 << mad.XmitWait)
	}
	return mad.AllCounters
}

func (d *Device) answerPerf(in topo.PortID, p *mad.Packet) {
	data, attr := p.Perf(), p.Attr()
	first, last := int(data.Port()), int(data.Port())
	if first == mad.AllPorts && d.Perf&mad.PerfAllPorts != 0 {
		first, last = 1, len(d.ports())-1
	} else if first == 0 && !d.isSwitch() {
		first, last = int(d.net.fabric.Ports[in].Num), int(d.net.fabric.Ports[in].Num)
	}
	switch counted := d.counted(attr); {
	case attr == mad.AttrClassPortInfo:
		data.PutCaps(d.Perf)
	case counted == 0:
		p.Respond(mad.StatusUnsupported)
		return
	case last >= len(d.ports()):
		p.Respond(mad.StatusInvalidField)
		return
	default:
		var sum mad.Counters
		for num := first; num <= last; num++ {
			values := &d.ports()[num].more().narrow
			if attr == mad.AttrPortCountersExt {
				values = &d.ports()[num].more().wide
			}
			for c := range mad.NumCounters {
				if !counted.Has(c) || p.Method() == mad.Set && data.Selected(attr).Has(c) {
					values[c] = 0
				}
				add(&sum[c], values[c])
			}
		}
		data.PutCounters(attr, &sum)
	}
	p.Respond(mad.StatusOK)
}
