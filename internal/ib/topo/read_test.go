package topo_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/weft/weft/internal/ib/topo"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func read(text string) (*topo.Topology, error) { return topo.Read("net", strings.NewReader(text)) }

func site() string { return string(must(os.ReadFile("testdata/site.net"))) }

// describe lists what has an address, and the links between switches.
func describe(t *topo.Topology) (lines []string) {
	f := t.Fabric
	for id, port := range f.Ports {
		p := topo.PortID(id)
		lid, lmc := t.LIDs.Of(p)
		switch {
		case port.Num == 0 && f.IsSwitch(port.Node):
			lines = append(lines, fmt.Sprintf("%s %x lid %d", f.PortName(p), port.GUID, lid))
		case port.Peer == topo.NoPort:
		case !f.IsSwitch(port.Node):
			lines = append(lines, fmt.Sprintf("%s %x lid %d/%d %v %s", f.PortName(p), port.GUID, lid, lmc, port.Rate, f.PortName(port.Peer)))
		case f.IsSwitch(f.PeerNode(p)) && p < port.Peer:
			lines = append(lines, fmt.Sprint(f.PortName(p), " ", port.Rate, " ", f.PortName(port.Peer)))
		}
	}
	return append(lines, "origin "+f.PortName(t.Origin))
}

func written(t *topo.Topology) string {
	var text strings.Builder
	must(0, t.Write(&text))
	return text.String()
}

func TestReadHoweverItWasSaved(t *testing.T) {
	want := []string{
		`"edge"[0] 2c90300000010 lid 2`,
		`"edge"[3] 2xHDR "the \"big\" one # 1"[2]`,
		`"the \"big\" one # 1"[0] 2c90300001002 lid 1`,
		`"node lid 9 lmc 0 1xSDR"[1] 2c90300002001 lid 4/1 4xNDR "the \"big\" one # 1"[1]`,
		`"node lid 9 lmc 0 1xSDR"[2] 2c90300002005 lid 6/1 4xXDR "edge"[1]`,
		`"gateway"[1] 2c90300003001 lid 8/0 4xFDR10 "the \"big\" one # 1"[3]`,
		`origin "node lid 9 lmc 0 1xSDR"[1]`,
	}
	for name, text := range map[string]string{
		"as it is":      site(),
		"on Windows":    "\ufeff" + strings.ReplaceAll(site(), "\n", "\r\n"),
		"with bare CRs": strings.ReplaceAll(site(), "\n", "\r"),
		"in UTF-16":     must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(site())),
		"from a screen": "[root@head ~]# ibnetdiscover -g\n" + strings.NewReplacer("\t", "    ", "\n", " \n  ").Replace(site()),
		"in other case": strings.NewReplacer("Switch\t", "SWITCH\t", "Ca\t", "ca\t", "guid=0x", "GUID = 0X", "xNDR", "Xndr").Replace(site()),
		"by Write":      written(must(read(site()))),
	} {
		top, err := read(text)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if diff := cmp.Diff(want, describe(top)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
		if node := top.Fabric.Nodes[3]; node.Kind != topo.Router || node.Vendor != 0x2c9 || node.Device != 0x5a5a || node.SystemGUID != 0x2c90300003000 {
			t.Errorf("%s: the router is %+v", name, node)
		}
	}
}

func TestReadSimulatorFiles(t *testing.T) {
	top := must(read(`
Switch 8 "Switch1"
[1] "Hca1"[1] w=12
[2] "Hca2" [2] s=7 e=2
caguid=0x100100
Hca 2 "Hca1"
Hca 2 "Hca2"
do Baselid "Hca2"[2] 7`))
	want := []string{
		`"Switch1"[0] 100000 lid 0`,
		`"Hca1"[1] 100101 lid 0/0 12x??? "Switch1"[1]`,
		`"Hca2"[2] 100202 lid 0/0 4xEDR "Switch1"[2]`,
		`origin "Hca1"[1]`,
	}
	if diff := cmp.Diff(want, describe(top)); diff != "" {
		t.Error(diff)
	}
}

func TestBadFilesNameLineAndCause(t *testing.T) {
	const sw = "Switch 2 \"s\"\n"
	for text, want := range map[string]string{
		"hello":                          "net: no Switch, Ca or Rt line",
		"[1] \"s\"[1]":                   "net:1: a port comes before any node",
		sw + "[1] \"h\"[1]":              `net:2: the file never describes "h"`,
		sw + "[1] \"s":                   "net:2: expected the quoted name",
		sw + "[x] \"s\"[2]":              "net:2: expected a port number",
		sw + "[3] \"s\"[2]":              `net:2: "s" has no port 3`,
		sw + "[1] \"s\"[1]":              "net:2: no cable can join",
		sw + "[0] \"s\"[1]":              "net:2: no cable can join",
		sw + "[1](zz) \"s\"[2]":          `net:2: "zz" is not a hexadecimal number`,
		sw + sw:                          `net:2: "s" is described on line 1 already`,
		sw + "\nvendid=0x2c9":            "net:3: no node follows",
		sw + "Swi":                       "net:2: expected a node, a port or a setting",
		"Switch 255 \"s\"":               `net:1: "s" has 255 ports`,
		"devid=0x12345\n" + sw:           "net:1: \"0x12345\" is not a hexadecimal number of at most 16 bits",
		sw + strings.Repeat("#", 70_000): "net:2: the line is longer",
		sw + "[1] \"h\"[1]\nCa 1 \"h\"\n[1] \"s\"[2]":    `net:4: "h"[1] is cabled to both "s"[1] and "s"[2]`,
		"caguid=0x1\nCa 1 \"a\"\ncaguid=0x1\nCa 1 \"b\"": `net:4: "b" has the GUID 0x0000000000000001, and so has "a"`,
	} {
		if _, err := read(text); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%.40q gave %v, want %s", text, err, want)
		}
	}
}

func TestNoPartOfAFileReadsAsASmallerFabric(t *testing.T) {
	links := func(top *topo.Topology) (count int) {
		for _, port := range top.Fabric.Ports {
			if port.Peer != topo.NoPort {
				count++
			}
		}
		return count
	}
	for _, text := range []string{site(), written(must(read(site()))), written(must(topo.Generate("fat-tree:4,radix=4")))} {
		whole := must(read(text))
		for end := range len(text) {
			if part, err := read(text[:end]); err == nil && (len(part.Fabric.Nodes) != len(whole.Fabric.Nodes) || links(part) != links(whole)) {
				t.Fatalf("this reads as a fabric of %d nodes:\n%s", len(part.Fabric.Nodes), text[:end])
			}
		}
	}
	// ibnetdiscover can run on a switch that has no cables.
	must(read("# Initiated from node 0002c90300000010 port 0002c90300000010\nSwitch 8 \"S-0002c90300000010\"\n"))
}

func TestDescriptionsStayText(t *testing.T) {
	var b topo.Builder
	must(0, b.Add(topo.Node{GUID: 1, Kind: topo.Switch, NumPorts: 1, Desc: "x\"\nCa 1 \"y\x1b"}))
	f := b.Freeze()
	back := must(read(written(&topo.Topology{Fabric: f, LIDs: topo.NewLIDs(f)}))).Fabric
	if len(back.Nodes) != 1 || strings.ContainsAny(f.NodeName(0), "\n\x1b") {
		t.Errorf("%s became %d nodes", f.NodeName(0), len(back.Nodes))
	}
}

// Whatever is read can be written, and then reads as the same.
func FuzzRead(fuzz *testing.F) {
	fuzz.Add(site())
	fuzz.Add("Switch 8 \"s\"\n[1] \"h\"[1] w=4\nHca 2 \"h\"\n[2] \"h2\"[1]\nRt 1 \"h2\"")
	fuzz.Fuzz(func(t *testing.T, text string) {
		top, err := read(text)
		if err != nil {
			if !strings.HasPrefix(err.Error(), "net:") {
				t.Errorf("error without the file's name: %v", err)
			}
			return
		}
		again, err := read(written(top))
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(written(top), written(again)); diff != "" {
			t.Error(diff)
		}
	})
}
