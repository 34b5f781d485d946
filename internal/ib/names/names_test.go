package names

import (
	"maps"
	"strings"
	"testing"
	"unicode"

	"github.com/weft/weft/internal/ib/topo"
)

func TestMapsAsPeopleWriteThem(t *testing.T) {
	got, err := Parse("map", "# GUID   Node Name\r\n\r\n  0x0008F104003f125c\t\"IB1 (Rack 11 slot 1   ) sLB-24D\" # old\r\n0x2 spine two\n0x2 \"again\"\n0x3 \"a\x1b[2Jb\"")
	if want := (Map{0x0008f104003f125c: "IB1 (Rack 11 slot 1   ) sLB-24D", 2: "spine two", 3: "a [2Jb"}); err != nil || !maps.Equal(got, want) {
		t.Errorf("%v, %v", got, err)
	}
	for text, cause := range map[string]string{
		"\nleaf 0x1":              `map:2: "leaf" is not a 64-bit number`,
		"0002c90300a1b2c3 \"a\"":  "write 0x before it",
		"0x1":                     "no name follows",
		"0x1 \"\"":                "no name follows",
		"0x1 \u201cleaf 1\u201d ": "plain double quotes",
	} {
		if _, err := Parse("map", text); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func fabric(t testing.TB) *topo.Fabric {
	topology, err := topo.Generate("torus:3,hosts=2")
	if err != nil {
		t.Fatal(err)
	}
	const host, sw = 1 << 48, 2 << 48
	return Map{
		sw: "leaf 1", sw + 1: "rack/7", host: "node01 mlx5_0", host + 2: "node02 mlx5_0", host + 4: "node02 mlx5_1",
		host + 6: "S2[1]", host + 8: "0x0002000000000000", // these two pose as others
	}.Apply(topology.Fabric)
}

func TestFind(t *testing.T) {
	f := fabric(t)
	for text, want := range map[string]string{
		"leaf 1": `"leaf 1"`, `"leaf 1"[3]`: `"leaf 1"[3]`, " LEAF 1/3 ": `"leaf 1"[3]`, "rack/7": `"rack/7"`, "rack/7/2": `"rack/7"[2]`,
		"node01": `"node01 mlx5_0"`, "node02 mlx5_1": `"node02 mlx5_1"`, "0x1000000000001": `"node01 mlx5_0"[1]`,
		"S-0002000000000002[0]": `"S2"[0]`, "S2[1]": `"S2"[1]`, `"S2[1]"`: `"S2[1]"`, "0x0002000000000000": `"leaf 1"`,
		"node02": "fits 2 nodes", "node03": "no such node", "": "no such node", "0x0": "no such node",
		"S2/99": "no port 99", "S2[256]": "no port 256", "node01/0": "no port 0",
	} {
		place, err := Find(f, text)
		switch {
		case err != nil && strings.Contains(err.Error(), want):
		case err == nil && place.Port == topo.NoPort && f.NodeName(place.Node) == want:
		case err == nil && place.Port != topo.NoPort && f.PortName(place.Port) == want:
		default:
			t.Errorf("%q: %+v, %v; want %s", text, place, err, want)
		}
	}
}

func FuzzNames(f *testing.F) {
	f.Add("0x1 \"a\"\n")
	f.Add(`"leaf 1"[3]`)
	network := fabric(f)
	f.Fuzz(func(t *testing.T, text string) {
		m, _ := Parse("map", text)
		for _, name := range m {
			if name == "" || strings.ContainsFunc(name, unicode.IsControl) {
				t.Errorf("the name %q", name)
			}
		}
		if place, err := Find(network, text); err == nil && network.Ports[place.End(network)].Node != place.Node {
			t.Errorf("%+v ends on another node", place)
		}
	})
}
