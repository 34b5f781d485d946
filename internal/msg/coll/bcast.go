package coll

// bcastWide suits small data. bcastNarrow sends each segment of large data only twice
// from a host, and they follow each other down the tree.
func bcastWide(b *builder)   { b.bcast(wideTree) }
func bcastNarrow(b *builder) { b.bcast(binaryTree) }

func (b *builder) bcast(between tree) {
	switch {
	case b.root == Root:
		b.send(b.partner(0), out(0))
	case b.remote > 0:
		if b.rank == 0 {
			b.receive(b.partner(b.root), out(0))
		}
		b.bcastTree(0, out(0), between)
	default:
		b.bcastTree(b.root, out(0), between)
	}
}

// A tree gives a member its parent and its children, where member 0 is the root.
type tree func(me, size int) (parent int, children []int)

// nomialTree lets those with the most descendants hear first.
func nomialTree(radix int) tree {
	return func(me, size int) (parent int, children []int) {
		width := 1
		for width < size && me%(width*radix) == 0 {
			width *= radix
		}
		for stride := width / radix; stride > 0; stride /= radix {
			for child := me + stride; child < min(me+stride*radix, size); child += stride {
				children = append(children, child)
			}
		}
		return me - me%(width*radix), children
	}
}

func wideTree(me, size int) (int, []int) { return nomialTree(netRadix)(me, size) }

func binaryTree(me, size int) (parent int, children []int) {
	for child := 2*me + 1; child < min(2*me+3, size); child++ {
		children = append(children, child)
	}
	return (me - 1) / 2, children
}

// bcastTree brings data to each host once. There, all children of a rank read one copy.
func (b *builder) bcastTree(root int, data place, between tree) {
	if b.hosts == nil {
		b.passDown(b.everyone(), root, data, nomialTree(wideRadix))
		return
	}
	mates, leader := b.hostMates(root)
	if mates.me == leader {
		b.passDown(b.leaders(root), b.hosts.Of(root), data, between)
	}
	b.passDown(mates, leader, data, nomialTree(wideRadix))
}

func (b *builder) passDown(m members, root int, data place, t tree) {
	parent, children := t((m.me-root+m.size)%m.size, m.size)
	if m.me != root {
		b.receive(m.rank((parent+root)%m.size), data)
	}
	for i, child := range children {
		children[i] = m.rank((child + root) % m.size)
	}
	b.sendToAll(children, data)
}
