package perf_test

import (
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/weft/weft/internal/ib/judge/sim"
	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/manager/perf"
	"github.com/weft/weft/internal/ib/manager/sm"
	"github.com/weft/weft/internal/ib/manager/subnet"
	"github.com/weft/weft/internal/ib/names"
	"github.com/weft/weft/internal/ib/plan/partition"
	"github.com/weft/weft/internal/ib/topo"
)

// rig is a monitor on a simulated fabric.
type rig struct {
	*sim.Network
	origin        topo.PortID
	snapshot      *subnet.Snapshot
	monitor       *perf.Monitor
	raised, ended []perf.Alarm
	sets          int
}

func newRig(seed uint64) *rig {
	topology, _ := topo.Generate("torus:3,hosts=2")
	r := &rig{Network: sim.New(topology.Fabric, seed), origin: topology.Origin, monitor: perf.New(perf.Options{Window: 4}, perf.DefaultThresholds)}
	r.bringUp()
	return r
}

func (r *rig) bringUp() {
	options := sm.Options{Timeout: time.Second, Ports: subnet.PortSettings{Prefix: mad.DefaultPrefix, MaxVLs: 5}}
	manager := sm.New(options, &sm.Policy{Partitions: partition.OpenPolicy()}, nil)
	var outcome *subnet.Outcome
	for event := (sm.Event{}); ; {
		actions := manager.Step(event, r.Now())
		for i := range actions.Send {
			r.Send(r.origin, &actions.Send[i])
		}
		if r.snapshot = actions.Publish; r.snapshot != nil {
			return
		} else if actions.Job != nil {
			outcome = actions.Job.Run()
		}
		if event, outcome = (sm.Event{Outcome: outcome}), nil; event.Outcome == nil {
			if d := new(mad.Datagram); r.Receive(d, actions.Wake) != topo.NoPort {
				event.Packet = d
			}
		}
	}
}

// pass lets time go by, and then reads all counters.
func (r *rig) pass(after time.Duration) *perf.Report {
	var d mad.Datagram
	for until := r.Now() + after; r.Receive(&d, until) != topo.NoPort; {
		r.monitor.Step(perf.Event{Packet: &d}, r.snapshot, r.Now())
	}
	for event := (perf.Event{Read: true}); ; {
		actions := r.monitor.Step(event, r.snapshot, r.Now())
		for i := range actions.Send {
			if r.Send(r.origin, &actions.Send[i]); actions.Send[i].Method() == mad.Set {
				r.sets++
			}
		}
		if actions.Publish != nil {
			r.raised, r.ended = append(r.raised, actions.Raised...), append(r.ended, actions.Ended...)
			return actions.Publish
		}
		if event = (perf.Event{}); r.Receive(&d, actions.Wake) != topo.NoPort {
			event.Packet = &d
		}
	}
}

func port(f *topo.Fabric, name string) topo.PortID {
	place, err := names.Find(f, name)
	if err != nil {
		panic(err)
	}
	return place.Port
}

var generations = []mad.PerfCaps{0, mad.PerfExtendedBasic | mad.PerfXmitWait, mad.PerfExtended | mad.PerfXmitWait | mad.PerfExtendedAll}

func TestTotalsOutlastNarrowCountersAndFaultyPackets(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := newRig(rapid.Uint64().Draw(t, "seed"))
		at := port(r.Fabric(), "S1/3")
		caps := rapid.SampledFrom(generations).Draw(t, "caps")
		r.Device(r.Fabric().Ports[at].Node).Perf = caps
		r.Faults = sim.Faults{Reorder: 0.5, Duplicate: 0.3, Foreign: 0.3}
		c := mad.Counter(rapid.IntRange(0, int(mad.VL15Dropped)).Draw(t, "counter"))
		var want uint64
		var earlier []*perf.Report
		var totals []uint64
		for range 12 {
			rise := rapid.Uint64Range(0, c.Max()/4).Draw(t, "rise")
			r.Count(at, c, rise)
			want += rise
			earlier, totals = append(earlier, r.pass(time.Minute)), append(totals, want)
		}
		for i, report := range earlier {
			if got := report.Ports[at].Total(c); got != totals[i] || len(report.Unread) > 0 {
				t.Fatalf("pass %d: %d, want %d; unread: %v", i, got, totals[i], report.Unread)
			}
		}
		if r.sets > 0 && (caps&mad.PerfExtendedAll != 0 || want <= c.Max()/2) {
			t.Fatal("counters were cleared without need")
		}
	})
}

func TestAnAlarmNamesTheCableOnceAndEndsAnHourLater(t *testing.T) {
	r := newRig(1)
	at := port(r.Fabric(), "S1/3")
	r.Count(at, mad.SymbolErrors, 5000) // of unknown age
	for range 180 {
		r.pass(time.Minute)
		r.Count(at, mad.SymbolErrors, 1)
	}
	if len(r.raised) > 0 {
		t.Fatalf("old errors, or half the limit, raise %+v", r.raised)
	}
	minutes := 0
	for ; len(r.raised) == 0 && minutes < 100; minutes++ {
		r.Count(at, mad.SymbolErrors, 6)
		r.pass(time.Minute)
	}
	if minutes < 28 || minutes > 31 {
		t.Fatalf("three times the limit raises an alarm after %d minutes", minutes)
	}
	r.Count(at, mad.SymbolErrors, 500)
	r.pass(time.Minute)
	r.Unplug(at)
	r.bringUp()
	report := r.pass(50 * time.Minute)
	text := report.Alarms[0].Text(names.Map{0x0002000000000001: "leaf \"1\""})
	if want := `bad cable between "leaf \"1\""[3] (0x0002000000000001) and "S0"[3] (0x0002000000000000): SymbolErrorCounter`; len(r.raised) != 1 || !strings.HasPrefix(text, want) {
		t.Errorf("%d alarms, such as: %s", len(r.raised), text)
	}
	if report = r.pass(11 * time.Minute); len(report.Alarms) != 0 || len(r.ended) != 1 {
		t.Errorf("an hour later: %+v", report.Alarms)
	}
}

func TestACounterThatRunsToItsEndIsAnAlarmWhateverTheLimit(t *testing.T) {
	r := newRig(1)
	at := port(r.Fabric(), "S1/3")
	r.Device(r.Fabric().Ports[at].Node).Perf = 0
	limits, _ := perf.ParseThresholds("limits", "LocalLinkIntegrityErrors=1000")
	r.monitor.Step(perf.Event{Thresholds: &limits}, r.snapshot, r.Now())
	r.pass(0)
	r.Count(at, mad.LinkIntegrityErrors, 1_000_000)
	r.Count(at, mad.XmitDiscards, 101)
	if alarms := r.pass(time.Minute).Alarms; len(alarms) != 2 || alarms[0].BlamesCable() || !alarms[1].BlamesCable() {
		t.Errorf("%+v", alarms)
	}
}

func TestARebootLosesNoTotalAndRaisesNoAlarm(t *testing.T) {
	r := newRig(1)
	at := port(r.Fabric(), "H3/1")
	r.Count(at, mad.SymbolErrors, 1000)
	r.pass(0)
	r.Reboot(r.Fabric().Ports[at].Node)
	r.bringUp()
	r.Count(at, mad.SymbolErrors, 3)
	if report := r.pass(time.Minute); report.Ports[at].Total(mad.SymbolErrors) != 1003 || len(report.Alarms) > 0 {
		t.Errorf("%d errors, and %+v", report.Ports[at].Total(mad.SymbolErrors), report.Alarms)
	}
}

func TestASilentSwitchHoldsUpNoOther(t *testing.T) {
	r := newRig(1)
	silent := port(r.Fabric(), "S1/0")
	r.Device(r.Fabric().Ports[silent].Node).PerfLie = sim.Mute(0)
	report := r.pass(0)
	if len(report.Unread) != 1 || report.Unread[0] != silent || report.Ended-report.Began > 4*perf.Timeout ||
		report.Ports[port(r.Fabric(), "H5/1")].Has != mad.AllCounters {
		t.Errorf("unread after %v: %v", report.Ended-report.Began, report.Unread)
	}
	if actions := r.monitor.Step(perf.Event{Read: true}, nil, r.Now()); len(actions.Send) > 0 {
		t.Error("a standby reads counters")
	}
}

func TestThresholdFiles(t *testing.T) {
	want := perf.DefaultThresholds
	want[mad.SymbolErrors], want[mad.XmitWait], want[mad.LinkDowned] = 0, 1000, perf.Unlimited
	if got, err := perf.ParseThresholds("f", "# limits\r\nsymbolerrorcounter = 0\r\n\r\n\tPortXmitWait='1000' # ticks\nLinkDownedCounter=OFF"); err != nil || got != want {
		t.Errorf("%v, %v", got, err)
	}
	for text, cause := range map[string]string{"\nSymbols=1": `f:2: "Symbols" is not one of SymbolErrorCounter`, "VL15Dropped 3": "of the form", "VL15Dropped=1,000": "or off"} {
		if _, err := perf.ParseThresholds("f", text); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q: %v", text, err)
		}
	}
}

// Whatever a device answers, and whatever the limits, a pass ends and totals never fall.
func FuzzDevice(f *testing.F) {
	f.Add("PortXmitData=0", []byte{0xff, 0, 0xff}, []byte{1, 0})
	f.Fuzz(func(t *testing.T, file string, first, second []byte) {
		r := newRig(1)
		if limits, err := perf.ParseThresholds("f", file); err == nil {
			r.monitor.Step(perf.Event{Thresholds: &limits}, r.snapshot, r.Now())
		}
		at := port(r.Fabric(), "S1/3")
		var last mad.Counters
		for _, noise := range [][]byte{first, second, first} {
			r.Device(r.Fabric().Ports[at].Node).PerfLie = func(p *mad.Packet, honest func()) bool {
				honest()
				copy(p.Perf()[2:], noise)
				return true
			}
			report := r.pass(time.Minute)
			for c := range mad.NumCounters {
				if total := report.Ports[at].Total(c); total < last[c] {
					t.Errorf("%v fell from %d to %d", c, last[c], total)
				} else {
					last[c] = total
				}
			}
		}
	})
}
