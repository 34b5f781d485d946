package route_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/internal/ib/judge/verify"
	"github.com/weft/weft/internal/ib/plan/route"
	"github.com/weft/weft/internal/ib/topo"
)

// lattice builds a grid with GUIDs in no helpful order.
type lattice struct {
	size   [3]int
	open   [3]bool
	cables int
}

func (l lattice) guid(at [3]int) uint64 {
	for axis, size := range l.size {
		at[axis] = (at[axis] + size) % size
	}
	return uint64(at[0]<<16+at[1]<<8+at[2]+1) * 0x9E3779B97F4A7C15
}

func (l lattice) positions() (all [][3]int) {
	for i := range l.size[0] * l.size[1] * l.size[2] {
		all = append(all, [3]int{i % l.size[0], i / l.size[0] % l.size[1], i / l.size[0] / l.size[1]})
	}
	return all
}

func (l lattice) build() fabric {
	var b topo.Builder
	used := map[uint64]uint8{}
	link := func(x, y uint64) {
		used[x]++
		used[y]++
		must(0, b.Link(topo.End{Node: x, Port: used[x]}, topo.End{Node: y, Port: used[y]}, topo.Rate{}))
	}
	for _, at := range l.positions() {
		must(0, b.Add(topo.Node{GUID: l.guid(at), Kind: topo.Switch, NumPorts: 16, Desc: fmt.Sprint(at)}))
		for host := range uint64(2) {
			must(0, b.Add(topo.Node{GUID: l.guid(at) + 1 + host, Kind: topo.Adapter, NumPorts: 1}))
			link(l.guid(at), l.guid(at)+1+host)
		}
	}
	for _, at := range l.positions() {
		for axis, size := range l.size {
			next := at
			if next[axis]++; next[axis] < size || size > 2 && !l.open[axis] {
				for range max(l.cables, 1) {
					link(l.guid(at), l.guid(next))
				}
			}
		}
	}
	return addressed(b.Freeze(), 0)
}

// request has a seed at each of some positions, and the origin at 0, 0, 0.
func (l lattice) request(seeds ...[3]int) route.Request {
	text := "torus"
	for axis, size := range l.size {
		text += fmt.Sprint(" ", size, map[bool]string{true: "M"}[l.open[axis]])
	}
	for _, at := range seeds {
		for axis, size := range l.size {
			for step, sign := range map[int]string{1: "p", -1: "m"} {
				next := at
				if next[axis] += step; size > 1 && (step == 1 || size == 4 && !l.open[axis]) {
					text += fmt.Sprintf("\n%c%s_link %#x %#x", "xyz"[axis], sign, l.guid(at), l.guid(next))
				}
			}
			text += fmt.Sprintf("\n%c_dateline %d", "xyz"[axis], -at[axis])
		}
		text += "\nnext_seed"
	}
	req := inLanes("torus-2QoS", 8)
	req.Options.Torus = must(route.ReadTorus("conf", strings.NewReader(text)))
	return req
}

// checkLevels compares with the formula of torus-2QoS(8).
func (l lattice) checkLevels(t *testing.T, f fabric, plan *route.Plan) {
	t.Helper()
	for _, from := range l.positions() {
		for _, to := range l.positions() {
			a, b, want := f.Find(l.guid(from)), f.Find(l.guid(to)), uint8(8)
			for axis, size := range l.size {
				if !l.open[axis] && 2*max(from[axis]-to[axis], to[axis]-from[axis]) > size {
					want |= 1 << axis
				}
			}
			if a != topo.NoNode && b != topo.NoNode && plan.Lanes.SL(a, b, 15) != want {
				t.Fatalf("%+v: level %d from %v to %v, want %d", l, plan.Lanes.SL(a, b, 15), from, to, want)
			}
		}
	}
}

var lattices = []lattice{
	{size: [3]int{6, 5, 1}}, {size: [3]int{1, 4, 5}, cables: 2}, {size: [3]int{4, 3, 4}}, {size: [3]int{7, 1, 1}},
	{size: [3]int{5, 2, 3}}, {size: [3]int{5, 4, 3}, open: [3]bool{false, true, true}},
}

func TestToriGetShortestRoutesAndDatelineLevelsFromAnySeed(t *testing.T) {
	for _, l := range lattices {
		f := l.build()
		for _, seed := range [][3]int{{}, {l.size[0] / 3, l.size[1] / 3, l.size[2] / 3}} {
			plan := f.route(t, l.request(seed))
			wantWarning(t, plan, "torus-2qos", "")
			l.checkLevels(t, f, plan)
			if loads := f.loads(plan.Tables, 0); f.detours(plan.Tables) > 0 || slices.ContainsFunc(f.links(), func(p topo.PortID) bool { return loads[p] == 0 }) {
				t.Errorf("%+v: %d detours, or a link without routes", l, f.detours(plan.Tables))
			}
		}
	}
}

func TestATorusSurvivesAnyOneFaultInDimensionOrder(t *testing.T) {
	for _, l := range lattices[:3] {
		f, req := l.build(), l.request([3]int{}, [3]int{l.size[0] / 2, 2, l.size[2] / 2})
		whole := f.route(t, req)
		var faulty []fabric
		for _, link := range f.links()[:10] {
			faulty = append(faulty, f.without(link))
		}
		for gone := range topo.NodeID(f.Switches) {
			faulty = append(faulty, f.only(func(n topo.NodeID) bool { return n != gone && (f.IsSwitch(n) || f.PeerNode(f.Port(n, 1)) != gone) }))
		}
		for _, less := range faulty {
			plan := less.after(t, req, whole)
			wantWarning(t, plan, "torus-2qos", "")
			l.checkLevels(t, less, plan)
			if n := f.changedBlocks(whole.Tables, f.after(t, req, plan).Tables); n > 0 && l.cables < 2 {
				t.Errorf("%+v: %d blocks differ once it is mended", l, n)
			}
			if l.size[1] > 3 { // the seeds share no switch
				l.checkLevels(t, less, less.route(t, req))
			}
		}
	}
}

func TestATorusKeepsItsLevelsThroughAnyChurn(t *testing.T) {
	detoured := 0
	for seed := range *seeds / 8 {
		l, rng := lattices[seed%uint64(len(lattices))], rand.New(rand.NewPCG(seed, 8))
		s, req := site{l.build(), rng, map[topo.NodeID]bool{}, nil}, l.request([3]int{})
		req.Lanes = 2 << rng.IntN(3)
		whole := s.fabric
		first := whole.route(t, req)
		plan := first
		for range 8 {
			f := s.change()
			req.Last = plan
			next := f.route(t, req)
			must(new(verify.Verifier).Change(f.Fabric, f.lids, plan.Routing, next.Routing))
			if plan = next; plan.Warnings != nil {
				wantWarning(t, plan, "torus-2qos", "on one lane")
				detoured++
			}
			l.checkLevels(t, f, plan)
		}
		if plan = whole.after(t, req, plan); whole.detours(plan.Tables) > 0 || whole.newLevels(first, plan) > 0 {
			t.Errorf("seed %d: mended, it has %d detours", seed, whole.detours(plan.Tables))
		}
	}
	if detoured == 0 {
		t.Error("no fault was too much for dimension order")
	}
}

func TestAReplacedSwitchTakesItsPlace(t *testing.T) {
	l := lattices[0]
	f, req := l.build(), l.request([3]int{})
	whole, other := f.route(t, req), *f.Fabric
	other.Nodes = slices.Clone(other.Nodes)
	other.Nodes[f.Find(l.guid([3]int{}))].GUID-- // the seed itself
	plan := fabric{&other, f.lids}.after(t, req, whole)
	if wantWarning(t, plan, "torus-2qos", ""); !slices.Equal(whole.Lanes.Levels, plan.Lanes.Levels) {
		t.Error("levels changed")
	}
}

func TestTorusIsPassedOverAndSaysWhy(t *testing.T) {
	l := lattices[0]
	sized := func(size [3]int) route.Request { return lattice{size: size}.request([3]int{}) }
	oneLane := sized(l.size)
	oneLane.Lanes = 1
	for want, req := range map[string]route.Request{
		"needs a torus-2QoS.conf": inLanes("torus-2QoS", 8),
		"needs -Q":                oneLane,
		"are both at":             sized([3]int{5, 5, 1}),
		"are not neighbours":      sized([3]int{7, 5, 1}),
		"no switch has the GUID":  sized([3]int{6, 5, 2}),
	} {
		wantWarning(t, l.build().route(t, req), "auto", want)
	}
}

const torusFile = `# a 4 by 5 torus
torus 1 4 5
yp_link 0x2000 0x2005  # trailing words are ignored
ym_link 0x2000 0x200f
zp_link 0x2000 0x2001 like these
next_seed
yp_link 0x200b 0x2010
ym_link 0x200b 0x2006
zm_link 0x200b 0x200a
y_dateline -2
z_dateline -1
portgroup_max_ports 24
max_changes 8
port_order 7 10 8 7
`

func TestTorusFilesAreReadAsPeopleSaveThem(t *testing.T) {
	read := func(text string) (*route.Torus, error) { return route.ReadTorus("conf", strings.NewReader(text)) }
	for _, text := range []string{
		"\uFEFF" + strings.ReplaceAll(torusFile, "\n", "\r\n"), strings.ToUpper(torusFile), strings.ReplaceAll(torusFile, " ", " \t"),
		strings.Replace(torusFile, "torus 1 4 5", "mesh 1 4t 5T", 1), torusFile + "next_seed", strings.ReplaceAll(torusFile, "0x2000", "8192"),
	} {
		if got, err := read(text); err != nil || !reflect.DeepEqual(got, must(read(torusFile))) {
			t.Errorf("%q gives %+v, %v", text, got, err)
		}
	}
	for text, want := range map[string]string{
		"":                             "conf: no line such as",
		"xp_link 1 2":                  "conf:1: the first word must be torus or mesh",
		"torus 4 4":                    "conf:1: three sizes",
		"torus 4 0 1":                  `conf:1: "0" is not a size`,
		"mesh 9999 9999 9":             "conf:1: the grid has more than",
		"torus 5 1 1":                  "conf:1: the seed needs an xp_link",
		"torus 4 1 1\nxp_link 1 2":     "needs both xp_link and xm_link",
		"torus 5 1 1\nxp_link 1":       `conf:2: "" is not a GUID`,
		"torus 1 1 1\nyp_link 1 2":     "along y, whose size is 1",
		torusFile + "zp_link 0x1 0x2":  "conf:15: the links of a seed must all start at one switch",
		torusFile + "x_dateline west":  "conf:15: x_dateline needs a whole number",
		torusFile + "port_order 1 300": `conf:15: "300" is not a port number`,
		torusFile + "wp_link 1 2":      `conf:15: "wp_link" is not a keyword`,
	} {
		if _, err := read(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: error %v, want %q", text, err, want)
		}
	}
}

// FuzzTorus also routes with each file that is accepted, however wrong it is.
func FuzzTorus(f *testing.F) {
	f.Add(torusFile)
	f.Add("torus 5 4m 1\nxp_link 0x2000000000000 0x2000000000004\nyp_link 0x2000000000000 0x2000000000001\nx_dateline 2")
	f.Add("torus 5 4 1\nxm_link 0x2000000000000 0x2000000000004\nyp_link 0x2000000000000 0x2000000000001\nym_link 0x2000000000000 0x2000000000003\nport_order 1")
	grid := load("torus:5x4,hosts=1")
	f.Fuzz(func(t *testing.T, text string) {
		req := inLanes("torus-2QoS", 8)
		var err error
		if req.Options.Torus, err = route.ReadTorus("conf", strings.NewReader(text)); err == nil {
			grid.route(t, req)
		} else if !strings.HasPrefix(err.Error(), "conf:") {
			t.Errorf("the error %q names no file", err)
		}
	})
}
