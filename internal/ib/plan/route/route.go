// Package route computes unicast forwarding tables that reach every LID from
// every switch, and trees for multicast, which together hold no credit loop, and
// repairs them when the fabric changes. docs/routing.md explains the methods.
package route

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/weft/weft/internal/ib/topo"
)

// Options says how to route. The zero value needs no knowledge of the fabric.
type Options struct {
	// Engines are tried in order. After them comes auto, which routes any fabric,
	// unless the list holds no_fallback.
	Engines []string
	// Roots are the GUIDs of a root file, for ftree and updn. That of an adapter,
	// or of its port, stands for its switch.
	Roots []uint64
	// File holds the tables for the file engine.
	File *Dump
	// Torus describes the fabric to torus-2QoS.
	Torus *Torus
	// NueLanes is the most lanes that nue may use, or 0 for all.
	NueLanes int
	// FirstLane is the lowest lane, and service level, that lash may use.
	FirstLane int
}

func (o Options) equal(other Options) bool {
	return slices.Equal(o.Engines, other.Engines) && slices.Equal(o.Roots, other.Roots) && o.File == other.File &&
		reflect.DeepEqual(o.Torus, other.Torus) && o.NueLanes == other.NueLanes && o.FirstLane == other.FirstLane
}

// Request is the input of Compute, which changes none of it.
type Request struct {
	Fabric  *topo.Fabric
	LIDs    *topo.LIDs
	Options Options
	// Lanes is how many lanes every link between switches has, if the manager
	// writes their maps. Below 2, the routes are safe on one lane.
	Lanes int
	// UnicastOnly leaves out the trees, and so moves no route for their sake.
	UnicastOnly bool
	// Last is the previous plan, even if it was not written in full. Its routes
	// are kept where they still work, unless the options differ.
	Last *Plan
	// Found stands in for Last at start: the tables read from a running fabric,
	// which may have holes, loops and unknown blocks. A named engine keeps them
	// only if they follow its rules.
	Found *topo.Tables
}

// Plan is a routing and what the operator should know of it. It is read-only.
type Plan struct {
	topo.Routing
	Engine   string   // the engine in charge of the routes
	Shape    string   // what the fabric was taken for, such as "fat tree of 3 levels"
	Warnings []string // such as why a requested engine was passed over

	state *state
}

// state is what a plan keeps so that it can be repaired.
type state struct {
	routing
	options Options
	engine  string
	shape   string
	// layers made the order, if it is not nil, and levels made the layers. Tables
	// that were found on a tree may need another order, and then keep only levels.
	layers *layers
	levels func(*graph) []int32
	// As they were when the fabric was last routed afresh, and the channels added since.
	firstHosts int64
	firstSkew  float64
	newCables  int
	outage     outage
	trees      []topo.Tree
	treeless   bool

	// lanes is nil unless the engine chooses service levels. With orders, the
	// routes between two switches obey that of their lane alone.
	lanes   *topo.Lanes
	orders  []order
	offered int // the lanes that the engine was free to use, if it cares
	torus   *torusState
}

// job is one call of Compute.
type job struct {
	Request
	graph    *graph
	warnings []string
}

func (j *job) warn(format string, args ...any) {
	j.warnings = append(j.warnings, fmt.Sprintf(format, args...))
}

// Compute routes a fabric. The same request always gives the same plan. It fails
// only if the options forbid falling back and no engine that they name is safe.
func Compute(req Request) (*Plan, error) {
	blocks := int(req.LIDs.Top())/topo.BlockSize + 1
	if req.Last != nil {
		req.Found = nil
		blocks = max(blocks, req.Last.Tables.Blocks())
	} else if req.Found != nil {
		blocks = max(blocks, req.Found.Blocks())
	}
	j := &job{Request: req, graph: newGraph(req.Fabric, req.LIDs, blocks)}
	var s *state
	if req.Last != nil && req.Last.state.options.equal(req.Options) {
		s = j.follow(req.Last.state)
	}
	if s == nil {
		var err error
		if s, err = j.afresh(); err != nil {
			return nil, err
		}
	}
	s.tables = s.tables.Clone() // which makes it safe to share
	routing := topo.Routing{Tables: s.tables.Clone(), Lanes: s.lanes, Trees: s.trees}
	if req.UnicastOnly {
		routing.Trees = nil
	}
	if req.Last != nil {
		j.reportLevels(req.Last.state, s)
	}
	return &Plan{Routing: routing, Engine: s.engine, Shape: s.shape, Warnings: j.warnings, state: s}, nil
}

// follow carries a plan over to the fabric as it is now, or returns nil.
func (j *job) follow(last *state) *state {
	switch {
	case j.graph.Switches == 0 || last.Switches == 0:
		return nil
	case last.torus != nil:
		return j.followTorus(last)
	case last.orders != nil:
		return j.followLanes(last)
	case last.offered == 1 && j.laneBudget(last.engine) > 1:
		return nil
	}
	return repair(last, j.graph)
}

// finish completes the state of an engine that has routed the whole fabric.
func (j *job) finish(s *state, engine string) *state {
	s.options, s.engine, s.treeless = j.Options, engine, j.UnicastOnly
	if s.trees == nil {
		r := newRouter(s.routing)
		if r.plantTrees(s, nil) && (j.Found != nil || engine == "file") {
			j.warn("some routes are moved, as no tree for multicast was found that is safe beside them")
		}
		s.routing = r.routing
	}
	s.firstHosts, s.firstSkew = s.allHosts(), s.skew()
	return s
}

// afresh tries the engines in turn.
func (j *job) afresh() (*state, error) {
	var names []string
	fallBack := true
	for _, name := range j.Options.Engines {
		if name = strings.ToLower(strings.TrimSpace(name)); name == noFallback {
			fallBack = false
		} else if name != "" {
			names = append(names, name)
		}
	}
	if fallBack || len(names) == 0 {
		names = append(names, "auto")
	}
	for _, name := range names {
		s, err := j.run(name)
		if err == nil {
			return j.finish(s, name), nil
		}
		j.warn("routing engine %q is passed over: %v", name, err)
	}
	return nil, errors.New(strings.Join(j.warnings, "; ") + "; and no_fallback forbids another")
}
