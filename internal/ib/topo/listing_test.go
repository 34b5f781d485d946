package topo

import (
	"fmt"
	"strings"
	"testing"
)

const (
	listedHost   = "{ CA-SM Ports:02 SystemGUID:0000000000000023 NodeGUID:0000000000000020 PortGUID:0000000000000022 VenID:0002C9 DevID:1021 Rev:000000A1 {n1 {odd} HCA} LID:001C PN:02 }"
	listedSwitch = "{ SW Ports:41 SystemGUID:0000000000000010 NodeGUID:0000000000000010 PortGUID:0000000000000010 VenID:000002C9 DevID:D2F20000 Rev:000000A1 {} LID:0003 PN:0C }"
	listed       = listedHost + " " + listedSwitch + " PHY=4x LOG=ACT SPD=100\n" + listedSwitch + " " + listedHost + " PHY=4x LOG=ACT SPD=100\n"
)

func TestASubnetListing(t *testing.T) {
	for _, text := range []string{listed, "\ufeffA title\r\n" + strings.ReplaceAll(listed, "\n", "\r\n\r\n")} {
		got, err := Read("lst", strings.NewReader(text))
		if err != nil {
			t.Fatal(err)
		}
		f, p := got.Fabric, got.Origin
		lid, _ := got.LIDs.Of(p)
		summary := fmt.Sprintf("%s %s %v %d %x %x", f.PortName(p), f.PortName(f.Ports[p].Peer), f.Ports[p].Rate, lid, f.Ports[p].GUID, f.Nodes[0].Device)
		if want := `"n1 {odd} HCA"[2] 0x0000000000000010[12] 4xNDR 28 22 d2f2`; summary != want {
			t.Errorf("got %s, want %s", summary, want)
		}
	}
	for text, want := range map[string]string{
		listed[:len(listed)/2]:                             "lst:1: no line lists the links of",
		listed[:len(listed)-9]:                             "lst:2: no PHY, LOG and SPD",
		listed[:len(listed)-40]:                            "lst:2: expected a port such as",
		strings.Replace(listed, "PN:0C", "PN:0D", 1):       `lst:2: "n1 {odd} HCA"[2] is cabled to both`,
		strings.Replace(listed, "Ports:41", "Ports:24", 1): "lst:2: an earlier line gives",
	} {
		if _, err := Read("lst", strings.NewReader(text)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func FuzzListingAndLanes(f *testing.F) {
	fabric, _ := Generate("torus:3,hosts=1")
	lids, _ := SequentialLIDs(fabric.Fabric, 0)
	f.Add(listed)
	f.Add("Switch 0x0002000000000000, base LID 1\n0x0002 : 3\n")
	f.Add("Switch 0x0002000000000000,\n1 2 : 0 1 2 3 4 5 6 7 0 1 2 3 4 5 6 7\n")
	f.Fuzz(func(_ *testing.T, text string) {
		_, _ = Read("lst", strings.NewReader(text))
		_ = NewLanes(fabric.Fabric).ReadLevels("levels", strings.NewReader(text), fabric.Fabric, lids)
		_ = NewLanes(fabric.Fabric).ReadMaps("maps", strings.NewReader(text), fabric.Fabric)
	})
}

func TestTaperedAndRailOptimisedTrees(t *testing.T) {
	for spec, want := range map[string]string{
		"fat-tree:96,radix=16,taper=3":          `12 switches, 96 adapters; "H95"[1] on "S7"[12] at 4xEDR`,
		"fat-tree:48,radix=8,taper=3,levels=3":  `20 switches, 48 adapters; "H47"[1] on "S9"[6] at 4xEDR`,
		"fat-tree:6,radix=8,rails=2,rate=2xndr": `8 switches, 12 adapters; "H5 mlx5_1"[1] on "S3"[2] at 2xNDR`,
	} {
		made, err := Generate(spec)
		if err != nil {
			t.Fatal(err)
		}
		f := made.Fabric
		last := PortID(len(f.Ports) - 1)
		got := fmt.Sprintf("%d switches, %d adapters; %s on %s at %v", f.Switches, len(f.Nodes)-f.Switches, f.PortName(last), f.PortName(f.Ports[last].Peer), f.Ports[last].Rate)
		if got != want {
			t.Errorf("%s: %s, want %s", spec, got, want)
		}
	}
}
