package sm_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/internal/ib/judge/sim"
	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/manager/subnet"
	"github.com/weft/weft/internal/ib/topo"
)

const bothWays = mad.EnforceIn | mad.EnforceOut

func (r *rig) wantKeys(p topo.PortID, want ...uint16) {
	r.t.Helper()
	got := r.keys(p)
	if want = append(want, make([]uint16, len(got)-len(want))...); !slices.Equal(got, want) {
		r.fatalf("%s has the keys %#x, want %#x", r.Fabric().PortName(p), got, want)
	}
}

func (r *rig) wantEnforcement(p topo.PortID, want uint32) {
	r.t.Helper()
	if got := r.info(p).Get(mad.PortEnforcement); got != want {
		r.fatalf("%s has enforcement %d, want %d", r.Fabric().PortName(p), got, want)
	}
}

func TestKeysKeepTheirIndicesAndAreEnforced(t *testing.T) {
	r := newRig(t, tree, 1)
	host := r.at("H5", 1)
	guid := r.Fabric().Ports[host].GUID
	r.setPartitions(fmt.Sprintf("a=0x1: %#x=full; b=0x2: %#x; c=0x3: ALL_CAS=full;", guid, guid))
	// A host must never be active with keys that are not its own.
	r.AfterSet = func(*sim.Device, mad.Attr) {
		if r.info(host).State() == mad.Active && r.keys(host)[0] != 0x7fff {
			r.fatalf("H5 is active with the keys %#x", r.keys(host))
		}
	}
	r.start(r.origin, nil)
	r.settle()
	r.wantKeys(host, 0x7fff, 0x8001, 0x0002, 0x8003)
	r.wantKeys(r.peer(host), 0x7fff, 0x8001, 0x0002, 0x8003)
	r.wantKeys(r.at("H6", 1), 0x7fff, 0x8003)
	r.wantKeys(r.origin, 0xffff, 0x8003)
	r.wantKeys(r.at("S1", 0), 0x7fff)
	r.wantEnforcement(r.peer(host), bothWays)
	r.wantEnforcement(r.at("S1", 5), 0)

	r.Reboot(r.node("H5"))
	r.settle()
	r.wantKeys(host, 0x7fff, 0x8001, 0x0002, 0x8003)

	r.setPartitions(fmt.Sprintf("d=0x4: %#x; c=0x3: ALL_CAS=full; b=0x2: %#x=full;", guid, guid))
	r.settle()
	r.wantKeys(host, 0x7fff, 0, 0x8002, 0x8003, 0x0004)
	r.restart()
	r.settle()
	r.wantKeys(host, 0x7fff, 0, 0x8002, 0x8003, 0x0004)
}

func TestAHostPortThatBecomesATrunkStopsEnforcing(t *testing.T) {
	r := up(t, tree)
	a, b := r.at("S1", 1), r.at("S2", 1)
	r.wantEnforcement(a, bothWays)
	r.Plug(a, b, edr)
	r.settle()
	r.wantEnforcement(a, 0)
	r.wantEnforcement(b, 0)
}

func TestMoreKeysThanATableHolds(t *testing.T) {
	r := newRig(t, tree, 1)
	var text strings.Builder
	for key := 1; key <= 10; key++ {
		fmt.Fprintf(&text, "p%d=%d: ALL;", key, key)
	}
	r.setPartitions(text.String())
	r.start(r.origin, nil)
	r.settle()
	r.wantKeys(r.at("S1", 0), 0x7fff, 1, 2, 3, 4, 5, 6, 7)
	r.warned(`"S1"[0]`, "only 8 P_Keys")
}

// OpenSM once copied such a block from a null pointer.
func TestAKeyBlockThatIsNeverReceived(t *testing.T) {
	for block := range uint32(2) {
		r := newRig(t, tree, 1)
		host := r.at("H5", 1)
		r.keys(host)[40] = 0x8bad // from an earlier life, and not to survive
		r.device("H5").Lie = func(p *mad.Packet, honest func()) bool {
			if p.Attr() == mad.AttrPKeyTable && p.Method() == mad.Get && p.Modifier() == block {
				return false
			}
			honest()
			return true
		}
		r.setPartitions("a=0x1: ALL=full;")
		r.start(r.origin, nil)
		r.settle()
		r.wantKeys(host, 0x7fff, 0x8001)
		r.warned(`"H5"[1]`, "never received")
	}
}

func TestAHostWhoseKeysCannotBeSetStaysOut(t *testing.T) {
	for _, lie := range []sim.Lie{sim.Mute(mad.AttrPKeyTable), sim.Echo(mad.AttrPKeyTable)} {
		r := newRig(t, tree, 1)
		r.device("H5").Lie = lie
		r.setPartitions("a=0x1: ALL=full;")
		r.start(r.origin, nil)
		if r.settle(r.at("H5", 1)); r.device("H5").Port(1).State() == mad.Active {
			r.fatalf("H5 is active with the keys %#x", r.keys(r.at("H5", 1)))
		}
		r.warned(`"H5"[1]`, "left out", "P_KeyTable")

		// Without partitions there is nothing to keep it out of.
		r = newRig(t, tree, 1)
		r.device("H5").Lie = lie
		r.start(r.origin, nil)
		r.settle()
	}
}

// An operator once had to patch such a switch's GUID into OpenSM's source.
func TestASwitchThatOnlyClaimsToEnforce(t *testing.T) {
	dropsTheSetting := func(echo bool) sim.Lie {
		return func(p *mad.Packet, honest func()) bool {
			info := (*mad.PortInfo)(p.Data())
			asked := info.Get(mad.PortEnforcement)
			if p.Attr() == mad.AttrPortInfo {
				info.Set(mad.PortEnforcement, 0)
			}
			if honest(); p.Attr() == mad.AttrPortInfo && echo {
				info.Set(mad.PortEnforcement, asked)
			}
			return true
		}
	}
	externalTables := func(lie sim.Lie) sim.Lie {
		return func(p *mad.Packet, honest func()) bool {
			if p.Attr() == mad.AttrPKeyTable && p.Modifier()>>16 != 0 {
				return lie(p, honest)
			}
			honest()
			return true
		}
	}
	refuses := func(p *mad.Packet, _ func()) bool {
		p.Respond(mad.StatusInvalidField)
		return true
	}
	refusesTheSetting := func(p *mad.Packet, honest func()) bool {
		if p.Attr() == mad.AttrPortInfo && (*mad.PortInfo)(p.Data()).Get(mad.PortEnforcement) != 0 {
			return refuses(p, honest)
		}
		honest()
		return true
	}
	for name, lie := range map[string]sim.Lie{
		"drops the setting":   dropsTheSetting(false),
		"echoes the setting":  dropsTheSetting(true),
		"refuses the setting": refusesTheSetting,
		"echoes the tables":   externalTables(sim.Echo(mad.AttrPKeyTable)),
		"ignores the tables":  externalTables(sim.Mute(mad.AttrPKeyTable)),
		"refuses the tables":  externalTables(refuses),
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, tree, 1)
			r.device("S1").Lie = lie
			r.setPartitions("a=0x1: ALL=full;")
			r.start(r.origin, nil)
			r.settle()
			r.warned(`"S1"`, "claims to enforce partitions")
			r.wantEnforcement(r.at("S1", 1), 0)
			r.wantEnforcement(r.at("S2", 1), bothWays)
			r.wantKeys(r.at("H5", 1), 0x7fff, 0x8001)
		})
	}
}

func TestQuirksTurnOffEnforcement(t *testing.T) {
	r := up(t, tree)
	r.device("S1").Info.Vendor = 0x66a
	r.device("S2").Info.Vendor, r.device("S2").Info.Device = 0x2c9, 0xbd36
	r.device("S3").Info.Vendor, r.device("S3").Info.Device = 0x2c9, 0xc738
	var err error
	r.policy.Quirks, err = subnet.ParseQuirks("quirks", fmt.Sprintf(`
		vendor=0x66a no_partition_enforcement
		vendor=0x2c9 device=0xbd36 no_partition_enforcement
		guid=%#x no_partition_enforcement`, r.device("S4").Info.GUID))
	if err != nil {
		t.Fatal(err)
	}
	r.restart()
	r.settle()
	for name, want := range map[string]uint32{"S1": 0, "S2": 0, "S3": bothWays, "S4": 0} {
		r.wantEnforcement(r.at(name, 1), want)
	}
}
