package survey

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/weft/weft/internal/ib/topo"
	"github.com/weft/weft/internal/traffic"
)

// PatternHelp describes what Pattern takes.
const PatternHelp = `all-to-all        each adapter sends to each other
shift[:N]         each host sends to the Nth after it; by default, half way round
ring-allreduce    each host sends to the next, as in a ring allreduce
random[:SEED]     each host sends to one other, and receives from one`

// Job is traffic between hosts.
type Job struct {
	Hosts    []Host
	Ranks    []int // by host
	Flows    []Flow
	Everyone bool // in place of Flows: each adapter sends to each other
	Unit     string
}

// Flow is traffic from one host of a job to another.
type Flow struct {
	From, To int32
	Amount   float64
}

// RailCount returns among how many pairs of adapters two hosts share their traffic.
func RailCount(from, to Host) int { return max(len(from.Ports), len(to.Ports)) }

// Rails yields those pairs: the first adapter with the first, and so on.
func Rails(from, to Host) iter.Seq2[topo.PortID, topo.PortID] {
	return func(yield func(from, to topo.PortID) bool) {
		for rail := range RailCount(from, to) {
			if !yield(from.Ports[rail%len(from.Ports)], to.Ports[rail%len(to.Ports)]) {
				return
			}
		}
	}
}

// Pattern returns a job of one rank on each host; see PatternHelp.
func Pattern(text string, hosts []Host) (*Job, error) {
	count := len(hosts)
	if count < 2 {
		return nil, errors.New("a pattern needs two hosts or more, each cabled to a switch")
	}
	job := &Job{Hosts: hosts, Ranks: slices.Repeat([]int{1}, count), Unit: Flows}
	name, argument, given := strings.Cut(strings.ToLower(strings.TrimSpace(text)), ":")
	number, err := strconv.ParseUint(argument, 10, 31)
	if given && err != nil {
		return nil, fmt.Errorf("pattern %.40q: %.20q is not a whole number", text, argument)
	}
	ring, step := make([]int32, count), 1
	for i := range ring {
		ring[i] = int32(i)
	}
	switch name = strings.NewReplacer("-", "", "_", "", " ", "").Replace(name); {
	case name == "alltoall" && !given:
		job.Everyone, job.Unit = true, Routes
		return job, nil
	case (name == "ringallreduce" || name == "ring") && !given:
	case name == "shift":
		if step = int(number) % count; !given {
			step = count / 2
		} else if step == 0 {
			return nil, fmt.Errorf("pattern %.40q: each of the %d hosts would send to itself", text, count)
		}
	case name == "random":
		rand.New(rand.NewPCG(number, 0)).Shuffle(count, func(i, j int) { ring[i], ring[j] = ring[j], ring[i] })
	default:
		return nil, fmt.Errorf("pattern %.40q is not one of:\n%s", text, PatternHelp)
	}
	for i, from := range ring {
		job.Flows = append(job.Flows, Flow{from, ring[(i+step)%count], 1})
	}
	return job, nil
}

// Recorded returns the job of a traffic matrix. Its hosts are in the order of
// their first ranks, and traffic within a host is left out.
func (n *Network) Recorded(m *traffic.Matrix) (*Job, error) {
	job, index, hostOf := &Job{Unit: Bytes}, map[string]int32{}, make([]int32, len(m.Hosts))
	var names []string
	for rank, name := range m.Hosts {
		if _, known := index[name]; !known {
			index[name], names, job.Ranks = int32(len(names)), append(names, name), append(job.Ranks, 0)
		}
		hostOf[rank] = index[name]
		job.Ranks[hostOf[rank]]++
	}
	sums := map[[2]int32]float64{}
	for _, flow := range m.Flows {
		if from, to := hostOf[flow.From], hostOf[flow.To]; from != to && flow.Bytes > 0 {
			sums[[2]int32{from, to}] += float64(flow.Bytes)
		}
	}
	for pair, amount := range sums {
		job.Flows = append(job.Flows, Flow{pair[0], pair[1], amount})
	}
	slices.SortFunc(job.Flows, func(a, b Flow) int { return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.To, b.To)) })
	var err error
	job.Hosts, err = n.FindHosts(names)
	return job, err
}
