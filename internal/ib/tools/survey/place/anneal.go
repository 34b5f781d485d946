package place

import (
	"math/rand/v2"
	"slices"

	"github.com/weft/weft/internal/ib/tools/survey"
	"github.com/weft/weft/internal/ib/topo"
)

// search holds a placement and the strain that it puts on each link, by the real routes.
type search struct {
	*survey.Job
	site  *site
	flows [][]int32 // by crew: those that it sends or receives
	home  []int32   // by crew: its host
	guest []int32   // by host: its crew

	// strain is by switch port. One more entry stands for a very slow link, which takes what cannot arrive.
	strain, slowness []float64
	// A link costs its strain times scale, squared so many times.
	scale   float64
	squares int
	undo    []change
	moving  []int32 // flows
	path    []topo.PortID
}

type change struct {
	port topo.PortID
	was  float64
}

func newSearch(n *survey.Network, job *survey.Job) *search {
	count, ports := len(job.Hosts), n.Fabric.SwitchPorts()
	s := &search{
		Job: job, site: newSite(n, job.Hosts), flows: make([][]int32, count), home: make([]int32, count), guest: make([]int32, count),
		strain: make([]float64, ports+1), slowness: make([]float64, ports+1), scale: 1, squares: 1,
	}
	s.slowness[ports] = 100
	for p := range n.Channels() {
		s.slowness[p] = 1 / n.Capacity(p)
	}
	for i, flow := range job.Flows {
		s.flows[flow.From], s.flows[flow.To] = append(s.flows[flow.From], int32(i)), append(s.flows[flow.To], int32(i))
	}
	for crew := range s.home {
		s.home[crew] = int32(crew)
	}
	s.moveTo(s.home)
	return s
}

func (s *search) moveTo(home []int32) {
	copy(s.home, home)
	for crew, host := range s.home {
		s.guest[host] = int32(crew)
	}
	clear(s.strain)
	for _, flow := range s.Flows {
		s.lay(flow, 1)
		s.undo = s.undo[:0]
	}
}

// score is what a placement is judged by.
type score struct{ lost, busiest float64 }

func (s *search) score() score {
	last := len(s.strain) - 1
	return score{s.strain[last], slices.Max(s.strain[:last])}
}

func (a score) beats(b score) bool {
	const rounding = 1 - 1e-6
	return a.lost < b.lost*rounding || a.lost*rounding <= b.lost && a.busiest < b.busiest*rounding
}

func (s *search) price(strain float64) float64 {
	price := strain * s.scale
	for range s.squares {
		price *= price
	}
	return price
}

func (s *search) cost() (sum float64) {
	for _, strain := range s.strain {
		sum += s.price(strain)
	}
	return sum
}

// lay adds a flow, or with sign -1 takes it off, and returns the change in cost.
func (s *search) lay(flow survey.Flow, sign float64) (rise float64) {
	from, to := s.Hosts[s.home[flow.From]], s.Hosts[s.home[flow.To]]
	amount := sign * flow.Amount / float64(survey.RailCount(from, to))
	for a, b := range survey.Rails(from, to) {
		var arrives bool
		if s.path, arrives = s.site.AppendPath(s.path[:0], a, b); !arrives {
			s.path = append(s.path[:1], topo.PortID(len(s.strain)-1), b)
		}
		for _, p := range s.path[1 : len(s.path)-1] {
			was := s.strain[p]
			s.undo, s.strain[p] = append(s.undo, change{p, was}), was+amount*s.slowness[p]
			rise += s.price(s.strain[p]) - s.price(was)
		}
	}
	return rise
}

// try swaps the crews of two lists of hosts, unless the cost would rise by more
// than so much. It returns how many flows it has laid.
func (s *search) try(one, other []int32, allowed float64) (laid int) {
	fits := func(a, b int32) bool { return a != b && s.Ranks[a] == s.Ranks[b] }
	if !slices.EqualFunc(one, other, fits) {
		return 0
	}
	swap := func() {
		for i, a := range one {
			b := other[i]
			s.guest[a], s.guest[b] = s.guest[b], s.guest[a]
			s.home[s.guest[a]], s.home[s.guest[b]] = a, b
		}
	}
	s.moving, s.undo = s.moving[:0], s.undo[:0]
	for i := range one {
		s.moving = append(append(s.moving, s.flows[s.guest[one[i]]]...), s.flows[s.guest[other[i]]]...)
	}
	slices.Sort(s.moving)
	s.moving = slices.Compact(s.moving)
	rise := 0.0
	for _, i := range s.moving {
		rise += s.lay(s.Flows[i], -1)
	}
	swap()
	for _, i := range s.moving {
		rise += s.lay(s.Flows[i], 1)
	}
	if rise > allowed {
		swap()
		for _, c := range slices.Backward(s.undo) {
			s.strain[c.port] = c.was
		}
	}
	return 2 * len(s.moving)
}

// propose returns hosts whose crews might better trade places, for the sake of a
// flow. Mostly one crew goes to the switch of its partner or, for other routes,
// elsewhere on its own. Now and then all crews of a switch move beside the partner's.
func (s *search) propose(rng *rand.Rand, flow survey.Flow, beside map[topo.NodeID][]int32) (one, other []int32) {
	ends := [2]int32{s.home[flow.From], s.home[flow.To]}
	side := rng.IntN(2)
	own, partner := beside[s.site.leaf[ends[side]]], s.site.leaf[ends[1-side]]
	if rng.IntN(2*len(own)) == 0 {
		f := s.site.Fabric
		if other = beside[f.PeerNode(f.Port(partner, uint8(rng.IntN(len(f.PortsOf(partner))))))]; other == nil {
			other = beside[s.site.leaf[rng.IntN(len(s.home))]]
		}
		return own, other
	}
	at := slices.Index(own, ends[side])
	if other = own; rng.IntN(2) == 0 {
		other = beside[partner]
	}
	return own[at:][:1], other[rng.IntN(len(other)):][:1]
}

// anneal swaps crews, with ever less tolerance of a loss and ever more weight on
// the busiest links. It follows a fixed number of routes, and pauses now and then.
func (s *search) anneal(pause func(share float64)) {
	const rounds, mostRoutes = 60, 24e6
	rng := rand.New(rand.NewPCG(1, 0))
	beside := map[topo.NodeID][]int32{}
	for host, leaf := range s.site.leaf {
		beside[leaf] = append(beside[leaf], int32(host))
	}
	rails := len(s.Hosts[0].Ports)
	routes := int(min(mostRoutes, 8000*float64(len(s.Flows)*rails))) / rounds
	for round := 0; round < rounds && s.score() != (score{}); round++ {
		s.scale, s.squares = 1/slices.Max(s.strain), 1+3*round/rounds
		used := 0
		for _, strain := range s.strain {
			if strain*s.scale > 1e-9 {
				used++
			}
		}
		heat := 0.4 * s.cost() / float64(used) * (1 - float64(round+1)/rounds)
		suspects := s.suspects()
		for spent := 0; spent < routes; spent++ {
			flow := s.Flows[rng.IntN(len(s.Flows))]
			if len(suspects) > 0 && rng.IntN(2) == 0 {
				flow = suspects[rng.IntN(len(suspects))]
			}
			one, other := s.propose(rng, flow, beside)
			spent += rails * s.try(one, other, heat*float64(len(one))*rng.ExpFloat64())
		}
		pause(float64(round+1) / rounds)
	}
}

// suspects returns the flows, of a sample, that cross one of the busiest links.
func (s *search) suspects() (flows []survey.Flow) {
	const sample = 1 << 16
	hot := 0.8 * s.score().busiest
	for i := 0; i < len(s.Flows); i += 1 + len(s.Flows)/sample {
		flow := s.Flows[i]
		s.path, _ = s.site.AppendPath(s.path[:0], s.Hosts[s.home[flow.From]].Ports[0], s.Hosts[s.home[flow.To]].Ports[0])
		if slices.ContainsFunc(s.path[1:], func(p topo.PortID) bool { return s.strain[p] > hot }) {
			flows = append(flows, flow)
		}
	}
	return flows
}
