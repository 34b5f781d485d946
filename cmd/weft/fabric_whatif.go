package main

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/spf13/cobra"

	"github.com/weft/weft/internal/ib/names"
	"github.com/weft/weft/internal/ib/tools/survey"
	"github.com/weft/weft/internal/ib/tools/survey/export"
	"github.com/weft/weft/internal/ib/tools/survey/whatif"
	"github.com/weft/weft/internal/ib/topo"
	"github.com/weft/weft/internal/job/launch"
)

type whatIfResult struct {
	Fabric   survey.Summary `json:"fabric"`
	Replaced int64          `json:"routes_replaced_first"`
	Removed  []string       `json:"removed,omitzero"`
	*whatif.Outcome
	*whatif.Ranking
}

func fabricWhatIfCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "what-if FABRIC [PORT|SWITCH]...", Short: "Take out cables or switches, or rank all single failures", Args: operands(1, 0),
		Long: `Take out the cables at some ports, or whole switches, and see who is cut off, which routes move and
what bandwidth is lost once weft sm has repaired the routes. The exit status is 2 if any adapter is cut off.
With nothing to take out, rank all single failures.

` + names.Help,
		Example: "  weft fabric what-if sm 'leaf 3/19' spine2\n  weft fabric what-if fabric.net --top 20",
	}
	in, present := addFabricInput(cmd), addJSONFlag(cmd)
	top := cmd.Flags().Uint("top", 5, "show so `many` cables, and switches of each level")
	exact := cmd.Flags().Bool("exact", false, "simulate every failure, however long that takes")
	output := cmd.Flags().StringP("output", "o", "", "write a snapshot of the fabric afterwards to this `file`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *output != "" && len(args) == 1 {
			return errors.New("-o needs a cable or a switch to take out")
		}
		n, err := in.load(cmd, args[0])
		if err != nil {
			return err
		}
		result := whatIfResult{Fabric: n.Summary()}
		ports, err := findFailures(n.Fabric, args[1:], &result.Removed)
		if err != nil {
			return err
		}
		bar := startProgress("repairing routes")
		defer bar.stop()
		bench, err := in.bench(n)
		if err != nil {
			return err
		}
		var after *survey.Network
		shown := int(min(*top, math.MaxInt32))
		if result.Replaced = bench.Replaced; len(ports) > 0 {
			result.Outcome, after, err = bench.Remove(ports)
		} else {
			simulate := max(shown, bench.Affordable())
			if *exact {
				simulate = math.MaxInt
			}
			result.Ranking, err = bench.Rank(simulate, func(of int) { bar.total.Store(int64(of)); bar.done.Add(1) })
		}
		if bar.stop(); err == nil && *output != "" {
			err = writeFile(*output, after.WriteSnapshot)
		}
		if err == nil && *output != "-" {
			err = present(result, func(s sheet) { showWhatIf(s, result, shown) })
		}
		if err == nil && result.Outcome != nil && len(result.CutOff) > 0 {
			return &launch.Failure{Status: statusAttention}
		}
		return err
	}
	return cmd
}

// bench repairs with the engines of -R or, for a manager's routes in lanes, with its own.
func (in *fabricInput) bench(n *survey.Network) (*whatif.Bench, error) {
	request, err := in.request(n, in.engineList()...)
	if err != nil {
		return nil, err
	}
	if n.Plan == nil && n.Lanes != nil && n.Engine != "" {
		const usual = 8
		if request.Options.Engines = []string{n.Engine}; request.Lanes == 1 {
			request.Lanes = usual
		}
	}
	return whatif.New(n, request)
}

func findFailures(f *topo.Fabric, texts []string, described *[]string) (ports []topo.PortID, err error) {
	for _, text := range texts {
		switch place, err := names.Find(f, text); {
		case err != nil:
			return nil, err
		case place.Port == topo.NoPort || f.Ports[place.Port].Num == 0:
			ports, *described = append(ports, whatif.PortsOf(f, place.Node)...), append(*described, f.NodeName(place.Node))
		case f.Ports[place.Port].Peer == topo.NoPort:
			return nil, fmt.Errorf("%s has no link", f.PortName(place.Port))
		default:
			ports, *described = append(ports, place.Port), append(*described, survey.LinkOf(f, place.Port).String())
		}
	}
	return ports, nil
}

func showWhatIf(s sheet, r whatIfResult, shown int) {
	s.title(r.Fabric)
	if r.Replaced > 0 {
		s.row("", "weft sm would replace %s of these at once; the figures start from there", survey.Number(r.Replaced))
	}
	if r.Outcome != nil {
		showOutcome(s, r.Removed, r.Outcome)
		return
	}
	s.row("busiest", "%s", survey.Count(r.Ranking.Busiest, "route"))
	levels := r.ByLevel()
	for level, failures := range levels {
		where := ""
		if len(levels) > 1 {
			where = fmt.Sprint(" at level ", level)
		}
		showFailures(s, "switch", where, failures, shown)
	}
	showFailures(s, "cable", " between switches", r.Cables, shown)
	s.line("")
	s.advise("", "Name one of these after the fabric to see its failure in full. A host's own cable cuts off just that adapter.")
}

func showFailures(s sheet, kind, where string, failures []*whatif.Failure, shown int) {
	if len(failures) == 0 {
		return
	}
	s.heading(fmt.Sprintf("The worst of %s%s", survey.Count(len(failures), kind), where))
	rows := [][]string{{"cut off", "bandwidth lost", "busiest then", "routes carried", kind}}
	for _, f := range failures[:min(shown, len(failures))] {
		name := fmt.Sprint(f.Switch)
		if f.Cable != nil {
			name = f.Cable.String()
		}
		rows = append(rows, []string{survey.Number(f.CutOff), percent(max(f.Loss, 0)), survey.Number(f.Busiest), survey.Number(f.Carried), name})
	}
	s.table("rrrrl", rows)
	if at := slices.IndexFunc(failures, func(f *whatif.Failure) bool { return !f.Simulated }); at >= 0 {
		s.line("%s", s.paint(faint, fmt.Sprintf("  The %d that seemed worst were simulated, and the rest estimated; --exact simulates all.", at)))
	}
}

func showOutcome(s sheet, removed []string, o *whatif.Outcome) {
	const most = 5
	s.line("")
	for _, name := range removed {
		s.line("%s", s.paint(bold, "Without "+name))
	}
	if len(o.CutOff) == 0 {
		s.row("cut off", "%s", s.paint(green, "nobody"))
	} else {
		s.row("cut off", "%s", s.paint(red, survey.Count(len(o.CutOff), "adapter")))
		for _, port := range o.CutOff[:min(len(o.CutOff), most)] {
			s.row("", "%v", port)
		}
		s.more("              ", most, len(o.CutOff))
	}
	s.row("down", "%s, until the manager repairs them", survey.Count(o.Interrupted, "route"))
	showRouteChanges(s, o.Routes)
	if o.BusiestLink != nil {
		s.row("busiest", "%s -> %s, on %s", survey.Number(o.Busiest.Before), survey.Count(o.Busiest.After, "route"), o.BusiestLink.Arrow())
		s.row("", "the lower bound goes from %s to %s", survey.Number(o.Bound.Before), survey.Number(o.Bound.After))
	}
	s.row("all-to-all", "%s -> %s of the adapters' rate; %s of the bandwidth is lost", percent(o.Speed.Before), percent(o.Speed.After), percent(max(o.Loss, 0)))
	for _, warning := range o.Warnings {
		s.row("warning", "%s", warning)
	}
	s.line("")
	switch {
	case len(o.LostHosts) > 0:
		s.line("%s", s.paint(cyan, "First move the jobs off "+export.Hostlist(o.LostHosts)))
	case len(o.CutOff) > 0:
		s.advise("", "Jobs that use those adapters will fail, though no named host loses all of its own.")
	case o.Interrupted > 0:
		s.advise("", "Every host stays in reach. Use `weft sm drain` first, and no route is down meanwhile.")
	default:
		s.advise("", "No route between hosts needs this.")
	}
}
