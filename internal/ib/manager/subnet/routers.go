package subnet

import (
	"math"
	"strings"

	"github.com/weft/weft/internal/ib/conf"
)

// PrefixRoute names the router port that leads to another subnet. Zero stands for any.
type PrefixRoute struct{ Prefix, Router uint64 }

// ParsePrefixRoutes reads the text of OpenSM's prefix-routes.conf.
func ParsePrefixRoutes(file, text string) (routes []PrefixRoute, err error) {
	for line := range conf.Lines(file, text) {
		var values [2]uint64
		words := strings.Fields(strings.ToLower(line.Text))
		if len(words) != len(values) {
			return nil, line.Errorf("expected a subnet prefix and a router's port GUID, each in hex or *, not %.60q", line.Text)
		}
		for i, word := range words {
			if word == "*" {
				continue
			}
			if values[i], err = conf.Number("0x"+strings.TrimPrefix(word, "0x"), 0, math.MaxUint64); err != nil {
				return nil, line.Errorf("%w", err)
			}
		}
		routes = append(routes, PrefixRoute{values[0], values[1]})
	}
	return routes, nil
}
