package check

import (
	"fmt"

	"github.com/weft/weft/internal/ib/tools/survey"
	"github.com/weft/weft/internal/ib/tools/survey/diff"
	"github.com/weft/weft/internal/ib/topo"
)

// checkPlan compares the cabling with what it should be.
func (c *checker) checkPlan(plan *topo.Fabric) {
	for _, change := range diff.Cabling(plan, c.f) {
		finding := Finding{Severity: Warning, Ports: change.Ports, Nodes: change.Nodes}
		switch change.Kind {
		case diff.NodeRemoved:
			finding.Kind, finding.Text = MissingNode, fmt.Sprintf("%v is in the plan, and not in the fabric", change.Node)
			finding.Advice = "See whether it is switched on. Nodes are matched by GUID, or else by name."
		case diff.NodeAdded:
			finding.Severity, finding.Kind, finding.Text = Note, Unplanned, fmt.Sprintf("%v is not in the plan", change.Node)
		case diff.CableRemoved:
			finding.Kind, finding.Text, finding.Advice = MissingCable, fmt.Sprintf("%v is in the plan, and has no link", change.Was), missingAdvice
		case diff.CableAdded:
			finding.Kind, finding.Text = Unplanned, fmt.Sprintf("the cable %v is not in the plan", change.Now)
			finding.Advice = "Remove it, or add it to the plan."
		case diff.CableMoved:
			finding.Kind, finding.Text = MisplacedCable, fmt.Sprintf("%v goes to %v, and should go to %v", change.Now.From, change.Now.To, change.Was.To)
			finding.Advice = "Move the far end of the cable."
		case diff.RateChanged:
			if want, _ := topo.ParseRate(change.Was.Rate); want.Gbps() > 0 {
				c.compareRate(change.Ports[0], want, Warning, "as planned")
			}
			continue
		default:
			continue
		}
		if change.Cables > 0 {
			finding.Details = []string{"with " + survey.Count(change.Cables, "cable")}
		}
		c.add(finding)
	}
}
