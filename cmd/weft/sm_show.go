package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/manager/api"
)

func showRow(w io.Writer, label, format string, args ...any) {
	fmt.Fprintf(w, "  %-10s%s\n", label, fmt.Sprintf(format, args...))
}

// showRows leaves a long list to --json.
func showRows[T any](w io.Writer, label string, items []T, text func(T) string) {
	const most = 20
	for _, item := range items[:min(len(items), most)] {
		showRow(w, label, "%s", text(item))
	}
	if len(items) > most {
		showRow(w, label, "and %d more, which --json lists", len(items)-most)
	}
}

func needsAttention(s api.Status) bool {
	if s.Subnet == nil {
		return s.Role != "standby"
	}
	return s.Trouble != "" || len(s.Alarms)+len(s.Subnet.Problems) > 0 ||
		slices.ContainsFunc(s.Drained, func(d api.Drain) bool { return d.InUse }) ||
		slices.ContainsFunc(s.Subnet.Managers, func(m api.Manager) bool { return m.Unknown })
}

func showStatus(w io.Writer, s api.Status) {
	place := fmt.Sprintf("port GUID %v", s.GUID)
	if s.Subnet != nil {
		place = fmt.Sprintf("%v, %s", s.Subnet.Port, place)
	}
	fmt.Fprintf(w, "%s on %s, running for %v\n", strings.ToUpper(s.Role), place, time.Since(s.Started).Round(time.Second))
	showSubnet(w, s)
	showRow(w, "work", "%d sweeps, %d packets, %d retries, %d traps", s.Counts["sweeps"], s.Counts["packets_sent"], s.Counts["retries"], s.Counts["traps"])
}

func showSubnet(w io.Writer, s api.Status) {
	if s.Trouble != "" {
		showRow(w, "subnet", "%s", s.Trouble)
	}
	if sum := s.Subnet; sum != nil {
		showRow(w, "nodes", "%d switches, %d adapters, %d routers; %d links; LIDs up to %d", sum.Switches, sum.Adapters, sum.Routers, sum.Links, sum.TopLID)
		showRow(w, "routes", "%s, engine %s", sum.Shape, sum.Engine)
		showRows(w, "manager", sum.Managers, func(m api.Manager) string {
			text := fmt.Sprintf("%v is %s, with priority %d", m.Port, m.Role, m.Priority)
			if m.Unknown {
				text += "; it is UNKNOWN, as it lacks this subnet's SM_Key or is not in allowed_sm_guids"
			}
			return text
		})
		showRows(w, "left out", sum.Problems, func(problem string) string { return problem })
	}
	showRows(w, "drained", s.Drained, func(d api.Drain) string {
		if d.InUse {
			return describeLink(d.Link) + ", but it is STILL IN USE, as no route can go round it"
		}
		return describeLink(d.Link)
	})
	showRows(w, "alarm", s.Alarms, func(a api.Alarm) string { return a.Text })
}

func describeLink(link api.Link) string {
	switch {
	case link.From.Port == 0:
		return "the switch " + strings.TrimSuffix(link.From.String(), "[0]")
	case link.To == nil:
		return fmt.Sprintf("the port %v", link.From)
	}
	return fmt.Sprintf("the cable between %v and %v", link.From, link.To)
}

func showPath(w io.Writer, p api.Path) error {
	fmt.Fprintf(w, "%v (LID %d) to %v (LID %d): %d links, %g Gb/s, MTU %d, SL %d\n", p.From, p.FromLID, p.To, p.ToLID, len(p.Hops), p.Gbps, p.MTU, p.SL)
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, hop := range p.Hops {
		fmt.Fprintf(table, "  %v\t->\t%v\t%s\n", hop.From, hop.To, hop.Rate)
	}
	err := table.Flush()
	if len(p.Partitions) > 0 {
		fmt.Fprintf(w, "They may talk in the partitions %q.\n", p.Partitions)
	} else if p.Partitions != nil {
		fmt.Fprintln(w, "They cannot talk: no partition has both, with one as a full member.")
	}
	return err
}

func showCounters(w io.Writer, counters api.Counters) error {
	fmt.Fprintf(w, "Counters as of %v ago\n", time.Since(counters.Read).Round(time.Second))
	showRows(w, "alarm", counters.Alarms, func(a api.Alarm) string { return a.Text })
	showRows(w, "unread", counters.Unread, api.Port.String)
	if len(counters.Ports) == 0 {
		fmt.Fprintln(w, "No port that was read has any to show.")
	}
	for _, port := range counters.Ports {
		if fmt.Fprint(w, port.From); port.To != nil {
			fmt.Fprintf(w, " to %v, %s", port.To, port.Rate)
		}
		fmt.Fprintln(w)
		for c := range mad.NumCounters {
			if value, has := port.Values[c.String()]; has {
				fmt.Fprintf(w, "  %-30v%d\n", c, value)
			}
		}
	}
	return nil
}

func printable(r rune) rune {
	if r == '\n' || unicode.IsPrint(r) {
		return r
	}
	return ' '
}

func showPartitions(w io.Writer, partitions []api.Partition) error {
	for _, p := range partitions {
		if fmt.Fprintf(w, "# %q, P_Key %s", p.Name, p.Key); p.Full+p.Limited > 0 { // a standby counts none
			fmt.Fprintf(w, ": %d full and %d limited members", p.Full, p.Limited)
		}
		fmt.Fprintln(w, strings.TrimRight("\n"+strings.Map(printable, p.Definition), "\n "))
	}
	return nil
}
