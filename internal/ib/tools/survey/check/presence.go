package check

import (
	"fmt"
	"slices"

	"github.com/weft/weft/internal/ib/tools/survey"
)

// checkPresence finds what no route shows, as the routes know nothing of it.
func (c *checker) checkPresence() {
	if len(slices.Collect(survey.Cables(c.f))) == 0 {
		c.add(Finding{
			Severity: Error, Kind: Unreachable, Text: "the fabric has no link at all",
			Advice: "ibnetdiscover sees no more than this from a port that is down. Choose another with its -C and -P, or see whether the file is cut off.",
		})
	}
	for _, clash := range c.Clashes {
		c.add(Finding{
			Severity: Error, Kind: DuplicateLID, Ports: clash.Ports[:],
			Text:   fmt.Sprintf("%s and %s both have LID %d", c.f.PortName(clash.Ports[0]), c.f.PortName(clash.Ports[1]), clash.LID),
			Advice: "Packets reach only one of them. See that one subnet manager is the master of the whole fabric, and have it sweep.",
		})
	}
}
