package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/weft/weft/internal/ib/tools/survey"
	"github.com/weft/weft/internal/ib/tools/survey/diff"
	"github.com/weft/weft/internal/ib/tools/survey/whatif"
	"github.com/weft/weft/internal/job/launch"
)

type diffResult struct {
	Old     survey.Summary `json:"old"`
	New     survey.Summary `json:"new"`
	Changes []diff.Change  `json:"changes"`
	// These are set if both have routes.
	Routes  *diff.Routes   `json:"routes,omitzero"`
	Busiest *whatif.Figure `json:"busiest,omitzero"`
}

func (r diffResult) same() bool {
	return len(r.Changes) == 0 && (r.Routes == nil || r.Routes.Entries == 0)
}

func fabricDiffCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "diff OLD NEW", Short: "Show what changed between two snapshots", Args: operands(2, 2),
		Long: `Show what changed between two snapshots, each a FABRIC as for check: nodes, cables, rates, LIDs and,
if both have them, routes. The exit status is 0 if nothing did, and otherwise 2.`,
		Example: "  weft fabric export sm -o monday.json\n  weft fabric diff monday.json sm",
	}
	var older, newer fabricInput
	older.addNameFlag(cmd)
	cmd.Flags().StringVar(&older.Routes, "old-routes", "", "`file` with the tables of OLD")
	cmd.Flags().StringVar(&newer.Routes, "new-routes", "", "`file` with the tables of NEW")
	present := addJSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		newer.nameMap = older.nameMap
		old, err := older.open(cmd, args[0])
		if err != nil {
			return err
		}
		now, err := newer.open(cmd, args[1])
		if err != nil {
			return err
		}
		bar := startProgress("comparing")
		r := diffResult{Old: old.Summary(), New: now.Summary(), Changes: append([]diff.Change{}, diff.Cabling(old.Fabric, now.Fabric)...)}
		if r.Changes = append(r.Changes, diff.Addresses(old, now)...); old.Routed() && now.Routed() {
			before, after := old.AllToAll(nil), now.AllToAll(nil)
			r.Routes, r.Busiest = new(diff.Routing(old, now)), &whatif.Figure{Before: before.Strain(before.Busiest()), After: after.Strain(after.Busiest())}
		}
		bar.stop()
		if err := present(r, func(s sheet) { showDiff(s, r) }); err != nil || r.same() {
			return err
		}
		return &launch.Failure{Status: statusAttention}
	}
	return cmd
}

func showDiff(s sheet, r diffResult) {
	const most = 20
	s.title(r.Old)
	s.title(r.New)
	for _, section := range []struct{ kind, title, mark string }{
		{diff.NodeRemoved, "Nodes that are gone", s.paint(red, "-")},
		{diff.NodeAdded, "New nodes", s.paint(green, "+")},
		{diff.NodeReplaced, "Replaced nodes", s.paint(yellow, "~")},
		{diff.NodeRenamed, "Renamed nodes", s.paint(yellow, "~")},
		{diff.CableRemoved, "Cables that are gone", s.paint(red, "-")},
		{diff.CableAdded, "New cables", s.paint(green, "+")},
		{diff.CableMoved, "Moved cables", s.paint(yellow, "~")},
		{diff.RateChanged, "Links with another rate", s.paint(yellow, "~")},
		{diff.LIDChanged, "Ports with another LID", s.paint(yellow, "~")},
	} {
		changes := slices.DeleteFunc(slices.Clone(r.Changes), func(c diff.Change) bool { return c.Kind != section.kind })
		if len(changes) > 0 {
			s.heading(fmt.Sprintf("%s (%s)", section.title, survey.Number(len(changes))))
		}
		for _, change := range changes[:min(len(changes), most)] {
			s.line("  %s %s", section.mark, change.Text)
		}
		s.more("  ", most, len(changes))
	}
	if r.Routes != nil && !r.same() {
		s.heading("Routes")
		showRouteChanges(s, *r.Routes)
		s.row("busiest", "%s -> %s", survey.Number(r.Busiest.Before), survey.Count(r.Busiest.After, "route"))
	}
	if r.same() {
		s.line("\n%s", s.paint(green, "Nothing changed."))
	}
	if r.Routes == nil {
		s.line("\n%s", s.paint(faint, "Routes are compared only if both sides have them."))
	}
}

func showRouteChanges(s sheet, r diff.Routes) {
	const most = 3
	s.row("moved", "%s of %s between adapters (%s)", survey.Number(r.Moved), survey.Count(r.Pairs, "route"), percent(float64(r.Moved)/float64(max(r.Pairs, 1))))
	if r.Broken > 0 {
		s.row("broken", "%s", s.paint(red, survey.Count(r.Broken, "route")))
	}
	if r.Mended > 0 {
		s.row("mended", "%s", survey.Count(r.Mended, "route"))
	}
	if r.Entries > 0 {
		s.row("tables", "%s in %s, most of all in", survey.Count(r.Entries, "entry"), survey.Count(len(r.Switches), "switch"))
	}
	for _, sw := range r.Switches[:min(len(r.Switches), most)] {
		s.row("", "%v (%s)", sw.NodeRef, survey.Number(sw.Entries))
	}
}
