package sa_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/internal/ib/judge/sim"
	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/manager/sa"
	"github.com/weft/weft/internal/ib/manager/sm"
	"github.com/weft/weft/internal/ib/manager/subnet"
	"github.com/weft/weft/internal/ib/plan/partition"
	"github.com/weft/weft/internal/ib/topo"
)

// rig is a simulated fabric with a manager on H0 and its server. Hosts hand
// their requests straight to the server.
type rig struct {
	*sim.Network
	t        testing.TB
	options  sm.Options
	policy   *sm.Policy
	manager  *sm.Manager
	server   *sa.Server
	snapshot *subnet.Snapshot

	toManager               []sm.Event
	managerWake, serverWake time.Duration
	sent                    []mad.Message // by the server, and not yet taken
	log                     []string
	tid                     uint32
}

func newRig(t testing.TB, spec string) *rig {
	t.Helper()
	topology, err := topo.Generate(spec)
	if strings.Contains(spec, "\n") {
		topology, err = topo.Read("fabric", strings.NewReader(spec))
	}
	if err != nil {
		t.Fatal(err)
	}
	return &rig{
		Network: sim.New(topology.Fabric, 1), t: t, server: sa.New(sa.Options{Key: sa.PublicKey, CheckJoins: true, CheckIPGroups: true}),
		policy: &sm.Policy{Partitions: partition.OpenPolicy()},
		options: sm.Options{
			SweepOnTrap: true, Timeout: 200 * time.Millisecond, Retries: 3, PollInterval: time.Second, PollRetries: 2,
			PacketLife: 18, Enforcement: mad.EnforceIn | mad.EnforceOut,
			Ports: subnet.PortSettings{Prefix: mad.DefaultPrefix, SubnetTimeout: 18, MaxVLs: 5, HOQLife: 18, LeafHOQLife: 16},
		},
	}
}

func (r *rig) start() *rig {
	r.manager = sm.New(r.options, r.policy, nil)
	r.Attach(r.host(0).port, true)
	r.run(time.Second)
	if r.snapshot == nil {
		r.t.Fatalf("the fabric is not up: %v", r.log)
	}
	return r
}

// partitions parses a file in which H1, H2 and so on stand for hosts' GUIDs.
func (r *rig) partitions(text string) *partition.Policy {
	for n := 9; n > 0; n-- {
		if name := fmt.Sprint("H", n); strings.Contains(text, name) {
			text = strings.ReplaceAll(text, name, fmt.Sprintf("%#x", r.host(n).guid))
		}
	}
	policy, err := partition.Parse("partitions.conf", text)
	if err != nil {
		r.t.Fatal(err)
	}
	return policy
}

// tenants has two partitions, in the second of which H5 and H6 are limited members.
const tenants = `
Default=0x7fff: ALL, SELF=full;
red=0x11, ipoib: H1=full, H2=full, H3=full;
blue=0x22, ipoib, mtu=5: H3=full, H4=full, H5, H6;`

func tenantRig(t testing.TB) *rig {
	r := newRig(t, "fat-tree:16,radix=8")
	r.policy.Partitions = r.partitions(tenants)
	return r.start()
}

func (r *rig) repartition(text string) {
	policy := *r.policy
	policy.Partitions = r.partitions(text)
	r.toManager = append(r.toManager, sm.Event{Policy: &policy})
	r.run(time.Second)
}

func (r *rig) stepServer(event sa.Event) {
	actions := r.server.Step(event, r.Now())
	r.serverWake = actions.Wake
	for _, m := range actions.Send {
		r.sent = append(r.sent, mad.Message{Address: m.Address, Data: slices.Clone(m.Data)})
	}
	for _, note := range actions.Notes {
		r.log = append(r.log, note.Text)
	}
	if actions.Groups != nil {
		r.toManager = append(r.toManager, sm.Event{Groups: actions.Groups})
	}
	if actions.Aliases != nil {
		r.toManager = append(r.toManager, sm.Event{Aliases: actions.Aliases})
	}
}

func (r *rig) stepManager(event sm.Event) {
	actions := r.manager.Step(event, r.Now())
	if r.managerWake = actions.Wake; actions.Job != nil {
		r.toManager = append(r.toManager, sm.Event{Outcome: actions.Job.Run()})
	}
	for _, note := range actions.Notes {
		r.log = append(r.log, note.Text)
	}
	for i := range actions.Send {
		r.Send(r.host(0).port, &actions.Send[i])
	}
	if actions.Publish != nil {
		r.snapshot = actions.Publish
	}
	if actions.Publish != nil || len(actions.Restarted)+len(actions.Notices) > 0 {
		r.stepServer(sa.Event{Subnet: actions.Publish, Restarted: actions.Restarted, Notices: actions.Notices})
	}
}

// run lets virtual time pass.
func (r *rig) run(span time.Duration) {
	var packet mad.Datagram
	for end := r.Now() + span; r.Now() < end || len(r.toManager) > 0; {
		switch {
		case len(r.toManager) > 0:
			event := r.toManager[0]
			r.toManager = r.toManager[1:]
			r.stepManager(event)
		case r.serverWake <= r.Now():
			r.stepServer(sa.Event{})
		case r.managerWake <= r.Now():
			r.stepManager(sm.Event{})
		case r.Receive(&packet, min(end, r.managerWake, r.serverWake)) == r.host(0).port:
			r.stepManager(sm.Event{Packet: &packet})
		}
	}
}

func (r *rig) logged(text string) int {
	return strings.Count(strings.Join(r.log, "\n"), text)
}

// host is a client.
type host struct {
	*rig
	port topo.PortID // in the simulator's fabric
	guid uint64
	key  uint64
}

func (r *rig) host(n int) host {
	f := r.Fabric()
	port := f.Port(topo.NodeID(f.Switches+n), 1)
	return host{r, port, f.Ports[port].GUID, 0}
}

func (r *rig) hosts() int { return len(r.Fabric().Nodes) - r.Fabric().Switches }

func (h host) trusted() host { h.key = sa.PublicKey; return h }
func (h host) gid() mad.GID  { return mad.NewGID(mad.DefaultPrefix, h.guid) }
func (h host) lid() uint16   { info := h.PortInfo(h.port); return info.LID() }

// with is the components of a request. A value is a number, a GID or a string.
type with map[mad.Component]any

func (w with) and(more with) with {
	all := with{}
	for _, part := range []with{w, more} {
		for c, value := range part {
			all[c] = value
		}
	}
	return all
}

func number(value any) (n uint64) {
	if _, err := fmt.Sscan(fmt.Sprint(value), &n); err != nil {
		panic(err)
	}
	return n
}

func (h host) request(method mad.Method, l *mad.Layout, components with) mad.Message {
	var p mad.Packet
	h.tid++
	p.InitAdmin(method, l.Attr, 0, h.tid)
	p.SetSAKey(h.key)
	for c, value := range components {
		switch p.SetMask(p.Mask() | c.Mask); value := value.(type) {
		case mad.GID:
			p.Record().SetGID(c, value)
		case string:
			copy(p.Record().Bytes(c), value)
		default:
			p.Record().Set(c, number(value))
		}
	}
	return mad.Message{Address: mad.Address{LID: h.lid(), QP: 1}, Data: p[:]}
}

// silence is the status of a request that gets no answer.
const silence mad.Status = 0xFFFF

// exchange sends a request, and returns its response if one comes within five seconds.
func (r *rig) exchange(request mad.Message) *mad.Message {
	header := request.Header()
	r.stepServer(sa.Event{Messages: []mad.Message{request}})
	for range 500 {
		for i, m := range r.sent {
			if p := m.Header(); p.Method().IsResponse() && p.TID() == header.TID() {
				r.sent = slices.Delete(r.sent, i, i+1)
				return &m
			}
		}
		r.run(10 * time.Millisecond)
	}
	return nil
}

func (h host) ask(method mad.Method, l *mad.Layout, components with) (mad.Status, []mad.Record) {
	response := h.exchange(h.request(method, l, components))
	if response == nil {
		return silence, nil
	}
	header, records := response.Header(), response.Records(l)
	if method != mad.GetTable {
		records = records[:min(len(records), 1)]
	}
	return header.Status(), records
}

func (h host) table(l *mad.Layout, components with) []mad.Record {
	h.t.Helper()
	status, records := h.ask(mad.GetTable, l, components)
	if status != mad.StatusOK {
		h.t.Fatalf("the table of attribute %#x for %v: status %#x", uint16(l.Attr), components, status)
	}
	return records
}

// must requires success, and returns the record.
func (h host) must(method mad.Method, l *mad.Layout, components with) *mad.Record {
	h.t.Helper()
	status, records := h.ask(method, l, components)
	if status != mad.StatusOK {
		h.t.Fatalf("method %#x of attribute %#x: status %#x; the log ends %q", method, uint16(l.Attr), status, h.log[len(h.log)-1])
	}
	return &records[0]
}

func (h host) gets(want mad.Status, method mad.Method, l *mad.Layout, components with) {
	h.t.Helper()
	if status, _ := h.ask(method, l, components); status != want {
		h.t.Errorf("method %#x of attribute %#x: status %#x, not %#x", method, uint16(l.Attr), status, want)
	}
}

// expect compares components of a record.
func expect(t testing.TB, r *mad.Record, components with) {
	t.Helper()
	for c, want := range components {
		if gid, is := want.(mad.GID); is && r.GID(c) != gid {
			t.Errorf("component %#x is %v, not %v", c.Mask, r.GID(c), gid)
		} else if !is && r.Get(c) != number(want) {
			t.Errorf("component %#x is %#x, not %#x", c.Mask, r.Get(c), number(want))
		}
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: %v, not %v", what, got, want)
	}
}

// ipGroup returns the MGID of an IPv4 group, which for 0xFFFFFFFF is broadcast.
func ipGroup(key uint16, address uint32) mad.GID {
	return mad.NewGID(0xFF12401B<<32|uint64(key|partition.FullBit)<<16, uint64(address))
}

func broadcast(key uint16) mad.GID { return ipGroup(key, 0xFFFFFFFF) }

func (h host) membership(mgid mad.GID, state int) with {
	return with{mad.MemberMGID: mgid, mad.MemberGID: h.gid(), mad.MemberState: state}
}

// founding adds what it takes to make a group.
func founding(key uint16) with {
	return with{mad.MemberPKey: key | partition.FullBit, mad.MemberQKey: 0x0B1B, mad.MemberSL: 0, mad.MemberFlowLabel: 0, mad.MemberTClass: 0}
}

// join joins a group, or makes it, and returns its LID.
func (h host) join(key uint16, mgid mad.GID) uint16 {
	h.t.Helper()
	return uint16(h.must(mad.Set, mad.MemberRecord, h.membership(mgid, mad.JoinFull).and(founding(key))).Get(mad.MemberMLID))
}

// reaches sends a multicast packet through the simulated switches, and requires
// that exactly the given hosts get it, each once.
func (h host) reaches(mlid uint16, hosts ...int) {
	h.t.Helper()
	var want []topo.PortID
	for _, n := range hosts {
		want = append(want, h.host(n).port)
	}
	got, err := h.Flood(h.port, mlid)
	slices.Sort(got)
	if slices.Sort(want); err != nil || !slices.Equal(got, want) {
		h.t.Fatalf("LID %#x from port %d reaches the ports %v, not %v; error %v", mlid, h.port, got, want, err)
	}
}

const soon = 200 * time.Millisecond
