package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weft/weft/internal/ib/tools/survey"
	"github.com/weft/weft/internal/ib/tools/survey/place"
	"github.com/weft/weft/internal/ib/topo"
	"github.com/weft/weft/internal/job/hosts"
	"github.com/weft/weft/internal/traffic"
)

// hotLink is one direction of a link. Strain is its load, scaled up if it is slower than the fastest between switches.
type hotLink struct {
	survey.LinkRef
	Load   float64 `json:"load"`
	Strain float64 `json:"strain"`
}

type loadFigures struct {
	Sent     float64   `json:"sent"`
	Lost     float64   `json:"lost"`
	MeanHops float64   `json:"mean_hops"`
	Busiest  float64   `json:"busiest"` // between switches
	AtHost   *hotLink  `json:"busiest_at_a_host,omitzero"`
	Speed    float64   `json:"speed"`
	Hot      []hotLink `json:"hot_links"`
}

type loadResult struct {
	Fabric  survey.Summary `json:"fabric"`
	Traffic string         `json:"traffic"`
	Hosts   int            `json:"hosts"`
	Ranks   int            `json:"ranks"`
	Unit    string         `json:"unit"`
	loadFigures
	Placement *placement `json:"placement,omitzero"`
}

type placement struct {
	File  string   `json:"file"`
	Hosts []string `json:"hosts"`
	Flags string   `json:"flags"` // for weft run
	loadFigures
}

func fabricLoadCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "load FABRIC", Short: "Show the hot links of a pattern or a job, and place it better", Args: operands(1, 1),
		Long: "Lay a pattern or a recorded job on the routes, show the hot links, and write a better placement.\n\nThe patterns are:\n" + survey.PatternHelp,
		Example: `  weft fabric load sm --pattern shift:18
  weft fabric load sm --traffic profile -o better.hosts && weft run --hostfile better.hosts ./solver`,
	}
	in, source, present := addFabricInput(cmd), addTrafficFlags(cmd), addJSONFlag(cmd)
	top := cmd.Flags().Uint("top", 10, "list so `many` links")
	output := cmd.Flags().StringP("output", "o", "", "write a better placement to this host`file`")
	spareFile := cmd.Flags().String("spare", "", "host`file` of idle hosts that the placement may use besides the job's own")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *spareFile != "" && *output == "" {
			return errors.New("--spare is for a new placement; name its file with -o")
		}
		n, err := in.load(cmd, args[0])
		if err != nil {
			return err
		}
		job, err := source.job(n)
		if err != nil {
			return err
		}
		var spare []survey.Host
		if *spareFile != "" {
			if spare, _, err = listedHosts(n, *spareFile); err != nil {
				return err
			}
		}
		bar := startProgress("following routes")
		defer bar.stop()
		shown := int(min(*top, math.MaxInt32))
		r := loadResult{Fabric: n.Summary(), Traffic: source.pattern, Hosts: len(job.Hosts), Unit: job.Unit, loadFigures: figuresOf(n, job, shown)}
		if source.matrix != "" {
			r.Traffic = source.matrix
		}
		for _, ranks := range job.Ranks {
			r.Ranks += ranks
		}
		if *output != "" {
			better, flags, err := placeBetter(n, job, spare, source.recorded, bar)
			if err != nil {
				return err
			}
			r.Placement = &placement{File: *output, Flags: fmt.Sprintf("--hostfile %s%s -n %d", *output, flags, r.Ranks), loadFigures: figuresOf(n, better, shown)}
			bar.stop()
			if err := r.Placement.write(better); err != nil || *output == "-" {
				return err
			}
		}
		bar.stop()
		return present(r, func(s sheet) { showLoad(s, r, job.Everyone) })
	}
	return cmd
}

func figuresOf(n *survey.Network, job *survey.Job, shown int) loadFigures {
	load := n.Carry(job)
	hot := func(p topo.PortID) hotLink { return hotLink{survey.LinkOf(n.Fabric, p), load.Ports[p], load.Strain(p)} }
	f := loadFigures{Sent: load.Sent, Lost: load.Lost, MeanHops: load.MeanHops(), Busiest: load.Strain(load.Busiest()), Speed: load.Speed(), Hot: []hotLink{}}
	if p := load.BusiestAtHost(); p != topo.NoPort {
		f.AtHost = new(hot(p))
	}
	for _, p := range load.Hottest() {
		if len(f.Hot) < shown && load.Ports[p] > 0 {
			f.Hot = append(f.Hot, hot(p))
		}
	}
	return f
}

// placeBetter returns the best placement that a hostfile can express, and the flags that go with it.
func placeBetter(n *survey.Network, job *survey.Job, spare []survey.Host, recorded *traffic.Matrix, bar *progress) (best *survey.Job, flags string, err error) {
	improve := func(job *survey.Job) *survey.Job {
		const steps = 1000
		bar.begin("placing ranks", steps)
		return place.Improve(n, job, spare, func(share float64) { bar.done.Store(int64(steps * share)) })
	}
	switch {
	case job.Everyone:
		return nil, "", errors.New("all-to-all loads the same links however its ranks are placed; give another --pattern, or --traffic")
	case slices.ContainsFunc(job.Hosts, func(host survey.Host) bool { return host.Name == "" }):
		return nil, "", errors.New("some adapters' descriptions name no host; list the job's hosts with --hostfile, or name them with --node-name-map")
	case recorded == nil:
		return improve(job), "", nil
	}
	inBlocks := &traffic.Matrix{Hosts: dealRanks(job, hosts.Order{}), Flows: recorded.Flows}
	if best, err = n.Recorded(inBlocks); err != nil {
		return nil, "", err
	}
	best = improve(best)
	// A job that went round its hosts may have had reason to.
	if !slices.Equal(recorded.Hosts, inBlocks.Hosts) && slices.Equal(recorded.Hosts, dealRanks(job, hosts.Order{Balance: true, Cycle: true})) {
		inTurn := improve(job)
		if a, b := n.Carry(inTurn), n.Carry(best); a.Strain(a.Busiest()) < b.Strain(b.Busiest()) {
			return inTurn, " --map-by node", nil
		}
	}
	return best, "", nil
}

// dealRanks returns the host that weft run gives each rank.
func dealRanks(job *survey.Job, order hosts.Order) (names []string) {
	rooms, ranks := make([]hosts.Room, len(job.Ranks)), 0
	for i, count := range job.Ranks {
		rooms[i], ranks = hosts.Room{Free: count, Limit: count}, ranks+count
	}
	dealt, _ := hosts.Deal(ranks, rooms, order) // they fit exactly
	for _, host := range dealt {
		names = append(names, job.Hosts[host].Name)
	}
	return names
}

func (p *placement) write(job *survey.Job) error {
	var text strings.Builder
	for i, host := range job.Hosts {
		// A recorded name may have any user or domain.
		if _, err := hosts.ParseList(host.Name, "the traffic matrix"); err != nil {
			return err
		}
		p.Hosts = append(p.Hosts, host.Name)
		fmt.Fprintf(&text, "%s slots=%d\n", host.Name, job.Ranks[i])
	}
	return writeFile(p.File, func(w io.Writer) error {
		out := bufio.NewWriter(w)
		fmt.Fprintf(out, "# The order matters. It is for weft run with %q.\n%s", p.Flags, &text)
		return out.Flush()
	})
}

func showLoad(s sheet, r loadResult, everyone bool) {
	amount := func(value float64) string { return survey.FormatAmount(value, r.Unit) }
	s.title(r.Fabric)
	s.row("traffic", "%s: %s between %s, over %.2f links between switches on average", r.Traffic, amount(r.Sent), survey.Count(r.Hosts, "host"), r.MeanHops)
	if r.Lost > 0 {
		s.row("lost", "%s", s.paint(red, amount(r.Lost)+" cannot arrive; `weft fabric check` says why"))
	}
	if r.AtHost != nil {
		s.row("at a host", "up to %s, on %s", amount(r.AtHost.Load), r.AtHost.Arrow())
		s.row("speed", "%s of what the adapters allow, if all of it keeps pace", percent(r.Speed))
	}
	if len(r.Hot) > 0 {
		const cells = 20
		s.heading("Hot links")
		rows := [][]string{{"load", "", "rate", "link"}}
		for _, link := range r.Hot {
			rows = append(rows, []string{amount(link.Load), strings.Repeat("#", int(math.Ceil(cells*link.Strain/r.Busiest-1e-9))), link.Rate, link.Arrow()})
		}
		s.table("rlll", rows)
	}
	p := r.Placement
	switch {
	case p != nil && (p.Busiest < r.Busiest || p.Lost < r.Lost):
		s.heading("A better placement")
		s.row("busiest", "%s -> %s, %s less", amount(r.Busiest), amount(p.Busiest), s.paint(green, percent(1-p.Busiest/max(r.Busiest, p.Busiest))))
		s.row("speed", "%s -> %s", percent(r.Speed), percent(p.Speed))
		s.row("hops", "%.2f -> %.2f", r.MeanHops, p.MeanHops)
		s.line("\n%s", s.paint(cyan, "Run it with: weft run "+p.Flags+" PROGRAM"))
	case p != nil:
		s.line("\nNo better placement was found. With that of %s, the busiest link carries %s.", p.File, amount(p.Busiest))
	case !everyone && r.AtHost != nil && r.Speed < 1:
		s.line("\n%s", s.paint(cyan, "Links between switches hold this traffic back. Add `-o FILE` to write a better placement."))
	}
}
