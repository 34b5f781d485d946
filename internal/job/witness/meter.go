package witness

import (
	"runtime"
	"strings"

	"github.com/weft/weft/internal/job/profile"
	"github.com/weft/weft/internal/msg/trail"
	"github.com/weft/weft/internal/traffic"
)

// Record returns what a rank has measured, or nil if nothing. The clocks were read before
// it started and once it had ended.
func (r *Rank) Record(rank int, before, after trail.Clock, finalized bool) *profile.Record {
	defer runtime.KeepAlive(r)
	m := r.trail.ReadMeter()
	if m == nil {
		return nil
	}
	length, when := after.Since(before)
	end := m.Last
	if !finalized {
		end = after.Ticks()
		for _, lane := range r.trail.Lanes() {
			if since := lane.Since; since != 0 && since < end { // the call that it never came back from
				call := lane.Last()
				if lane.Inside != 0 {
					call = lane.Inside
				}
				m.Tallies = append(m.Tallies, trail.Tally{Call: call, Count: 1, Ticks: end - since, Longest: end - since})
				m.Timeline = append(m.Timeline, trail.Event{Call: call, Start: since, Ticks: end - since})
			}
		}
	}
	record := &profile.Record{Rank: rank, Start: when(m.Start), Wall: length(max(end, m.Start) - m.Start), Finalized: finalized, Shortest: length(m.Shortest)}
	mappings, numbers := r.trail.Mappings(), map[trail.Call]int32{}
	for _, t := range m.Tallies {
		s := Site{Call: "(calls beyond the first 4,095 sites)"}
		if t.Call != 0 {
			s = r.site(mappings, m.Names, t.Call)
		}
		if strings.HasSuffix(s.Call, ".finalize") {
			s = Site{Call: "mpi.Main, waiting for all ranks"}
		} else if s.Ours && r.trail.IsGo() {
			continue // the call that made it has its time
		}
		place := profile.Place{Call: s.Call, Function: s.Function, File: s.File, Line: s.Line}
		if s.Object != "" || s.Line > 0 {
			place.Where = s.Place()
		}
		numbers[t.Call] = int32(len(record.Sites))
		record.Sites = append(record.Sites, profile.Site{Place: place, Shares: []profile.Share{{
			Rank: rank, Calls: t.Count, Time: length(t.Ticks), Longest: length(t.Longest), Sent: t.Sent, Received: t.Received,
		}}})
	}
	record.Events = make([]profile.Event, 0, len(m.Timeline))
	for _, e := range m.Timeline {
		if number, ok := numbers[e.Call]; ok {
			record.Events = append(record.Events, profile.Event{Site: number, Start: length(e.Start - m.Start), Length: length(e.Ticks), Bytes: e.Bytes})
		}
	}
	for other, p := range m.Peers {
		record.Flows = append(record.Flows,
			traffic.Flow{From: int32(rank), To: int32(other), Bytes: p.To.Bytes, Messages: p.To.Messages},
			traffic.Flow{From: int32(other), To: int32(rank), Bytes: p.From.Bytes, Messages: p.From.Messages})
	}
	return record
}
