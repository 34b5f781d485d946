package route

import "fmt"

// CheckLoads counts the routes on each channel again, since errors in the
// running counts would show only as a slow loss of balance.
func (p *Plan) CheckLoads() error {
	if p.state.load == nil {
		return nil
	}
	r := newRouter(p.state.routing)
	r.load = make([]int64, len(r.load))
	for _, lid := range r.ownedLIDs() {
		r.open(lid)
		r.pushAll(1)
	}
	for c, load := range p.state.load {
		if load != r.load[c] {
			return fmt.Errorf("%s carries %d routes, not %d", r.PortName(channel(c)), r.load[c], load)
		}
	}
	return nil
}
