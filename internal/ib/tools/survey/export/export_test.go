package export_test

import (
	"bytes"
	"encoding/csv"
	"html"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/weft/weft/internal/ib/tools/survey"
	"github.com/weft/weft/internal/ib/tools/survey/export"
	. "github.com/weft/weft/internal/ib/tools/survey/surveytest"
)

func named(descs ...string) *survey.Network {
	f := Fabric("fat-tree:8,radix=8")
	for i, desc := range descs {
		f.Nodes[f.Switches+i].Desc = desc
	}
	return Route(f)
}

func TestHostlists(t *testing.T) {
	for names, want := range map[string]string{
		"n8 n9 n10 n12": "n[8-10],n12", "n08 n09 n10 login": "n[08-10],login", "n9 n010": "n9,n010", "a1 b2": "a1,b2",
		"n99999999999 n100000000000": "n99999999999,n100000000000",
	} {
		if got := export.Hostlist(strings.Fields(names)); got != want {
			t.Errorf("%s: %s, want %s", names, got, want)
		}
	}
}

func TestSlurmGetsEachHostOnceInATree(t *testing.T) {
	f := Fabric("fat-tree:15,radix=8,rails=2,levels=3")
	f.Nodes[0].Desc = "leaf\nSwitchName=x \\"
	n := Route(f)
	var text bytes.Buffer
	if err := export.Slurm(&text, n, n.Hosts()); err != nil {
		t.Fatal(err)
	}
	got := ""
	for line := range strings.Lines(text.String()) {
		if line[0] != '#' || strings.Contains(line, `\`) {
			got += line
		}
	}
	want := `SwitchName=leaf1 Nodes=H[0-3]
SwitchName=leaf2 Nodes=H[4-7]
SwitchName=leaf3 Nodes=H[8-11]
SwitchName=leaf4 Nodes=H[12-14]
SwitchName=level1-1 Switches=leaf[1-2]
SwitchName=level1-2 Switches=leaf[3-4]
SwitchName=level2-1 Switches=level1-[1-2]
`
	if got != want {
		t.Errorf("got:\n%s", &text)
	}
}

func TestDescriptionsStayTextInASpreadsheet(t *testing.T) {
	n := named("=cmd|'/c calc'!A1", " +1", "a;@SUM(1)", "\t-2\r\n=3", `say "hi", twice`)
	var text bytes.Buffer
	if err := export.CSV(&text, n, n.AllToAll(nil)); err != nil {
		t.Fatal(err)
	}
	rows := Must(csv.NewReader(&text).ReadAll())
	for row, want := range map[int]string{1: "'=cmd|'/c calc'!A1", 2: "' +1", 3: "a;'@SUM(1)", 4: "' -2  =3", 9: `say "hi", twice`} {
		if rows[row][4] != want {
			t.Errorf("got %q, want %q", rows[row][4], want)
		}
	}
	if got := strings.Join(rows[5], " "); len(rows) != 17 || got != "S0 0x0002000000000000 5 1 S2 0x0002000000000002 1 3 4xEDR 100 4 4" {
		t.Errorf("%d rows, with %s", len(rows), got)
	}
}

func TestDescriptionsStayTextInGraphviz(t *testing.T) {
	if _, err := exec.LookPath("dot"); err != nil && os.Getenv("WEFT_REQUIRE_PEERS") != "1" {
		t.Skip(err)
	}
	descs := []string{`"]; n0 [URL="x`, `ends in \`, `\N\G\l`, "<b>&lt;</b>"}
	var text bytes.Buffer
	if err := export.Graphviz(&text, named(descs...), true); err != nil {
		t.Fatal(err)
	}
	dot := exec.Command("dot", "-Tsvg")
	dot.Stdin = &text
	picture := html.UnescapeString(string(Must(dot.Output())))
	for _, desc := range descs {
		if !strings.Contains(picture, ">"+desc+"</text>") {
			t.Errorf("no label says %s in:\n%s", desc, picture)
		}
	}
	if nodes, edges := strings.Count(picture, `class="node"`), strings.Count(picture, `class="edge"`); nodes != 14 || edges != 16 {
		t.Errorf("%d nodes and %d edges", nodes, edges)
	}
}
