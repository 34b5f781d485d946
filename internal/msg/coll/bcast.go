package coll

func bcast(b *builder) {
	switch {
	case b.root == Root:
		b.send(b.partner(0), out(0))
	case b.remote > 0:
		if b.rank == 0 {
			b.receive(b.partner(b.root), out(0))
		}
		b.bcastTree(0, out(0))
	default:
		b.bcastTree(b.root, out(0))
	}
}

// bcastTree spreads data down a wide tree. All children of a rank read one copy,
// and those with the most descendants hear first.
func (b *builder) bcastTree(root int, data place) {
	me, width := (b.rank-root+b.size)%b.size, 1
	for ; width < b.size && me%(width*wideRadix) == 0; width *= wideRadix {
	}
	if me != 0 {
		b.receive((me-me%(width*wideRadix)+root)%b.size, data)
	}
	var children []int
	for stride := width / wideRadix; stride > 0; stride /= wideRadix {
		for child := me + stride; child < min(me+stride*wideRadix, b.size); child += stride {
			children = append(children, (child+root)%b.size)
		}
	}
	b.sendToAll(children, data)
}
