package profile

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/weft/weft/internal/traffic"
)

// short gives a time to three digits.
func short(d time.Duration) string {
	unit := time.Duration(1)
	for d/unit >= 1000 {
		unit *= 10
	}
	return d.Round(unit).String()
}

func size(bytes uint64) string {
	value, unit := float64(bytes), 0
	for ; value >= 999.5; unit++ {
		value /= 1000
	}
	return fmt.Sprintf("%.3g %s", value, []string{"B", "kB", "MB", "GB", "TB", "PB", "EB"}[unit])
}

// plain keeps a name from breaking a table or steering a terminal.
func plain(text string) string { return strings.Join(strings.FieldsFunc(text, unicode.IsControl), " ") }

func (p *Profile) totals() (wall, inside time.Duration, measured int) {
	for _, r := range p.Ranks {
		if r.Measured {
			wall, inside, measured = wall+r.Wall, inside+r.Inside, measured+1
		}
	}
	return max(wall, 1), inside, max(measured, 1)
}

func percent(part, whole time.Duration) float64 { return 100 * float64(part) / float64(whole) }

// Headline is the profile in one line.
func (p *Profile) Headline() string {
	wall, inside, _ := p.totals()
	line := fmt.Sprintf("calls took %.1f%% of the ranks' time", percent(inside, wall))
	if len(p.Sites) > 0 {
		top := p.Sites[0]
		line += fmt.Sprintf(", most of all %s (%.1f%%)", plain(strings.TrimSuffix(top.Call+" at "+top.Where, " at ")), percent(top.Total().Time, wall))
	}
	return line
}

// Imbalance returns the rank that spent longest outside calls, that time, and the mean of all ranks.
func (p *Profile) Imbalance() (busiest int, most, mean time.Duration) {
	_, _, measured := p.totals()
	for i, r := range p.Ranks {
		outside := max(r.Wall-r.Inside, 0)
		if mean += outside / time.Duration(measured); outside > most {
			busiest, most = i, outside
		}
	}
	return busiest, most, mean
}

func (p *Profile) writeSummary(w io.Writer) error {
	const sitesShown, flowsShown = 15, 5
	wall, _, measured := p.totals()
	fmt.Fprintf(w, "%s\n%d ranks ran for %s on average, and %s.\n", plain(p.Command), len(p.Ranks), short(wall/time.Duration(measured)), p.Headline())
	if p.Failure != "" {
		fmt.Fprintf(w, "The job failed: %s\n", plain(p.Failure))
	}
	if lost := len(slices.DeleteFunc(slices.Clone(p.Ranks), func(r Rank) bool { return !r.Measured || r.Finalized })); lost > 0 && p.Failure == "" {
		fmt.Fprintf(w, "Ranks that were lost on the way: %d.\n", lost)
	}
	if missing := len(p.Ranks) - measured; missing > 0 {
		fmt.Fprintf(w, "Ranks that left no measurements: %d.\n", missing)
	}
	if busiest, most, mean := p.Imbalance(); mean > 0 {
		fmt.Fprintf(w, "Imbalance: rank %d computed for %s, %.0f%% longer than the mean of %s.\n", busiest, short(most), percent(most-mean, mean), short(mean))
	}

	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nTIME\tCALL\tSITE\tCALLS\tSENT\tRECEIVED\tLEAST (RANK)\tMEAN\tMOST (RANK)")
	byTime := func(a, b Share) int { return cmp.Compare(a.Time, b.Time) }
	for _, s := range p.Sites[:min(len(p.Sites), sitesShown)] {
		total, least, most := s.Total(), slices.MinFunc(s.Shares, byTime), slices.MaxFunc(s.Shares, byTime)
		fmt.Fprintf(table, "%.1f%%\t%s\t%s\t%d\t%s\t%s\t%s (%d)\t%s\t%s (%d)\n", percent(total.Time, wall), plain(s.Call), plain(s.Where), total.Calls,
			size(total.Sent), size(total.Received), short(least.Time), least.Rank, short(total.Time/time.Duration(len(s.Shares))), short(most.Time), most.Rank)
	}
	if more := len(p.Sites) - sitesShown; more > 0 {
		fmt.Fprintf(table, "sites.json has %d more.\n", more)
	}

	var all, far uint64
	for _, f := range p.Traffic.Flows {
		if all += f.Bytes; p.Ranks[f.From].Host != p.Ranks[f.To].Host {
			far += f.Bytes
		}
	}
	fmt.Fprintf(table, "\nTraffic: %s, of which %s between hosts.\n", size(all), size(far))
	flows := slices.SortedStableFunc(slices.Values(p.Traffic.Flows), func(a, b traffic.Flow) int { return cmp.Compare(b.Bytes, a.Bytes) })
	for _, f := range flows[:min(len(flows), flowsShown)] {
		fmt.Fprintf(table, "rank %d to %d\t%s\t%d messages\n", f.From, f.To, size(f.Bytes), f.Messages)
	}
	return table.Flush()
}
