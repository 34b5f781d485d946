package place

import (
	"math/rand/v2"
	"slices"

	"github.com/weft/weft/internal/ib/survey"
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

// try swaps the hosts of two crews, unless the cost would rise by more than so much.
func (s *search) try(a, b int32, allowed float64) {
	layBoth := func(sign float64) (rise float64) {
		for _, i := range s.flows[a] {
			rise += s.lay(s.Flows[i], sign)
		}
		for _, i := range s.flows[b] {
			if flow := s.Flows[i]; flow.From != a && flow.To != a {
				rise += s.lay(flow, sign)
			}
		}
		return rise
	}
	s.undo = s.undo[:0]
	rise := layBoth(-1)
	s.home[a], s.home[b] = s.home[b], s.home[a]
	if rise += layBoth(1); rise <= allowed {
		s.guest[s.home[a]], s.guest[s.home[b]] = a, b
		return
	}
	s.home[a], s.home[b] = s.home[b], s.home[a]
	for _, c := range slices.Backward(s.undo) {
		s.strain[c.port] = c.was
	}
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
	routes := int(min(mostRoutes, 4000*float64(len(s.Flows)*rails))) / rounds
	for round := 0; round < rounds && s.score() != (score{}); round++ {
		s.scale, s.squares = 1/slices.Max(s.strain), 1+3*round/rounds
		used := 0
		for _, strain := range s.strain {
			if strain*s.scale > 1e-9 {
				used++
			}
		}
		heat := 0.2 * s.cost() / float64(used) * (1 - float64(round+1)/rounds)
		suspects := s.suspects()
		for spent := 0; spent < routes; spent++ {
			// A crew moves to the switch of a partner or, for other routes, within its own.
			flow := s.Flows[rng.IntN(len(s.Flows))]
			if len(suspects) > 0 && rng.IntN(2) == 0 {
				flow = suspects[rng.IntN(len(suspects))]
			}
			ends := [2]int32{flow.From, flow.To}
			a, near := ends[rng.IntN(2)], beside[s.site.leaf[s.home[ends[rng.IntN(2)]]]]
			if b := s.guest[near[rng.IntN(len(near))]]; a != b && s.Ranks[a] == s.Ranks[b] {
				s.try(a, b, heat*rng.ExpFloat64())
				spent += 2 * rails * (len(s.flows[a]) + len(s.flows[b]))
			}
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
