package topo

import "strings"

func ceilDiv(a, b int) int { return (a + b - 1) / b }

// fatTree builds a tree whose leaves have taper ports down for each one up, and
// full bandwidth above that. With rails, a host has an adapter on each of so many
// leaves. Unless told, it uses 36-port switches in two levels where they suffice,
// and otherwise the smallest switches that suffice in three.
func fatTree(k *sketch, s *spec) {
	hosts := s.number("the number of hosts", s.size, 1, int(MaxLID))
	radix := s.option("radix", 0, 2, MaxPorts)
	levels := s.option("levels", 0, 2, 3)
	taper := s.option("taper", 1, 1, MaxPorts-1)
	k.rails = s.option("rails", 1, 1, 32)
	capacity := func(radix, levels int) int {
		leaves := radix
		if levels == 3 {
			leaves *= radix / 2
		}
		return leaves / k.rails * (radix / (taper + 1) * taper)
	}
	if levels == 0 {
		levels = 3
		if radix == 0 && hosts <= capacity(36, 2) {
			radix = 36
		}
		if hosts <= capacity(radix, 2) {
			levels = 2
		}
	}
	if radix == 0 {
		for radix = 2; capacity(radix, levels) < hosts; {
			radix += 2
		}
	}
	if hosts > capacity(radix, levels) {
		s.fail("%d levels of %d-port switches hold only %d hosts", levels, radix, capacity(radix, levels))
		return
	}
	half, up := radix/2, radix/(taper+1)
	down := up * taper
	leaves := ceilDiv(hosts, down) * k.rails
	pods, leavesPerPod, cores := 1, leaves, 0
	if levels == 3 {
		pods, leavesPerPod, cores = ceilDiv(leaves, half), half, up*half
	}
	if !s.fits(hosts*k.rails+leaves+pods*up+cores, radix) {
		return
	}
	k.radix = radix
	var spines []int
	for first := 0; first < leaves; first += leavesPerPod {
		var pod []int
		for leaf := first; leaf < min(first+leavesPerPod, leaves); leaf++ {
			pod = append(pod, k.addSwitch(min(down, hosts-leaf/k.rails*down)))
		}
		for range up {
			spine := k.addSwitch(0)
			spines = append(spines, spine)
			for _, leaf := range pod {
				k.connect(leaf, spine)
			}
		}
	}
	for i := range cores {
		core := k.addSwitch(0)
		for pod := range pods {
			k.connect(spines[pod*up+i/half], core)
		}
	}
}

// grid builds a mesh or, with wrap, a torus.
func grid(k *sketch, s *spec, wrap bool) {
	hosts := s.option("hosts", 4, 0, MaxPorts)
	var sizes []int
	count := 1
	for text := range strings.SplitSeq(s.size, "x") {
		sizes = append(sizes, s.number("each dimension", text, 2, int(MaxLID)))
		count *= sizes[len(sizes)-1]
		if !s.fits(count*(hosts+1), hosts+2*len(sizes)) {
			return
		}
	}
	for range count {
		k.addSwitch(hosts)
	}
	stride := count
	for _, size := range sizes {
		stride /= size
		for sw := range count {
			if at := sw / stride % size; at+1 < size {
				k.connect(sw, sw+stride)
			} else if wrap && size > 2 {
				k.connect(sw, sw-at*stride)
			}
		}
	}
}

// dragonfly builds fully meshed groups with one link between each two of them.
func dragonfly(k *sketch, s *spec) {
	size := s.number("the group size", s.size, 1, MaxPorts)
	hosts := s.option("hosts", ceilDiv(size, 2), 0, MaxPorts)
	global := s.option("global", ceilDiv(size, 2), 1, MaxPorts)
	groups := size*global + 1
	if !s.fits(groups*size*(hosts+1), hosts+size-1+global) {
		return
	}
	for sw := range groups * size {
		k.addSwitch(hosts)
		for other := sw - sw%size; other < sw; other++ {
			k.connect(other, sw)
		}
	}
	for i := range groups {
		for j := i + 1; j < groups; j++ {
			k.connect(i*size+(j-1)/global, j*size+i/global)
		}
	}
}

// irregular builds a ring, which keeps it in one piece, with random chords.
func irregular(k *sketch, s *spec) {
	count := s.number("the number of switches", s.size, 1, int(MaxLID))
	hosts := s.option("hosts", 4, 0, MaxPorts)
	degree := s.option("degree", 4, 2, MaxPorts)
	if !s.fits(count*(hosts+1), hosts+degree) {
		return
	}
	var stubs []int
	for range count {
		sw := k.addSwitch(hosts)
		for range degree - 2 {
			stubs = append(stubs, sw)
		}
	}
	for sw := range count {
		k.connect(sw, (sw+1)%count)
	}
	shuffle(k.rng, stubs)
	for ; len(stubs) > 1; stubs = stubs[2:] {
		k.connect(stubs[0], stubs[1])
	}
}
