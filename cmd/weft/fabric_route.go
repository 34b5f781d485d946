package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/weft/weft/internal/ib/judge/verify"
	"github.com/weft/weft/internal/ib/plan/route"
	"github.com/weft/weft/internal/ib/tools/survey"
	"github.com/weft/weft/internal/ib/tools/survey/check"
)

// trial is one set of routes, measured.
type trial struct {
	Engine      string   `json:"engine"`
	Refused     string   `json:"refused,omitzero"` // why the engine cannot route this fabric
	Busiest     float64  `json:"busiest"`
	Ratio       float64  `json:"ratio_to_bound"`
	Share       float64  `json:"share"`
	MeanHops    float64  `json:"mean_hops"`
	MostHops    int      `json:"most_hops"`
	Lanes       bool     `json:"needs_lanes"`
	Loop        bool     `json:"credit_loop"`
	Unreachable int64    `json:"unreachable_pairs"`
	Seconds     float64  `json:"seconds"`
	Warnings    []string `json:"warnings,omitzero"`
}

type comparison struct {
	Fabric  survey.Summary `json:"fabric"`
	Bound   float64        `json:"lower_bound"`
	Present *trial         `json:"present,omitzero"`
	Engines []*trial       `json:"engines"`
	Best    string         `json:"best,omitzero"`
	Written string         `json:"written,omitzero"`
}

func fabricRouteCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "route FABRIC", Short: "Compare routing engines, and write the best tables", Args: operands(1, 1),
		Long: `Compare routing engines with each other and with the present routes, and write the best tables.

-R lists the engines, or is all. The default is auto.`,
		Example: `  weft fabric route /var/log -R all
  weft fabric route <(ibnetdiscover) -o tables.dump && opensm -R file -U tables.dump`,
	}
	in, present := addFabricInput(cmd), addJSONFlag(cmd)
	output := cmd.Flags().StringP("output", "o", "", "write the best engine's tables to this `file`, for -R file -U FILE")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *output != "" && in.lanes > 1 {
			return errors.New("a file of tables holds no service levels, so -o needs routes that are safe on one lane; leave out --lanes")
		}
		n, err := in.addressed(cmd, args[0])
		if err != nil {
			return err
		}
		c, best, err := compareEngines(in, n)
		if err != nil {
			return err
		}
		if *output != "" && best != nil {
			if err := writeTables(*output, best); err != nil || *output == "-" {
				return err
			}
			c.Written = *output
		}
		if err := present(c, func(s sheet) { showComparison(s, c) }); err != nil || best != nil {
			return err
		}
		return errors.New("no engine that -R names can route this fabric; auto routes any")
	}
	return cmd
}

func compareEngines(in *fabricInput, n *survey.Network) (c *comparison, best *survey.Network, err error) {
	engines := in.engineList()
	if strings.EqualFold(in.engines, "all") {
		engines = slices.DeleteFunc(route.Engines(), func(name string) bool { return name == "file" || name == "torus-2QoS" && in.torus == "" })
	} else if engines = slices.DeleteFunc(engines, func(name string) bool { return strings.EqualFold(name, "no_fallback") }); len(engines) == 0 {
		engines = []string{"auto"}
	}
	request, err := in.request(n, engines...)
	if err != nil {
		return nil, nil, err
	}
	bar := startProgress("measuring")
	defer bar.stop()
	c = &comparison{Fabric: n.Summary(), Bound: n.LowerBound()}
	if n.Routed() {
		c.Present = measureRoutes("present", n)
	}
	var leader *trial
	for i, engine := range engines {
		if bar.begin("routing with "+engine, 0); len(engines) > 1 {
			bar.total.Store(int64(len(engines)))
			bar.done.Store(int64(i))
		}
		request.Options.Engines = []string{engine, "no_fallback"}
		start := time.Now()
		plan, err := route.Compute(request)
		seconds := time.Since(start).Seconds()
		if err != nil {
			_, why, _ := strings.Cut(strings.TrimSuffix(err.Error(), "; and no_fallback forbids another"), "is passed over: ")
			c.Engines = append(c.Engines, &trial{Engine: engine, Refused: cmp.Or(why, err.Error())})
			continue
		}
		routed := n.WithPlan(n.Fabric, plan)
		t := measureRoutes(engine, routed)
		t.Seconds, t.Warnings, c.Engines = seconds, plan.Warnings, append(c.Engines, t)
		if !t.Loop && (leader == nil || t.Busiest < leader.Busiest) {
			leader, best, c.Best = t, routed, engine
		}
	}
	return c, best, nil
}

func measureRoutes(engine string, n *survey.Network) *trial {
	r := check.Run(n, check.Options{RoutesOnly: true})
	return &trial{
		Engine: engine, Busiest: r.Balance.Busiest, Ratio: r.Balance.Ratio, Share: n.Share(), MeanHops: r.Load.MeanHops(), MostHops: r.Load.MostHops,
		Lanes: n.Lanes != nil, Loop: r.HostLoop || r.AnyLoop && n.Plan != nil, Unreachable: r.UnreachablePairs,
	}
}

func writeTables(path string, n *survey.Network) error {
	if err := verify.CheckRouting(n.InService(), n.LIDs, n.Routing).Err(); err != nil {
		return fmt.Errorf("no tables are written, as they have %w", err)
	}
	bar := startProgress("writing " + path)
	defer bar.stop()
	return writeFile(path, func(w io.Writer) error {
		out := bufio.NewWriter(w)
		n.Tables.Dump(out, n.Fabric, n.LIDs, false)
		return out.Flush()
	})
}

func showComparison(s sheet, c *comparison) {
	s.title(c.Fabric)
	s.row("bound", "some link must carry %s\n", survey.Count(c.Bound, "route"))
	rows := [][]string{{"engine", "busiest", "over bound", "share", "hops", "most", "time", ""}}
	for _, t := range slices.Concat([]*trial{c.Present}, c.Engines) {
		if t == nil || t.Refused != "" {
			continue
		}
		var remarks []string
		if t.Loop {
			remarks = append(remarks, s.paint(red, "credit loop"))
		}
		if t.Unreachable > 0 {
			remarks = append(remarks, s.paint(red, survey.Count(t.Unreachable, "unreachable pair")))
		}
		if t.Lanes {
			remarks = append(remarks, "needs lanes")
		}
		if t.Engine == c.Best && len(c.Engines) > 1 {
			remarks = append(remarks, s.paint(green, "best"))
		}
		took := fmt.Sprintf("%.2f s", t.Seconds)
		if t == c.Present {
			took = ""
		}
		rows = append(rows, []string{
			t.Engine, survey.Number(t.Busiest), fmt.Sprintf("%.2fx", t.Ratio), fmt.Sprintf("%.3f", t.Share),
			fmt.Sprintf("%.2f", t.MeanHops), fmt.Sprint(t.MostHops), took, strings.Join(remarks, ", "),
		})
	}
	s.table("lrrrrrrl", rows)
	s.line("%s", s.paint(faint, "  Busiest is routes on one link. Share is a flow's mean share of a link in random permutations."))
	gap := "\n"
	for _, t := range c.Engines {
		for _, text := range slices.Concat(t.Warnings, []string{t.Refused}) {
			if text != "" {
				s.line("%s  %s: %s", gap, t.Engine, text)
				gap = ""
			}
		}
	}
	at := slices.IndexFunc(c.Engines, func(t *trial) bool { return t.Engine == c.Best })
	if at < 0 {
		return
	}
	s.line("")
	switch best, now := c.Engines[at], c.Present; {
	case c.Written != "":
		s.advise("", fmt.Sprintf("The tables of %s are in %s. OpenSM and weft sm load them with `-R file -U %[2]s`. Write them again when the cabling changes.", c.Best, c.Written))
	case now != nil && !now.Loop && now.Unreachable == 0 && now.Busiest <= best.Busiest*1.02:
		s.advise("", "The present routes are as good as these. Keep them.")
	case best.Lanes:
		s.advise("", fmt.Sprintf("Run `weft sm -Q -R %s`, if all your programs ask for path records.", c.Best))
	default:
		s.advise("", fmt.Sprintf("Run `weft sm -R %s` and then `weft sm reroute`, or add `-o FILE` to write its tables for OpenSM.", c.Best))
	}
}
