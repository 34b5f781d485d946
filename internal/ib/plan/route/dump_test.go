package route_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/internal/ib/plan/route"
	"github.com/weft/weft/internal/ib/topo"
)

// Each format has a heading for a switch's GUID, an entry for a LID, a port and
// the GUID of the LID's owner, and a footer.
var dumpFormats = map[string][3]string{
	"opensm-lfts.dump": {
		"Unicast lids [0-25] of switch Lid 4 guid %#016x ('S guid 0x7'):\n",
		"%#04x %03d # Channel Adapter portguid %#016x: 'H0'\n", "25 lids dumped\n",
	},
	"dump_fts": {
		"Unicast lids [0x0-0x19] of switch DR path slid 0; dlid 0; 0,1,3 guid %#016x (S3):\n  Lid  Out   Destination\n       Port     Info \n0x0000 255 : (path #0 - illegal port)\n",
		"%#04x %03d : (path #2 out of 2: portguid %#016x)\n", "22 valid lids dumped \n",
	},
	"dump_fts -n": {"Unicast lids [0x0-0x19] of switch Lid 3 guid %#016x (S3):\n", "%#04[1]x %03[2]d \n", ""},
	"opensm.fdbs": {
		"dump_ucast_routes: Switch %#016x\nLID    : Port : Hops : Optimal\n0x0000 : UNREACHABLE\n",
		"%#04[1]x : %03[2]d  : 01   : yes\n", "",
	},
}

func (f fabric) dump(format string, t *topo.Tables) string {
	var text strings.Builder
	parts := dumpFormats[format]
	for sw := range topo.NodeID(f.Switches) {
		fmt.Fprintf(&text, parts[0], f.Nodes[sw].GUID)
		for lid := range f.lids.Top() + 1 {
			if owner := f.lids.Owner(lid); owner != topo.NoPort {
				fmt.Fprintf(&text, parts[1], lid, t.Get(sw, lid), f.Ports[owner].GUID)
			}
		}
		text.WriteString(parts[2])
	}
	return text.String()
}

func fromFile(text string) route.Request {
	req := engines("file")
	req.Options.File = must(route.ReadDump("lfts", strings.NewReader(text)))
	return req
}

func TestEveryDumpFormatLoads(t *testing.T) {
	f := addressed(load("random:8,hosts=2").Fabric, 1)
	tables := f.route(t, engines("dnup")).Tables
	for format := range dumpFormats {
		text := f.dump(format, tables)
		saved := "\ufeffOur tables\r\n\r\n" + strings.NewReplacer("\n", "\r\n", " ", "\t").Replace(strings.ToUpper(text))
		for _, text := range []string{text, saved} {
			plan := f.route(t, fromFile(text))
			if wantWarning(t, plan, "file", ""); f.changedBlocks(tables, plan.Tables) > 0 {
				t.Errorf("%s gave other tables", format)
			}
		}
	}
}

func TestDumpedRoutesFollowPortsToNewLIDs(t *testing.T) {
	f := load("random:8,hosts=2")
	tables := f.route(t, engines("dnup")).Tables
	renumbered := addressed(f.Fabric, 2)
	plan := renumbered.route(t, fromFile(f.dump("opensm-lfts.dump", tables)))
	wantWarning(t, plan, "file", "")
	for _, host := range f.hosts() {
		if was, now := f.path(nil, tables, 3, host, 0), renumbered.path(nil, plan.Tables, 3, host, 1); !slices.Equal(was, now) {
			t.Errorf("the route to %s was %v, and is %v", f.PortName(host), was, now)
		}
	}
}

func TestUnsafeDumpsAreMendedOrPassedOver(t *testing.T) {
	f := load("torus:5,hosts=1")
	tables := f.route(t, route.Request{}).Tables
	req := fromFile(f.dump("dump_fts", tables))
	cut := f.without(f.Port(0, 2))
	req.Last = cut.route(t, req)
	wantWarning(t, req.Last, "file", "broken routes, such as")
	if f.changedBlocks(tables, f.route(t, req).Tables) > 0 {
		t.Error("the link is back, and the file's routes are not")
	}

	clockwise := tables.Clone()
	for lid := topo.LID(6); lid <= 10; lid++ {
		for sw := range topo.NodeID(5) {
			if topo.LID(sw)+6 != lid {
				clockwise.Set(sw, lid, uint8(min(2+sw, 3)))
			}
		}
	}
	wantWarning(t, f.route(t, fromFile(f.dump("dump_fts", clockwise))), "auto", "have a credit loop through")
	wantWarning(t, f.route(t, fromFile("dump_ucast_routes: Switch 0x7\n0x1 : 1")), "auto", "no working route")
}

func TestBadDumpsNameTheLine(t *testing.T) {
	const heading = "dump_ucast_routes: Switch 0x7\n"
	for text, want := range map[string]string{
		"":                              "lfts: no line starts a table",
		"0x0001 001":                    "lfts:1: an entry comes before any switch",
		heading + "0xC000 001":          `lfts:2: "0xC000" is not a unicast LID`,
		heading + "0x0001":              `lfts:2: "" is not a port number`,
		heading + "0x0001 256":          `lfts:2: "256" is not a port number`,
		heading + "0x1 1\n0x1 2":        "lfts:3: LID 0x0001 has port 1 already",
		heading + "0x1 1 # portguid zz": `lfts:2: "zz" is not a port GUID`,
		heading + heading:               "lfts:2: a second table",
		heading + "what":                "lfts:2: expected a LID and a port",
	} {
		if _, err := route.ReadDump("lfts", strings.NewReader(text)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q gave %v, want %s", text, err, want)
		}
	}
}

func TestReadGUIDs(t *testing.T) {
	got, err := route.ReadGUIDs("roots", strings.NewReader("\ufeff# spines\r\n0x0002C90300000001 spine 1\r\n\r\n\t0X2a# two\n17\n"))
	if want := []uint64{0x0002c90300000001, 42, 17}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %x, %v; want %x", got, err, want)
	}
	for _, bad := range []string{"spine", "0002000000000001", "0x10000000000000000"} {
		if _, err := route.ReadGUIDs("roots", strings.NewReader("0x1\n"+bad)); err == nil || !strings.HasPrefix(err.Error(), "roots:2: ") {
			t.Errorf("%q gave %v", bad, err)
		}
	}
}

// Whatever a file says, it is refused by name or leads to sound tables.
func FuzzFiles(fuzz *testing.F) {
	f := load("torus:3,hosts=1")
	for format := range dumpFormats {
		fuzz.Add(f.dump(format, f.route(fuzz, route.Request{}).Tables))
	}
	fuzz.Add("0x0002000000000001 # root\n0x0001000000000001\n")
	fuzz.Fuzz(func(t *testing.T, text string) {
		req := engines("file", "updn")
		var dumpErr, rootsErr error
		req.Options.File, dumpErr = route.ReadDump("name", strings.NewReader(text))
		req.Options.Roots, rootsErr = route.ReadGUIDs("name", strings.NewReader(text))
		for _, err := range []error{dumpErr, rootsErr} {
			if err != nil && !strings.HasPrefix(err.Error(), "name:") {
				t.Errorf("error without the file's name: %v", err)
			}
		}
		f.route(t, req)
	})
}
