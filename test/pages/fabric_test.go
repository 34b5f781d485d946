package pages

import (
	"bufio"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/weft/weft/internal/ib/tools/report"
	"github.com/weft/weft/internal/ib/tools/survey"
	"github.com/weft/weft/internal/ib/tools/survey/check"
	"github.com/weft/weft/internal/ib/tools/survey/surveytest"
	"github.com/weft/weft/internal/ib/topo"
)

var picture = flag.String("picture", "", "write the manual's picture to this `file`")

func openReport(t *testing.T, args ...string) tab {
	t.Helper()
	path := filepath.Join(t.TempDir(), "fabric.html")
	weft(t, append([]string{"fabric", "report", "-o", path}, args...)...)
	return open(t, path)
}

// openNetwork draws tables that no engine would make.
func openNetwork(t *testing.T, n *survey.Network) tab {
	t.Helper()
	verdict, drawing := check.Run(n, check.Options{}), report.Draw(n)
	packed := must(drawing.Pack([]report.Layer{report.LoadLayer(n, verdict.Load, "all-to-all", 0)}, verdict.Findings, ""))
	var page strings.Builder
	if err := drawing.Write(&page, packed); err != nil {
		t.Fatal(err)
	}
	return open(t, writeFile(t, "fabric.html", page.String()))
}

func writeFile(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

// fill types into a field, and takes the first suggestion.
func (b tab) fill(id, text string) {
	b.Helper()
	b.focus(id)
	b.press(text, kb.Enter)
}

// On a large fabric a reader is in the second field before the first has been drawn.
func TestTypingOutlastsARedraw(t *testing.T) {
	b := openReport(t, "fat-tree:32,radix=8")
	b.focus("to")
	b.press("H3")
	b.await(`location.hash = 'colour=Rate'`)
	b.reads("#legend", "4xEDR")
	if typed := value[string](b, `document.getElementById('to').value`); typed != "H3" {
		t.Errorf("the field holds %q", typed)
	}
}

func TestNamesakesAreToldApart(t *testing.T) {
	names := writeFile(t, "names", "0x0002000000000000 Quantum\n0x0002000000000004 Quantum\n")
	b := openReport(t, "fat-tree:8,radix=4", "--node-name-map", names)
	b.reads("#panel", "000000 Quantum[3] → 000004 Quantum[1]")
	b.fill("search", "000004 Quantum")
	b.reads("#panel", "0x0002000000000004")
}

func TestTheLargestTreeIsReadByKeyboard(t *testing.T) {
	b := openReport(t, "fat-tree:11664")
	b.reads("#facts", "1,620 switches · 11,664 adapters")
	b.reads("#panel", "No errors and no warnings")
	b.shoot("tree")
	if elements := value[int](b, `document.querySelectorAll('*').length`); elements > 500 {
		t.Errorf("the page has %d elements", elements)
	}

	b.press("/")
	b.await(`document.activeElement.id === 'search'`)
	b.press(kb.Backspace, "h1166", kb.ArrowDown, kb.Enter)
	b.reads("#panel h2", "H11660")
	b.press(kb.Tab, "H0", kb.Tab, "H11663", kb.Enter)
	b.reads("#panel h2", "H0 → H11663")
	b.reads("#panel", "6 links")
	b.shoot("tree-path")
	b.choose("The way back")
	b.reads("#panel h2", "H11663 → H0")
	b.press(kb.Escape)
	b.reads("#panel h2", "Findings")

	b.choose("Rate")
	b.press(kb.Tab)
	b.reads("#tip", "S1260 … S1277")
	b.press(kb.ArrowLeft, kb.ArrowUp)
	b.reads("#spoken", "S1242 … S1259. 18 switches, folded")
	b.press(kb.Enter, "+", kb.ArrowRight, kb.Enter)
	b.reads("#panel h2", "S1243")
	b.shoot("tree-switch")
	if ports := b.texts("#panel tbody tr"); len(ports) != 36 {
		t.Errorf("the switch lists %d links", len(ports))
	}
	b.press("f")
	b.reads("#spoken", "18 switches, folded")
}

func TestPathsAreThoseOfTheTables(t *testing.T) {
	for _, spec := range []string{"fat-tree:250,radix=10", "torus:5x4x3,remove=3", "dragonfly:6", "random:200,hosts=2"} {
		t.Run(spec, func(t *testing.T) {
			n := surveytest.Route(surveytest.Fabric(spec))
			f, adapters, random := n.Fabric, n.Adapters(), rand.New(rand.NewPCG(1, 2))
			for i := range n.Fabric.Switches {
				lid, _ := n.LIDs.Of(adapters[0])
				n.Tables.Set(topo.NodeID(i), lid, uint8(random.IntN(12)))
			}
			b := openNetwork(t, n)
			b.shoot(strings.Split(spec, ":")[0])
			for i := range 4 {
				from, to := adapters[1+random.IntN(len(adapters)-1)], adapters[min(i, 1)*random.IntN(len(adapters))]
				name := func(p topo.PortID) string { return f.Nodes[f.Ports[p].Node].Desc }
				guid := func(p topo.PortID) string { return survey.PortOf(f, p).GUID }
				b.await(fmt.Sprintf(`location.hash = 'from=%s&to=%s'`, guid(from), guid(to)))
				b.reads("#panel h2", name(from)+" → "+name(to))
				ports, arrives := n.Path(from, to)
				want := []string{name(from)}
				for _, p := range ports {
					want = append(want, name(f.Ports[p].Peer))
				}
				if got, broken := b.texts(".hops > li > a"), b.texts("#panel .broken"); arrives != (len(broken) == 0) || arrives && !slices.Equal(got, want) {
					t.Errorf("the page has %v %v, and the tables %v, %t", got, broken, want, arrives)
				}
			}
		})
	}
}

func TestACreditLoopIsShownInItsOrder(t *testing.T) {
	n := surveytest.Route(surveytest.Fabric("torus:5,hosts=1"))
	f := n.Fabric
	for p := range f.EndPorts() { // every route goes clockwise
		lid, _ := n.LIDs.Of(p)
		last, _ := f.Exit(p)
		for sw := range topo.NodeID(f.Switches) {
			for out, far := range n.Neighbours(sw) {
				if sw != last && int(far) == int(sw+1)%f.Switches {
					n.Tables.Set(sw, lid, f.Ports[out].Num)
				}
			}
		}
	}
	b := openNetwork(t, n)
	b.choose("Credit loop")
	b.reads("#panel h2", "Credit loop")
	b.shoot("loop")
	cables := b.texts("#panel tbody a")
	for i, cable := range cables {
		if _, far, _ := strings.Cut(cable, " → "); far[:2] != cables[(i+1)%len(cables)][:2] {
			t.Errorf("%v is no cycle", cables)
		}
	}
	if len(cables) != 5 {
		t.Errorf("the loop is %v", cables)
	}
}

func TestDescriptionsStayText(t *testing.T) {
	markup := []string{`</script><img src=x onerror=alert(1)>`, `<!--<b>&amp;'`, "rtl \u202eevil"}
	fabric := surveytest.Must(topo.Generate("fat-tree:8,radix=4"))
	for i, text := range markup {
		fabric.Fabric.Nodes[i*fabric.Fabric.Switches/2].Desc = text
	}
	cut := fabric.Fabric.Port(0, 3)
	fabric.Fabric = fabric.Fabric.With(cut, fabric.Fabric.Ports[cut].Peer, topo.Rate{Width: 1, Speed: topo.SDR})
	var dump strings.Builder
	if err := fabric.Write(&dump); err != nil {
		t.Fatal(err)
	}
	b := openReport(t, writeFile(t, "<title><i>.net", dump.String()))
	b.reads("#title", "<title><i>.net")
	b.reads(".findings", markup[0])
	for _, text := range markup {
		b.fill("search", text[:3])
		b.reads("#panel h2", topo.Printable(text))
		if made := b.texts("body img, body b, h1 i"); len(made) > 0 {
			t.Errorf("%q made elements", text)
		}
	}
	if loads := value[int](b, `performance.getEntriesByType('resource').length`); loads > 0 {
		t.Errorf("the page loaded %d other files", loads)
	}

	b.choose("Rate")
	b.reads("#legend", "1xSDR")
	b.press(kb.Escape)
	b.reads("#panel", "Slowest links")
	light := b.hotPixels("map")
	b.choose("Dark theme")
	b.reads("#theme", "Light theme")
	if dark := b.hotPixels("map"); light == 0 || dark == 0 {
		t.Errorf("the slow link has %d hot pixels in the light theme, and %d in the dark", light, dark)
	}
}

func TestThePointerFindsSwitchesHostsAndCables(t *testing.T) {
	b := openReport(t, "mesh:2,hosts=1")
	b.do(chromedp.EmulateViewport(900, 600))
	b.shoot("pair")
	seen := value[[]string](b, `(() => {
		const map = document.getElementById('map'), tip = document.getElementById('tip'), seen = new Map();
		const { left, top, width, height } = map.getBoundingClientRect();
		for (const x of [0.31, 0.55, 0.78]) for (let y = 0; y < height; y += 3) {
			for (let dx = -56; dx < 56; dx += 8) {
				const at = { clientX: left + x * width + dx, clientY: top + y };
				map.dispatchEvent(new PointerEvent('pointermove', at));
				if (!tip.hidden) seen.set(tip.firstChild.textContent, at.clientX + ' ' + at.clientY + ' ' + tip.firstChild.textContent);
			}
		}
		return [...seen.values()];
	})()`)
	if len(seen) != 5 {
		t.Errorf("two switches, two hosts and a cable were seen as %q", seen)
	}
	for _, line := range seen {
		var x, y float64
		var name string
		must(fmt.Sscan(line, &x, &y, &name))
		if b.do(chromedp.MouseClickXY(x, y-1)); strings.Contains(line, "→") {
			name = "Cable"
		}
		b.reads("#panel h2", name)
	}
}

func TestAFabricWithoutSwitchesHasAPage(t *testing.T) {
	b := openReport(t, writeFile(t, "pair.net", "Hca 1 \"a\"\n[1] \"b\"[1]\n\nHca 1 \"b\"\n[1] \"a\"[1]\n"))
	b.fill("from", "a")
	b.fill("to", "b")
	b.reads("#panel", "1 link to LID")
}

// Colours that differ steadily in lightness can be told apart with any colour vision.
func TestRampsRiseInLightness(t *testing.T) {
	sheet := bufio.NewScanner(strings.NewReader(string(must(os.ReadFile("../../internal/page/assets/base.css")))))
	var directions []float64
	for sheet.Scan() {
		_, stops, found := strings.Cut(sheet.Text(), "--ramp:")
		if !found {
			continue
		}
		var luma []float64
		for stop := range strings.FieldsSeq(stops) {
			var r, g, b int
			must(fmt.Sscanf(stop, "#%02x%02x%02x", &r, &g, &b))
			luma = append(luma, 0.2126*float64(r)+0.7152*float64(g)+0.0722*float64(b))
		}
		span := luma[len(luma)-1] - luma[0]
		for i := range luma[1:] {
			if (luma[i+1]-luma[i])/span < 0.15 {
				t.Errorf("%s has the lightnesses %.0f", stops, luma)
			}
		}
		directions = append(directions, span)
	}
	if len(directions) != 2 || directions[0] > -128 || directions[1] < 128 {
		t.Errorf("the ramps span %.0f", directions)
	}
}

func TestManualsPicture(t *testing.T) {
	if *picture == "" {
		t.Skip("make screenshot runs this")
	}
	b := openReport(t, "fat-tree:3456,remove=1")
	b.do(chromedp.EmulateViewport(1240, 640))
	b.fill("from", "H700")
	b.fill("to", "H2650")
	b.reads("#panel h2", "H700 → H2650")
	b.await(`document.activeElement.blur() ?? true`)
	if err := os.WriteFile(*picture, b.capture(), 0o644); err != nil {
		t.Fatal(err)
	}
}
