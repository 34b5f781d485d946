package wire

import (
	"errors"
	"fmt"
	"strings"

	"github.com/weft/weft/internal/job/pmi/layout"
	"github.com/weft/weft/internal/job/pmi/release"
)

// Place is what a rank learns as it joins.
type Place struct {
	Rank   int
	AppNum int // which of the job's programs this rank runs
	CPUs   int // how many CPUs the job's ranks on this host share
	Home   int // the CPU that this rank should start on, or -1
	// Universe is how many processes the hosts have slots for, this job's included.
	Universe int
	// Cluster is set if the launcher has other hosts than this one to put processes on.
	Cluster bool
	// Survives is set if the job goes on when a rank dies; see Departures.
	Survives bool

	Job    uint64   // random, and the same on all ranks of a job
	Secret [32]byte // proves membership of the job
	Parent string   // the port of the job that spawned this one, if any did
	Map    layout.Map
}

const placeNumbers = 8

// Message returns the Welcome that holds p. In every release its first number is
// the version, and its text starts with the launcher's release and a newline.
func (p *Place) Message() Message {
	numbers := []int{Version, p.Rank, p.AppNum, p.CPUs, p.Home, p.Universe, bit(p.Cluster) | bit(p.Survives)<<1, int(p.Job)}
	return Message{Welcome, append(numbers, p.Map.Numbers()...), release.Name() + "\n" + string(p.Secret[:]) + p.Parent}
}

// ReadPlace is the inverse of Place.Message.
func ReadPlace(m Message) (p Place, err error) {
	launcher, text, named := strings.Cut(m.Text, "\n")
	if m.Kind != Welcome || len(m.Numbers) == 0 || m.Numbers[0] != Version {
		if !named {
			launcher = "of an earlier release"
		}
		return p, fmt.Errorf("this program has Weft %s, which cannot work with the launcher's Weft %.60s; build the program again, or use the launcher that came with it", release.Name(), launcher)
	}
	n := m.Numbers
	if len(n) < placeNumbers || len(text) < len(p.Secret) {
		return p, errors.New("malformed welcome")
	}
	p = Place{Rank: n[1], AppNum: n[2], CPUs: n[3], Home: n[4], Universe: n[5], Cluster: n[6]&1 != 0, Survives: n[6]&2 != 0, Job: uint64(n[7])}
	p.Parent = text[copy(p.Secret[:], text):]
	p.Map, err = layout.FromNumbers(n[placeNumbers:])
	return p, err
}
