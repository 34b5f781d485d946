package place

import (
	"cmp"
	"container/heap"
	"slices"

	"github.com/weft/weft/internal/ib/tools/survey"
)

type edge struct {
	to     int32
	weight float64
}

// graph is the heaviest traffic between crews, and the state of one bisection.
type graph struct {
	edges [][]edge
	side  []int8    // by crew: -1 or 1, and 0 outside the part that is being cut
	gain  []float64 // by how much the cut shrinks if the crew changes sides
	moved []bool
	queue [2]candidates // of the sides -1 and 1
}

func newGraph(job *survey.Job) *graph {
	const heaviest = 32
	count := len(job.Hosts)
	g := &graph{edges: make([][]edge, count), side: make([]int8, count), gain: make([]float64, count), moved: make([]bool, count)}
	sent := make([][]edge, count)
	for _, flow := range job.Flows {
		sent[flow.From] = append(sent[flow.From], edge{flow.To, flow.Amount})
	}
	for from, edges := range sent {
		slices.SortStableFunc(edges, func(a, b edge) int { return cmp.Compare(b.weight, a.weight) })
		for _, e := range edges[:min(len(edges), heaviest)] {
			g.edges[from], g.edges[e.to] = append(g.edges[from], e), append(g.edges[e.to], edge{int32(from), e.weight})
		}
	}
	return g
}

// embed cuts the crews where the hosts part, with little traffic across, and so on down to each switch.
func (g *graph) embed(s *site, crews, hosts, home []int32) {
	at := s.split(hosts)
	if at == 0 {
		for i, crew := range crews {
			home[crew] = hosts[i]
		}
		return
	}
	g.bisect(crews, at)
	g.embed(s, crews[:at], hosts[:at], home)
	g.embed(s, crews[at:], hosts[at:], home)
}

// bisect reorders crews so that little traffic joins the first so many to the rest.
func (g *graph) bisect(crews []int32, size int) {
	const seeds = 4
	var best []int32
	least := 0.0
	slices.Sort(crews)
	for try := range 1 + seeds {
		for i, crew := range crews {
			if g.side[crew] = 1; try == 0 && i < size {
				g.side[crew] = -1
			}
		}
		if try > 0 {
			g.grow(crews, crews[(try-1)*len(crews)/seeds], size)
		}
		for pass := 0; pass < 8 && g.refine(crews); pass++ {
		}
		if cut := g.prepare(crews); best == nil || cut < least {
			best, least = slices.SortedStableFunc(slices.Values(crews), func(a, b int32) int { return cmp.Compare(g.side[a], g.side[b]) }), cut
		}
	}
	for i, crew := range best {
		crews[i], g.side[crew] = crew, 0
	}
}

// prepare works out every gain, and returns the cut.
func (g *graph) prepare(crews []int32) (cut float64) {
	g.queue[0], g.queue[1] = g.queue[0][:0], g.queue[1][:0]
	for _, crew := range crews {
		g.gain[crew], g.moved[crew] = 0, false
		for _, e := range g.edges[crew] {
			together := float64(g.side[crew] * g.side[e.to])
			g.gain[crew] -= together * e.weight
			cut += max(-together, 0) * e.weight
		}
		g.offer(crew)
	}
	return cut
}

func (g *graph) offer(crew int32) {
	heap.Push(&g.queue[max(g.side[crew], 0)], candidate{crew, g.gain[crew]})
}

// take returns the crew of a side that gains most by moving, or -1.
func (g *graph) take(side int8) int32 {
	for queue := &g.queue[max(side, 0)]; queue.Len() > 0; {
		if c := heap.Pop(queue).(candidate); !g.moved[c.crew] && c.gain == g.gain[c.crew] {
			return c.crew
		}
	}
	return -1
}

func (g *graph) move(crew int32) {
	g.side[crew], g.moved[crew] = -g.side[crew], true
	for _, e := range g.edges[crew] {
		if g.side[e.to] != 0 && !g.moved[e.to] {
			g.gain[e.to] -= 2 * float64(g.side[crew]*g.side[e.to]) * e.weight
			g.offer(e.to)
		}
	}
}

// grow gathers a side round one crew.
func (g *graph) grow(crews []int32, seed int32, size int) {
	g.prepare(crews)
	for g.move(seed); size > 1; size-- {
		g.move(g.take(1))
	}
}

// refine is a pass of Fiduccia and Mattheyses: it swaps the best pair of crews,
// even at a loss, again and again, and keeps the swaps up to the least cut.
func (g *graph) refine(crews []int32) (improved bool) {
	const patience = 200
	floor := g.prepare(crews) * 1e-9
	var moves []int32
	gained, most, kept := 0.0, floor, 0
	for side := int8(1); len(moves)-kept < patience; side = -side {
		crew := g.take(side)
		if crew < 0 {
			break
		}
		gained += g.gain[crew]
		g.move(crew)
		if moves = append(moves, crew); side < 0 && gained > most {
			most, kept = gained, len(moves)
		}
	}
	for _, crew := range moves[kept:] {
		g.side[crew] = -g.side[crew]
	}
	return kept > 0
}

type candidate struct {
	crew int32
	gain float64
}

type candidates []candidate

func (c candidates) Len() int           { return len(c) }
func (c candidates) Less(i, j int) bool { return c[i].gain > c[j].gain }
func (c candidates) Swap(i, j int)      { c[i], c[j] = c[j], c[i] }
func (c *candidates) Push(x any)        { *c = append(*c, x.(candidate)) }

func (c *candidates) Pop() any {
	last := (*c)[len(*c)-1]
	*c = (*c)[:len(*c)-1]
	return last
}
