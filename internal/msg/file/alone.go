package file

import "github.com/weft/weft/internal/msg/datatype"

// A system call costs about as much as copying this many bytes of a local file, and
// for any other file far more.
const (
	localCall  = 4 << 10
	remoteCall = 64 << 10
)

// alone moves a transfer's data without the other ranks.
func (t *transfer) alone() error {
	d := &t.file.disk
	switch {
	case t.moved == t.size:
		return nil
	case t.atomic || d.alwaysLocks:
		return d.exclusively(t.Write, t.low, t.high, t.moveAll)
	}
	return t.moveAll()
}

func (t *transfer) hastens(size int64) bool {
	return t.Write && t.tuning.behind > 0 && size >= t.tuning.behind
}

func (t *transfer) gapless() bool { return t.ascends && t.high-t.low == t.size }

func (t *transfer) moveAll() error {
	d, gapless := &t.file.disk, t.gapless()
	if gapless && t.Write {
		d.reserve(t.low, t.size)
	}
	if gapless && t.memory.Dense() && !t.hastens(t.size) {
		var err error
		t.moved, err = d.move(t.Write, t.memory.Base, t.size, t.low)
		return err
	}
	for t.moved < t.size {
		s := t.nextStretch()
		n, err := t.moveStretch(&s)
		if t.moved += n; err != nil || n < s.size {
			return err
		}
		if gapless && t.hastens(t.size) {
			d.hasten(s.low, s.size)
		}
	}
	return nil
}

// stretch is the next size bytes of a transfer. If that ascends they lie in the
// range [low, high) of the file, which is within one window.
type stretch struct{ size, low, high int64 }

// below counts the bytes of the transfer, from an offset in it on, that lie below a
// position in the file.
func (t *transfer) below(at, from int64) int64 {
	return t.view.tile.Below(at-t.view.Displacement, t.start+from, t.size-from)
}

func (t *transfer) nextStretch() stretch {
	window := t.tuning.window
	if !t.ascends {
		return stretch{size: min(t.size-t.moved, window)}
	}
	low, _ := t.view.locate(t.start + t.moved)
	size := t.below(low+min(window-low%window, t.high-low), t.moved)
	last, _ := t.view.locate(t.start + t.moved + size - 1)
	return stretch{size, low, last + 1}
}

// inFile is the view's stream, in memory where addr stands for a position in the file.
func (t *transfer) inFile(addr uintptr, at int64) datatype.View {
	return t.view.tile.Tiles(addr + uintptr(t.view.Displacement-at))
}

// copyWith moves n bytes of the transfer, from an offset in it on, between the
// program's memory and an image of the file.
func (t *transfer) copyWith(image datatype.View, from, n int64) {
	if t.Write {
		datatype.Copy(image, t.start+from, t.memory, from, n)
	} else {
		datatype.Copy(t.memory, from, image, t.start+from, n)
	}
}

// moveStretch takes the cheapest way that is safe, and returns the bytes that it moved.
func (t *transfer) moveStretch(s *stretch) (int64, error) {
	d, span := &t.file.disk, s.high-s.low
	if !t.ascends || span == s.size {
		return t.runByRun(s.size)
	}
	runs, call := int64(0), int64(remoteCall)
	for r := range t.inFile(0, 0).Runs(t.start+t.moved, s.size) {
		runs += r.Count
	}
	if d.caching == local {
		call = localCall
	}
	switch {
	case span > runs*call:
	case d.maps && runs >= leastMappedRuns && (t.Write || span >= leastMappedRead) && t.throughMapping(s):
		return s.size, nil
	case !t.Write || d.mayRewrite():
		return t.sieve(s)
	}
	return t.runByRun(s.size)
}

// runByRun moves the next n bytes with a system call for each run.
func (t *transfer) runByRun(n int64) (done int64, err error) {
	addr := t.memory.Base + uintptr(t.moved)
	if !t.memory.Dense() {
		packed := borrow(n)
		defer packed.release()
		if addr = packed.addr(); t.Write {
			t.memory.Pack(addr, t.moved, n)
		} else {
			defer func() { t.memory.Unpack(addr, t.moved, done) }()
		}
	}
	for r := range t.inFile(0, 0).Runs(t.start+t.moved, n) {
		for i := range r.Count {
			step, err := t.file.disk.move(t.Write, addr+uintptr(done), r.Length, r.At+i*r.Step)
			if done += step; step < r.Length {
				return done, err
			}
		}
	}
	return done, nil
}

// sieve moves a stretch through a copy of its whole range, gaps and all.
func (t *transfer) sieve(s *stretch) (int64, error) {
	d, image := &t.file.disk, borrow(s.high-s.low)
	defer image.release()
	got, err := d.move(false, image.addr(), image.size(), s.low)
	if err != nil {
		return 0, err
	}
	if t.Write {
		clear(image.bytes[got:])
		t.copyWith(t.inFile(image.addr(), s.low), t.moved, s.size)
		got, err = d.move(true, image.addr(), image.size(), s.low)
	}
	n := s.size
	if got < image.size() {
		n = t.below(s.low+got, t.moved)
	}
	if !t.Write {
		t.copyWith(t.inFile(image.addr(), s.low), t.moved, n)
	}
	return n, err
}
