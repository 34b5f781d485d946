package route

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/internal/ib/judge/verify"
	"github.com/weft/weft/internal/ib/topo"
)

const generalShape = "general graph"

func (j *job) run(engine string) (*state, error) {
	if j.graph.Switches == 0 {
		return &state{routing: emptyRouter(j.graph, order{}, freeHop).routing, shape: "no switches"}, nil
	}
	switch engine {
	case "auto":
		return j.auto(), nil
	case "ftree":
		return j.fatTree()
	case "updn":
		return j.upDown(), nil
	case "dnup":
		return j.layered(func(g *graph) []int32 { return g.distances(g.senders()...) }), nil
	case "minhop", "sssp":
		return j.minHop()
	case "file":
		return j.fromFile()
	case "dor":
		return j.dimensionOrder()
	case "dfsssp", "lash", "nue":
		return j.inLanes(engine), nil
	case torusEngine:
		return j.torus2QoS(nil)
	}
	return nil, errUnknownEngine
}

const noFallback = "no_fallback"

var (
	engineNames      = []string{"auto", "ftree", "updn", "dnup", "minhop", "sssp", "dfsssp", "lash", "nue", "dor", "torus-2QoS", "file"}
	errUnknownEngine = errors.New("the engines are " + strings.Join(engineNames, ", "))
)

// CheckEngine fails for a name that means nothing in Options.Engines.
func CheckEngine(name string) error {
	if strings.EqualFold(name, noFallback) || slices.ContainsFunc(engineNames, func(known string) bool { return strings.EqualFold(name, known) }) {
		return nil
	}
	return fmt.Errorf("routing engine %.40q is unknown: %w", name, errUnknownEngine)
}

// shape is what a fabric is taken for, with the order that goes with that.
type shape struct {
	name   string
	tree   bool
	grid   bool
	layers *layers // nil for a torus whose own order is complete
	order  order
}

func recognise(g *graph) shape {
	if level := treeLevels(g); level != nil {
		y := newLayers(g, level)
		return shape{name: treeName(level), tree: true, layers: y, order: y.order(g)}
	}
	o, name := torusOrder(g)
	if name != "" && o.complete(g) {
		return shape{name: name, grid: true, order: o}
	}
	var level []int32
	grid := name != ""
	if !grid {
		level, name = dragonflyLevels(g)
	}
	if level == nil {
		level = centreLevels(g)
	}
	y := newLayers(g, level)
	return shape{name: cmp.Or(name, generalShape), grid: grid, layers: y, order: y.order(g)}
}

func treeName(level []int32) string {
	return fmt.Sprintf("fat tree of %d levels", slices.Max(level)-slices.Min(level)+1)
}

func (j *job) auto() *state {
	shape := recognise(j.graph)
	if s := j.adoptFound(shape); s != nil {
		return s
	}
	return onOneLane(j.graph, shape)
}

func onOneLane(g *graph, shape shape) *state {
	if shape.tree {
		return routeInLayers(g, shape.layers, treeLevels, shape.name)
	}
	if shape.layers != nil {
		shape.order = negotiate(g, shape.layers)
	}
	r := emptyRouter(g, shape.order, freeHop)
	r.balance()
	return &state{routing: r.routing, shape: shape.name}
}

func routeInLayers(g *graph, y *layers, levels func(*graph) []int32, name string) *state {
	r := emptyRouter(g, y.order(g), shortestHop)
	lids := g.ownedLIDs()
	r.routeLayered(y, lids)
	r.level(lids)
	return &state{routing: r.routing, shape: name, layers: y, levels: levels}
}

// layered runs an engine that is defined by its levels, which must not be nil.
func (j *job) layered(levels func(*graph) []int32) *state {
	g := j.graph
	y, name := newLayers(g, levels(g)), generalShape
	if isTree(g, y.level) {
		name = treeName(y.level)
	}
	if r := j.readFound(); r != nil {
		if r.order = y.order(g); r.usedTurns().obey(r.order) {
			return r.finishAdopting(&state{shape: name, layers: y, levels: levels}, shortestHop)
		}
	}
	return routeInLayers(g, y, levels, name)
}

// rootSwitches returns the switches that the GUIDs of a root file stand for.
func rootSwitches(g *graph, guids []uint64) (roots []topo.NodeID) {
	if len(guids) == 0 {
		return nil
	}
	listed := make(map[uint64]bool, len(guids))
	for _, guid := range guids {
		listed[guid] = true
	}
	for p := range g.EndPorts() {
		if port := &g.Ports[p]; listed[port.GUID] || listed[g.Nodes[port.Node].GUID] {
			if sw, _ := g.Exit(p); sw != topo.NoNode {
				roots = append(roots, sw)
			}
		}
	}
	return roots
}

// rooted returns the levels below the listed roots or, if there are none, what
// otherwise gives.
func (j *job) rooted(otherwise func(*graph) []int32) func(*graph) []int32 {
	guids := j.Options.Roots
	if guids != nil && rootSwitches(j.graph, guids) == nil {
		j.warn("the root file names no node of this fabric, so the roots are chosen automatically")
	}
	return func(g *graph) []int32 {
		if roots := rootSwitches(g, guids); roots != nil {
			return levelsBelow(g, roots...)
		}
		return otherwise(g)
	}
}

func (j *job) fatTree() (*state, error) {
	levels := j.rooted(treeLevels)
	if level := levels(j.graph); level == nil || !isTree(j.graph, level) {
		return nil, errors.New("the fabric is not a fat tree with hosts on at least two leaves")
	}
	return j.layered(levels), nil
}

func (j *job) upDown() *state {
	return j.layered(j.rooted(func(g *graph) []int32 {
		if level := treeLevels(g); level != nil {
			return level
		}
		return centreLevels(g)
	}))
}

// minHop gives hosts only shortest routes: within a safe order if the shape has
// one that allows them, and otherwise freely, if that happens to be safe.
func (j *job) minHop() (*state, error) {
	g := j.graph
	shape := recognise(g)
	if r := j.readFound(); r != nil && r.hostsTakeShortestRoutes() {
		if s, _, err := r.adopt(shape, shortestHop); err == nil {
			return s, nil
		}
	}
	if shape.tree {
		if s := routeInLayers(g, shape.layers, treeLevels, shape.name); newRouter(s.routing).hostsTakeShortestRoutes() {
			return s, nil
		}
	}
	r := emptyRouter(g, shape.order, shortestHop)
	r.bend = shortestHop / 1024 // between routes of one length, prefer the safe ones
	r.balance()
	var safe bool
	if r.order, safe = r.usedTurns().sorted(shape.order); !safe {
		return nil, fmt.Errorf("its shortest routes leave %w", verify.Check(g.Fabric, j.LIDs, r.tables).Err())
	}
	return &state{routing: r.routing, shape: shape.name}, nil
}

func (r *router) hostsTakeShortestRoutes() bool {
	senders, distances := r.senders(), make([][]int32, r.Switches)
	for lid, d := range r.dests {
		if d.weight == 0 {
			continue
		}
		if distances[d.last] == nil {
			distances[d.last] = r.distances(d.last)
		}
		r.open(lid)
		for _, sw := range senders {
			if c := r.next(sw); c >= 0 && r.hops(c) > int(distances[d.last][sw]) {
				return false
			}
		}
	}
	return true
}

// dimensionOrder routes as auto does on a whole torus or mesh, without detours
// for the sake of balance.
func (j *job) dimensionOrder() (*state, error) {
	g := j.graph
	o, name := torusOrder(g)
	if name == "" {
		return nil, errors.New("the fabric is not a mesh, hypercube or torus")
	}
	if !o.complete(g) {
		return nil, fmt.Errorf("the %s lacks links that routes in dimension order need", name)
	}
	if r := j.readFound(); r != nil {
		if r.order = o; r.usedTurns().obey(o) {
			return r.finishAdopting(&state{shape: name}, shortestHop), nil
		}
	}
	r := emptyRouter(g, o, shortestHop)
	r.balance()
	return &state{routing: r.routing, shape: name}, nil
}

func (j *job) fromFile() (*state, error) {
	g := j.graph
	if j.Options.File == nil {
		return nil, errors.New("no file of forwarding tables was given")
	}
	tables := j.Options.File.tablesFor(g, j.LIDs)
	r, sound := readRoutes(g, tables)
	if sound == 0 {
		return nil, errors.New("the file has no working route for this fabric")
	}
	report := verify.Check(g.Fabric, j.LIDs, tables)
	s, _, err := r.adopt(recognise(g), freeHop)
	if err != nil {
		return nil, fmt.Errorf("the file's tables have %w", cmp.Or(report.Err(), err))
	}
	if err := report.Err(); err != nil {
		j.warn("the file's tables have %v; safe routes replace those at fault", err)
	}
	return s, nil
}
