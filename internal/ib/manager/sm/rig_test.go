package sm_test

import (
	"cmp"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/internal/ib/judge/sim"
	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/manager/sm"
	"github.com/weft/weft/internal/ib/manager/subnet"
	"github.com/weft/weft/internal/ib/plan/mcast"
	"github.com/weft/weft/internal/ib/plan/partition"
	"github.com/weft/weft/internal/ib/topo"
)

// rig joins managers to a simulated fabric.
type rig struct {
	*sim.Network
	t        *testing.T
	origin   topo.PortID
	options  sm.Options
	policy   *sm.Policy
	planTime time.Duration
	groups   map[uint16]mcast.Group // which each new master is given, unless nil
	running  []*manager
	*manager // the one started last
}

type manager struct {
	*sm.Manager
	port      topo.PortID
	wake, due time.Duration
	outcome   *subnet.Outcome
	book      subnet.LIDBook
	keyBook   subnet.KeyBook
	snapshot  *subnet.Snapshot
	hasGroups bool
	steps     int
	notices   []mad.Notice
	restarted []uint64
	log       []string
	warnings  []string
	onSend    func(*mad.Datagram)
	onReceive func(*mad.Datagram)
	onPlan    func(*subnet.Outcome)
}

// newRig takes a generator's specification, or the text of an ibnetdiscover file.
func newRig(t *testing.T, fabric string, seed uint64) *rig {
	t.Helper()
	topology, err := topo.Generate(fabric)
	if strings.Contains(fabric, "\n") {
		topology, err = topo.Read("fabric", strings.NewReader(fabric))
	}
	if err != nil {
		t.Fatal(err)
	}
	return &rig{
		Network: sim.New(topology.Fabric, seed), t: t, origin: topology.Origin, planTime: time.Millisecond,
		policy: &sm.Policy{Partitions: partition.OpenPolicy()},
		options: sm.Options{
			SweepOnTrap: true, Timeout: 200 * time.Millisecond, Retries: 3, Window: 64, Stripe: 4,
			Key: sm.PublicKey, Watch: 250 * time.Millisecond, TrapLimit: 50, Reregister: true, MKeyLookup: true,
			PollInterval: time.Second, PollRetries: 2, PacketLife: 18, Enforcement: mad.EnforceIn | mad.EnforceOut,
			Ports: subnet.PortSettings{Prefix: 0xfe80 << 48, SubnetTimeout: 18, MaxVLs: 5, HOQLife: 18, LeafHOQLife: 16},
		},
	}
}

// up returns a rig whose fabric has been brought up.
func up(t *testing.T, fabric string) *rig {
	t.Helper()
	r := newRig(t, fabric, 1)
	r.start(r.origin, nil)
	r.settle()
	return r
}

func (r *rig) start(port topo.PortID, book subnet.LIDBook) *manager {
	r.manager = &manager{Manager: sm.New(r.options, r.policy, book), port: port, book: book, wake: r.Now(), due: sm.Never}
	r.running = append(r.running, r.manager)
	r.Attach(port, true)
	return r.manager
}

func (r *rig) kill(m *manager) {
	r.running = slices.DeleteFunc(r.running, func(other *manager) bool { return other == m })
	r.Attach(m.port, false)
}

func (r *rig) restart() {
	r.kill(r.manager)
	r.start(r.port, r.book)
}

func (r *rig) step(m *manager, event sm.Event) {
	if event.Packet != nil && m.onReceive != nil {
		m.onReceive(event.Packet)
	}
	actions := m.Step(event, r.Now())
	m.wake = actions.Wake
	if m.steps++; len(r.Fabric().Nodes) < 50 || m.steps%256 == 0 {
		if node := m.WronglyQuiet(); node != "" {
			r.fatalf("%s has work, and is passed over", node)
		}
	}
	if actions.Job != nil {
		if m.outcome != nil {
			r.fatalf("two jobs at once")
		}
		m.outcome, m.due = actions.Job.Run(), r.Now()+r.planTime
		if err := cmp.Or(m.outcome.Err, m.outcome.Abandoned); err != nil {
			r.fatalf("%v", err)
		}
		if m.onPlan != nil {
			m.onPlan(m.outcome)
		}
	}
	for _, note := range actions.Notes {
		if m.log = append(m.log, fmt.Sprintf("%v %s", r.Now(), note.Text)); len(m.log) > 20_000 || strings.Contains(note.Text, "hold still") {
			r.fatalf("the manager goes round in circles")
		}
		if note.Level >= slog.LevelWarn {
			m.warnings = append(m.warnings, note.Text)
		}
	}
	for i := range actions.Send {
		if m.onSend != nil {
			m.onSend(&actions.Send[i])
		}
		r.Send(m.port, &actions.Send[i])
	}
	if actions.LIDs != nil {
		m.book = actions.LIDs
	}
	if actions.Publish != nil {
		m.snapshot = actions.Publish
	}
	if actions.MKeys != nil {
		m.keyBook = actions.MKeys
	}
	m.notices, m.restarted = append(m.notices, actions.Notices...), append(m.restarted, actions.Restarted...)
	if m.hasGroups = m.hasGroups && m.State() == mad.SMMaster; actions.Publish != nil && r.groups != nil && !m.hasGroups {
		all := []mcast.Group{}
		for _, mlid := range slices.Sorted(maps.Keys(r.groups)) {
			all = append(all, r.groups[mlid])
		}
		m.hasGroups = true
		r.step(m, sm.Event{Groups: all})
	}
}

// run lets virtual time pass.
func (r *rig) run(span time.Duration) {
	var packet mad.Datagram
	for end, steps := r.Now()+span, 0; r.Now() < end; steps++ {
		if steps > 5_000_000 {
			r.fatalf("the manager never rests")
		}
		next := end
		for _, m := range r.running {
			next = min(next, m.wake, m.due)
		}
		to := r.Receive(&packet, next)
		for _, m := range r.running {
			switch {
			case m.port == to:
				r.step(m, sm.Event{Packet: &packet})
			case m.due <= r.Now():
				outcome := m.outcome
				m.outcome, m.due = nil, sm.Never
				r.step(m, sm.Event{Outcome: outcome})
			case m.wake <= r.Now():
				r.step(m, sm.Event{})
			}
		}
	}
}

// finishSweep runs until the manager is idle.
func (r *rig) finishSweep() {
	r.t.Helper()
	deadline := r.Now() + 5*time.Minute
	for r.run(50 * time.Millisecond); !r.Idle(); r.run(50 * time.Millisecond) {
		if r.Now() > deadline {
			r.fatalf("the sweep does not end")
		}
	}
}

// settle requires the sweep to end with all but the excused links up and routed.
func (r *rig) settle(excused ...topo.PortID) {
	r.t.Helper()
	r.finishSweep()
	var lanes *topo.Lanes
	if r.snapshot != nil {
		lanes = r.snapshot.Plan.Lanes
	}
	if err := r.AuditLanes(r.port, lanes, excused...); err != nil {
		r.fatalf("%v", err)
	}
}

func (r *rig) fatalf(format string, args ...any) {
	r.t.Helper()
	r.t.Fatalf("at %v: %s\nlog:\n%s", r.Now(), fmt.Sprintf(format, args...), strings.Join(r.log[max(0, len(r.log)-40):], "\n"))
}

// warned requires one warning that holds all the parts.
func (r *rig) warned(parts ...string) {
	r.t.Helper()
	for _, warning := range r.warnings {
		if !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(warning, part) }) {
			return
		}
	}
	r.fatalf("no warning has %q", parts)
}

func (r *rig) node(name string) topo.NodeID {
	r.t.Helper()
	id := slices.IndexFunc(r.Fabric().Nodes, func(n topo.Node) bool { return n.Desc == name })
	if id < 0 {
		r.t.Fatalf("no node %q", name)
	}
	return topo.NodeID(id)
}

func (r *rig) device(name string) *sim.Device { return r.Device(r.node(name)) }

func (r *rig) at(name string, num uint8) topo.PortID { return r.Fabric().Port(r.node(name), num) }

func (r *rig) peer(p topo.PortID) topo.PortID { return r.Fabric().Ports[p].Peer }

// links returns the ports of a node that have a cable.
func (r *rig) links(node topo.NodeID) (ports []topo.PortID) {
	for _, p := range r.Fabric().PortsOf(node) {
		if p.Peer != topo.NoPort {
			ports = append(ports, r.peer(p.Peer))
		}
	}
	return ports
}

func (r *rig) info(p topo.PortID) *mad.PortInfo {
	port := r.Fabric().Ports[p]
	return r.Device(port.Node).Port(port.Num)
}

func (r *rig) keys(p topo.PortID) []uint16 {
	port := r.Fabric().Ports[p]
	return r.Device(port.Node).Keys(port.Num)
}

func (r *rig) lids() map[topo.PortID]uint16 {
	lids := map[topo.PortID]uint16{}
	for p := range r.Fabric().EndPorts() {
		lids[p] = r.info(p).LID()
	}
	return lids
}

// amend changes the policy as the API does.
func (r *rig) amend(edit func(*sm.Policy)) {
	r.policy = new(*r.policy)
	if edit(r.policy); r.manager != nil {
		r.step(r.manager, sm.Event{Policy: r.policy, Light: true})
	}
}

func (r *rig) guid(p topo.PortID) uint64 { return r.Fabric().Ports[p].GUID }

func (r *rig) hosts() []topo.PortID {
	return slices.DeleteFunc(slices.Collect(r.Fabric().EndPorts()), func(p topo.PortID) bool { return r.Fabric().Ports[p].Num == 0 })
}

func (r *rig) setPartitions(text string) {
	r.t.Helper()
	partitions, err := partition.Parse("partitions.conf", text)
	if err != nil {
		r.t.Fatal(err)
	}
	policy := *r.policy
	policy.Partitions = partitions
	if r.policy = &policy; r.manager != nil {
		r.step(r.manager, sm.Event{Policy: r.policy})
	}
}

var edr = topo.Rate{Width: 4, Speed: topo.EDR}
