package route

import "github.com/weft/weft/internal/ib/topo"

// attractGain is the least that a route must save to be moved to a new link.
const attractGain = 0.02

// attract brings some channels into use, and moves no route but onto them.
func (r *router) attract(channels []channel) {
	if len(channels) == 0 {
		return
	}
	// Gathered routes would each find it dearer to leave than to stay.
	r.gather = 0
	defer func() { r.gather = gathering }()
	isNew := make([]bool, len(r.far))
	for _, c := range channels {
		isNew[c] = true
	}
	viaNew := func(c channel) bool {
		for c >= 0 && !isNew[c] {
			c = r.next(r.far[c])
		}
		return c >= 0
	}
	senders := r.senders()
	for _, lid := range r.ownedLIDs() {
		r.open(lid)
		inUse := false
		for _, c := range channels {
			r.draw(c)
			inUse = inUse || r.next(r.near(c)) == c
		}
		if inUse {
			clear(r.flow)
			r.measure(senders)
			for sw := range topo.NodeID(r.Switches) {
				if r.flow[sw] > 0 {
					r.choose(sw, r.flow[sw], attractGain, viaNew)
				}
			}
		}
		r.save()
	}
}

// draw offers channel c to its switch and, if that gains by it, offers the
// better route to the switches around, and so on outwards. A switch that carries
// no traffic moves only to a route with fewer hops.
func (r *router) draw(c channel) {
	sw := r.near(c)
	if current := r.next(sw); current < 0 || current == c || !r.joins(c) || r.hops(c) > r.hops(current) {
		return
	}
	traffic := r.carried(sw)
	shorter := r.hops(c) < r.hops(r.next(sw))
	if traffic == 0 && !shorter || !r.choose(sw, traffic, attractGain, func(x channel) bool { return x == c }) || !shorter {
		return
	}
	for _, from := range r.upstream(nil, sw) {
		for _, l := range r.links[from] {
			if out := r.next(l.far); out >= 0 && r.hops(l.in) < r.hops(out) {
				r.draw(l.in)
			}
		}
	}
}
