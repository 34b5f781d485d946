package check

import (
	"cmp"
	"fmt"

	"github.com/weft/weft/internal/ib/tools/survey"
	"github.com/weft/weft/internal/ib/topo"
)

type model struct {
	kind   topo.Kind
	vendor uint32
	device uint16
}

func compareRates(a, b topo.Rate) int {
	return cmp.Or(cmp.Compare(a.Gbps(), b.Gbps()), cmp.Compare(a.Width, b.Width))
}

// checkRates compares each link with those between the same two models of
// device, so that an older generation in the same fabric is not taken for a fault.
func (c *checker) checkRates() {
	const enough = 3
	modelAt := func(p topo.PortID) model {
		node := &c.f.Nodes[c.f.Ports[p].Node]
		return model{node.Kind, node.Vendor, node.Device}
	}
	models := func(p topo.PortID) [2]model {
		a, b := modelAt(p), modelAt(c.f.Ports[p].Peer)
		if a.kind == b.kind && a.device > b.device {
			a, b = b, a
		}
		return [2]model{a, b}
	}
	kinds := func(p topo.PortID) [2]model {
		return [2]model{{kind: modelAt(p).kind}, {kind: modelAt(c.f.Ports[p].Peer).kind, device: 1}}
	}
	alike, broadly := map[[2]model][]topo.Rate{}, map[[2]model][]topo.Rate{}
	for p := range survey.Cables(c.f) {
		if rate := c.f.Ports[p].Rate; rate.Gbps() > 0 {
			alike[models(p)], broadly[kinds(p)] = append(alike[models(p)], rate), append(broadly[kinds(p)], rate)
		}
	}
	usual := func(groups map[[2]model][]topo.Rate) map[[2]model]topo.Rate {
		rates := map[[2]model]topo.Rate{}
		for key, group := range groups {
			rates[key], _ = commonest(group, compareRates)
		}
		return rates
	}
	ofModels, ofKinds := usual(alike), usual(broadly)
	for p := range survey.Cables(c.f) {
		rate, want := c.f.Ports[p].Rate, ofModels[models(p)]
		switch {
		case compareRates(rate, want) < 0 && c.compareRate(p, want, Warning, "like links between such devices"):
		case rate.Width == 1:
			c.compareRate(p, topo.Rate{Width: 4, Speed: rate.Speed}, Warning, "as on a whole cable")
		case len(alike[models(p)]) < enough:
			c.compareRate(p, ofKinds[kinds(p)], Note, "like most, perhaps because the device is older")
		}
	}
}

// compareRate reports a link that is slower than it should be. A rate that is not known is not judged.
func (c *checker) compareRate(p topo.PortID, want topo.Rate, severity Severity, why string) bool {
	rate := c.f.Ports[p].Rate
	narrow := rate.Width != 0 && rate.Width < want.Width && (rate.Speed == want.Speed || rate.Gbps() < want.Gbps())
	if !narrow && (rate.Gbps() == 0 || rate.Gbps() >= want.Gbps()) {
		return false
	}
	finding := Finding{
		Severity: severity, Kind: SlowLink, Ports: c.ends(p), Text: fmt.Sprintf("%v runs at %v, not %v %s", c.link(p), rate, want, why),
		Advice: "Reseat or replace the cable. If that does not help, see which speeds ibportstate shows as enabled at each end.",
	}
	if narrow {
		finding.Kind, finding.Advice = NarrowLink, "Some of its lanes did not train. Reseat, clean or replace the cable."
	}
	c.add(finding)
	return true
}
