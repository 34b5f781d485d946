package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weft/weft/internal/ib/tools/source"
	"github.com/weft/weft/internal/ib/tools/survey"
	"github.com/weft/weft/internal/ib/tools/survey/check"
	"github.com/weft/weft/internal/job/launch"
)

// The statuses of a command that ran, and has something to tell a script. One that could not run has 1.
const (
	statusAttention = 2
	statusBroken    = 3
)

// addCheckFlags returns a function that gives the options of a check.
func addCheckFlags(cmd *cobra.Command, in *fabricInput) func() (check.Options, error) {
	expect := cmd.Flags().String("expect", "", "the `FABRIC` as it should be cabled, such as an earlier snapshot")
	ignore := cmd.Flags().StringSlice("ignore", nil, "leave out these `kinds` of finding, such as single-point")
	return func() (check.Options, error) {
		options := check.Options{Ignore: *ignore}
		for _, kind := range *ignore {
			if !slices.Contains(check.Kinds(), kind) {
				return options, fmt.Errorf("--ignore takes %s, not %.40q", strings.Join(check.Kinds(), ", "), kind)
			}
		}
		if *expect != "" {
			plan, err := (&fabricInput{Source: source.Source{CablingOnly: true}, nameMap: in.nameMap}).open(cmd, *expect)
			if err != nil {
				return options, err
			}
			options.Expect = plan.Fabric
		}
		return options, nil
	}
}

func fabricCheckCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "check FABRIC", Short: "Find broken routes, credit loops, bad cables and weak points", Args: operands(1, 1),
		Long: `Find broken routes, credit loops, bad cables and weak points.

The exit status is 0 if all is well, 2 with warnings, 3 with errors, and 1 if the check could not run.`,
		Example: `  weft fabric check <(ibnetdiscover) --routes <(dump_fts -n)
  weft fabric check sm --expect as-built.json`,
	}
	in := addFabricInput(cmd)
	checkOptions, present := addCheckFlags(cmd, in), addJSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		options, err := checkOptions()
		if err != nil {
			return err
		}
		n, err := in.load(cmd, args[0])
		if err != nil {
			return err
		}
		bar := startProgress("checking")
		report := check.Run(n, options)
		bar.stop()
		switch err := present(report, func(s sheet) { showCheck(s, report) }); {
		case err != nil:
			return err
		case report.Count(check.Error) > 0:
			return &launch.Failure{Status: statusBroken}
		case report.Count(check.Warning) > 0:
			return &launch.Failure{Status: statusAttention}
		}
		return nil
	}
	return cmd
}

func showCheck(s sheet, r *check.Report) {
	s.title(r.Fabric)
	if r.UnreachablePairs == 0 {
		s.row("reach", "all %s of adapters", survey.Count(r.Pairs, "pair"))
	} else {
		s.row("reach", "%s", s.paint(red, fmt.Sprintf("no route for %s of the %s of adapters", survey.Number(r.UnreachablePairs), survey.Count(r.Pairs, "pair"))))
	}
	switch {
	case r.HostLoop:
		s.row("deadlock", "%s", s.paint(red, "possible: the routes hold a credit loop"))
	case r.AnyLoop:
		s.row("deadlock", "no credit loop between adapters, but one with other traffic")
	default:
		s.row("deadlock", "no credit loop")
	}
	if b := r.Balance; b.Link != nil {
		s.row("busiest", "%s on %s", survey.Count(b.Busiest, "route"), b.Link.Arrow())
		s.row("", "%.2f times the lower bound of %s", b.Ratio, survey.Number(b.Bound))
	}
	for rest := r.Findings; len(rest) > 0; {
		count := slices.IndexFunc(rest, func(f check.Finding) bool { return f.Kind != rest[0].Kind || f.Severity != rest[0].Severity })
		if count < 0 {
			count = len(rest)
		}
		showFindings(s, rest[:count])
		rest = rest[count:]
	}
	if errors, warnings := r.Count(check.Error), r.Count(check.Warning); errors+warnings == 0 {
		s.line("\n%s", s.paint(green, "All is well."))
	} else {
		s.line("\n%s and %s.", survey.Count(errors, "error"), survey.Count(warnings, "warning"))
	}
}

// showFindings shows some of one kind and severity, and each piece of advice once.
func showFindings(s sheet, findings []check.Finding) {
	const most = 10
	first := findings[0]
	s.line("\n%s", s.paint([...]string{bold, yellow, red}[first.Severity], fmt.Sprintf("%v: %s", first.Severity, first.Kind)))
	shown := findings[:min(len(findings), most)]
	var advice []string
	for _, finding := range shown {
		s.line("  %s", finding.Text)
		for _, detail := range finding.Details {
			s.line("    %s", detail)
		}
		if !slices.Contains(advice, finding.Advice) {
			advice = append(advice, finding.Advice)
		}
	}
	s.more("  ", len(shown), len(findings))
	for _, text := range advice {
		s.advise("  ", text)
	}
}
