package pmi

import (
	"fmt"
	"os"
	"strings"

	"github.com/weft/weft/internal/job/pmi/wire"
)

// Leaks shows the user what a rank has not freed, a line for each kind and place. Weft's
// launcher merges the lines of all ranks.
func (c *Client) Leaks(rank int, lines []string) {
	if !c.Tell(wire.Message{Kind: wire.Leaks, Text: strings.Join(lines, "\n")}) {
		prefix := fmt.Sprintf("weft: --check: rank %d never freed ", rank)
		fmt.Fprintln(os.Stderr, prefix+strings.Join(lines, "\n"+prefix))
	}
}
