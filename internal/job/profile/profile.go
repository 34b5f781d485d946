// Package profile merges what the ranks of a job have measured, and writes it out.
package profile

import (
	"cmp"
	"slices"
	"time"

	"github.com/weft/weft/internal/traffic"
)

// Profile is a finished job's.
type Profile struct {
	Command string
	Failure string // why the job did not end well, if it did not
	Ranks   []Rank
	Sites   []Site // the most time first
	Traffic traffic.Matrix
}

// Rank sums up one rank.
type Rank struct {
	Host      string
	Measured  bool          // false if it never joined, or its host was lost
	Finalized bool          // false if it died or was stopped
	Wall      time.Duration // from joining to finalizing, or to its death
	Inside    time.Duration // in calls; with threads, more than Wall can be
}

// Place is a function of Weft's, and where the program calls it.
type Place struct {
	Call     string // such as "MPI_Recv"
	Function string // the caller, if it has a name
	File     string
	Line     int
	Where    string // "heat.c:42", or "heat+0x11a9" for code without lines, or empty
}

// Site is the calls from one place.
type Site struct {
	Place
	Shares []Share // of the ranks that made any, in their order
}

// Share is one rank's calls at a site.
type Share struct {
	Rank           int
	Calls          uint64
	Time, Longest  time.Duration
	Sent, Received uint64 // bytes
}

func (s *Share) add(more Share) {
	s.Calls, s.Time, s.Longest = s.Calls+more.Calls, s.Time+more.Time, max(s.Longest, more.Longest)
	s.Sent, s.Received = s.Sent+more.Sent, s.Received+more.Received
}

// Total sums the shares. Its Rank means nothing.
func (s *Site) Total() (total Share) {
	for _, share := range s.Shares {
		total.add(share)
	}
	return total
}

// Record is what one process measured.
type Record struct {
	Rank      int
	Start     time.Time
	Wall      time.Duration
	Finalized bool
	Sites     []Site // each with one share; a place may come more than once
	Flows     []traffic.Flow
	Events    []Event
	Shortest  time.Duration // shorter calls are not among the events
}

// Event is one call on the timeline.
type Event struct {
	Site          int32
	Start, Length time.Duration
	Bytes         uint64
}

// Merge makes the profile of a job whose ranks ran on these hosts. It sorts the records.
func Merge(hosts []string, records []*Record) *Profile {
	p := &Profile{Ranks: make([]Rank, len(hosts)), Traffic: traffic.Matrix{Hosts: hosts}}
	for i, host := range hosts {
		p.Ranks[i].Host = host
	}
	slices.SortStableFunc(records, func(a, b *Record) int { return a.Rank - b.Rank })
	numbers, flows := map[Place]int{}, map[[2]int32]traffic.Flow{}
	for _, r := range records {
		rank := &p.Ranks[r.Rank]
		rank.Measured, rank.Finalized, rank.Wall = true, r.Finalized, rank.Wall+r.Wall
		for _, s := range r.Sites {
			if _, known := numbers[s.Place]; !known {
				numbers[s.Place], p.Sites = len(p.Sites), append(p.Sites, Site{Place: s.Place})
			}
			site := &p.Sites[numbers[s.Place]]
			if n := len(site.Shares); n == 0 || site.Shares[n-1].Rank != r.Rank {
				site.Shares = append(site.Shares, Share{Rank: r.Rank})
			}
			site.Shares[len(site.Shares)-1].add(s.Shares[0])
			rank.Inside += s.Shares[0].Time
		}
		for _, f := range r.Flows {
			if pair := [2]int32{f.From, f.To}; f.Messages > 0 && int(max(f.From, f.To)) < len(hosts) {
				f.Bytes, f.Messages = f.Bytes+flows[pair].Bytes, f.Messages+flows[pair].Messages
				flows[pair] = f
			}
		}
	}
	for _, f := range flows {
		p.Traffic.Flows = append(p.Traffic.Flows, f)
	}
	slices.SortFunc(p.Traffic.Flows, func(a, b traffic.Flow) int { return int(cmp.Or(a.From-b.From, a.To-b.To)) })
	times := make(map[Place]time.Duration, len(p.Sites))
	for _, s := range p.Sites {
		times[s.Place] = s.Total().Time
	}
	slices.SortStableFunc(p.Sites, func(a, b Site) int { return cmp.Compare(times[b.Place], times[a.Place]) })
	return p
}
