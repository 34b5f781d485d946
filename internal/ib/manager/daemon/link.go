package daemon

import (
	"fmt"
	"time"

	"github.com/weft/weft/internal/ib/judge/sim"
	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/topo"
	"github.com/weft/weft/internal/ib/umad"
)

// link is the manager's port and its clock, real or simulated.
type link interface {
	Send(*mad.Datagram)
	Receive(d *mad.Datagram, wait time.Duration) (received, lost bool, err error)
	Now() time.Duration
	Background(work func())
	Close()
}

func (d *daemon) openLink() (link, error) {
	if d.Sim == "" {
		port, err := umad.Open(d.settings.GUID, d.settings.Manager.Timeout)
		return &realLink{Port: port, opened: time.Now()}, err
	}
	faults, seed, err := sim.ParseFaults(d.SimFaults)
	if err != nil {
		return nil, fmt.Errorf("--sim-faults: %w", err)
	}
	topology, err := topo.Load(d.Sim)
	if err != nil {
		return nil, err
	}
	l := &simLink{net: sim.New(topology.Fabric, seed), port: topology.Origin}
	if guid := d.settings.GUID; guid != 0 {
		l.port = topo.NoPort
		for p := range topology.Fabric.EndPorts() {
			if topology.Fabric.Ports[p].GUID == guid {
				l.port = p
			}
		}
		if l.port == topo.NoPort {
			return nil, fmt.Errorf("no port of %s has GUID %#016x", d.Sim, guid)
		}
	}
	l.net.Faults, l.resting = faults, func() bool { return !d.Once && d.manager.Idle() }
	l.net.AddLiars(topology.Fabric.Ports[l.port].Node)
	l.net.Attach(l.port, true)
	return l, nil
}

type realLink struct {
	*umad.Port
	opened time.Time
}

func (l *realLink) Now() time.Duration     { return time.Since(l.opened) }
func (l *realLink) Background(work func()) { go work() }

// simLink runs in virtual time, except that it really waits between sweeps.
type simLink struct {
	net     *sim.Network
	port    topo.PortID
	resting func() bool
}

func (l *simLink) Send(d *mad.Datagram) { l.net.Send(l.port, d) }

func (l *simLink) Receive(d *mad.Datagram, wait time.Duration) (received, lost bool, err error) {
	if l.net.Quiet() && l.resting() {
		time.Sleep(wait)
	}
	return l.net.Receive(d, l.net.Now()+wait) != topo.NoPort, false, nil
}

func (l *simLink) Now() time.Duration { return l.net.Now() }

// Background takes no virtual time, which keeps a run a function of its seed.
func (l *simLink) Background(work func()) { work() }

func (l *simLink) Close() {}
