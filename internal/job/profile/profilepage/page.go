// Package profilepage shows a job's profile on one HTML page.
package profilepage

import (
	"cmp"
	"embed"
	"io"
	"slices"

	"github.com/weft/weft/internal/job/profile"
	"github.com/weft/weft/internal/page"
)

//go:embed assets
var assets embed.FS

// File is the page's name in a profile's directory.
const File = "profile.html"

// These keep the page of any job to a few megabytes.
const (
	mostSites  = 2000
	mostShares = 500_000 // of all sites together
)

// data is described in assets/types.js. Times are in seconds.
type data struct {
	Command  string   `json:"command"`
	Failure  string   `json:"failure"`
	Hosts    []string `json:"hosts"`
	Ranks    []rank   `json:"ranks"`
	Sites    []site   `json:"sites"`
	AllSites int      `json:"allSites"`
	ByRank   matrix   `json:"byRank"`
	ByHost   matrix   `json:"byHost"`
	FarBytes uint64   `json:"farBytes"`
}

type rank struct {
	Host     int     `json:"host"`
	Measured bool    `json:"measured"`
	Wall     float64 `json:"wall"`
	Inside   float64 `json:"inside"`
}

type site struct {
	Call     string  `json:"call"`
	Where    string  `json:"where"`
	Function string  `json:"function"`
	File     string  `json:"file"`
	Callers  int     `json:"callers"`
	Calls    uint64  `json:"calls"`
	Sent     uint64  `json:"sent"`
	Received uint64  `json:"received"`
	Time     float64 `json:"time"`
	Longest  float64 `json:"longest"`
	Most     float64 `json:"most"`
	MostRank int     `json:"mostRank"`

	Ranks []int     `json:"ranks,omitzero"`
	Times []float32 `json:"times,omitzero"`
}

// Write writes the page of a profile.
func Write(w io.Writer, p *profile.Profile) error {
	packed, err := page.Pack(dataOf(p))
	if err != nil {
		return err
	}
	return page.Write(w, "Profile of "+p.Command+" · Weft", assets, packed)
}

func dataOf(p *profile.Profile) data {
	d := data{Command: p.Command, Failure: p.Failure, Sites: []site{}, AllSites: len(p.Sites)}
	hosts := map[string]int{}
	for _, r := range p.Ranks {
		if _, known := hosts[r.Host]; !known {
			hosts[r.Host], d.Hosts = len(d.Hosts), append(d.Hosts, r.Host)
		}
		d.Ranks = append(d.Ranks, rank{hosts[r.Host], r.Measured, r.Wall.Seconds(), r.Inside.Seconds()})
	}
	room := mostShares
	for _, s := range p.Sites[:min(len(p.Sites), mostSites)] {
		total, most := s.Total(), slices.MaxFunc(s.Shares, func(a, b profile.Share) int { return cmp.Compare(a.Time, b.Time) })
		shown := site{
			Call: s.Call, Where: s.Where, Function: s.Function, File: s.File, Callers: len(s.Shares), Calls: total.Calls, Sent: total.Sent,
			Received: total.Received, Time: total.Time.Seconds(), Longest: total.Longest.Seconds(), Most: most.Time.Seconds(), MostRank: most.Rank,
		}
		if room -= len(s.Shares); room >= 0 {
			for _, share := range s.Shares {
				shown.Ranks, shown.Times = append(shown.Ranks, share.Rank), append(shown.Times, float32(share.Time.Seconds()))
			}
		}
		d.Sites = append(d.Sites, shown)
	}
	d.ByRank = gather(p.Traffic.Flows, len(d.Ranks), func(rank int32) int { return int(rank) })
	d.ByHost = gather(p.Traffic.Flows, len(d.Hosts), func(rank int32) int { return d.Ranks[rank].Host })
	for _, f := range p.Traffic.Flows {
		if d.Ranks[f.From].Host != d.Ranks[f.To].Host {
			d.FarBytes += f.Bytes
		}
	}
	return d
}
