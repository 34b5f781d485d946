package face

import (
	"sync/atomic"

	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/sys"
)

// Libraries make a datatype for one message and free it again, which cgo and the garbage
// collector would make ten times as slow as the message. So the latest datatypes are kept in
// stock, and one that is freed becomes another in hot code.
//
// That needs proof that nothing refers to it. Hot code remembers a datatype only in a pending
// request or as part of another. The full path may keep one anywhere, so a datatype that has
// lived through such a call is left to the collector.
//
// Hot code moves pointers to datatypes behind the collector's back. That is safe while they are
// in stock, and for one with a handle as long as only the full path takes that away.

// fullCallBegan is set by each call on the full path that may keep a datatype. Once set it is only
// read, so threads do not fight over it.
var fullCallBegan atomic.Bool

// era changes whenever such a call has begun. Hot.
func era() uint64 {
	if fullCallBegan.Load() {
		fullCallBegan.Store(false)
		stock.era++
	}
	return stock.era
}

const (
	shelves     = 64
	largestRoom = 2 << 20
)

// The latch of the table of datatypes guards the stock.
var stock struct {
	era     uint64
	shelves [shelves]*typeObject
	turn    uint // of the shelf to be taken next
	// The shelves whose datatypes nobody needs, the latest last.
	idle      [shelves]uint8
	idleCount uint
}

// stocking is a datatype's state in the stock.
type stocking struct {
	shelf uint8
	users int    // its handle, and the datatypes made from it, until hot code frees them
	born  uint64 // the era in which it was made
}

func (t *typeObject) inStock() bool { return stock.shelves[t.shelf%shelves] == t }

// begin starts the life of a datatype that has just been made. Hot.
func (t *typeObject) begin() {
	t.users, t.born = 1, era()
	for _, part := range t.Parts() {
		objectOf(part).users++
	}
}

// stock gives a new datatype a shelf: that of one that will never be idle, or else the next in turn.
func (t *typeObject) stock() {
	types.mu.Lock()
	defer types.mu.Unlock()
	if t.begin(); t.Room() > largestRoom {
		return
	}
	for range shelves {
		stock.turn++
		if old := stock.shelves[stock.turn%shelves]; old == nil || old.users > 0 && old.born != t.born {
			break
		}
	}
	t.shelf = uint8(stock.turn % shelves)
	for i, shelf := range stock.idle[:stock.idleCount] {
		if shelf == t.shelf {
			dropIdle(uint(i))
			break
		}
	}
	stock.shelves[t.shelf] = t
	stock.turn++
}

func (t *typeObject) unstock() {
	types.mu.Lock()
	defer types.mu.Unlock()
	if t.inStock() {
		stock.shelves[t.shelf] = nil
	}
}

// dropIdle takes the ith shelf off the idle ones. Hot.
func dropIdle(i uint) {
	for stock.idleCount--; i < stock.idleCount; i++ {
		stock.idle[i%shelves] = stock.idle[(i+1)%shelves]
	}
}

// remake turns an idle datatype into that of a recipe, and returns its handle or 0. Hot.
func remake(r *datatype.Recipe, parts []*datatype.Type) (h handle) {
	if types.mu.enter() {
		if types.hasVacancy() {
			h = remakeIdle(r, parts)
		}
		types.mu.Unlock()
	}
	return h
}

func remakeIdle(r *datatype.Recipe, parts []*datatype.Type) handle {
	// A small datatype that lasts must not hold on to much memory.
	const mostWaste = 4
	room := r.Room(parts)
	for i := stock.idleCount; i > 0; i-- {
		t := stock.shelves[stock.idle[(i-1)%shelves]%shelves]
		if t.Room() < room-room/mostWaste || t.Room() > mostWaste*room || !t.SetParts(parts) {
			continue
		}
		flaw := t.Remake(r)
		if !flaw.Found() {
			dropIdle(i - 1)
			t.begin()
			t.handle = types.tryAdd(t, typeFacts(t))
			return t.handle
		}
		if t.SetParts(nil); flaw != datatype.NoRoom {
			break
		}
	}
	return 0
}

func tryTypeFree(w *wordsTypeFree) token {
	if w.datatype == nil {
		return declined
	}
	t := types.get(*w.datatype)
	if t == nil || t.Predefined() || !t.attrs.Unused() || process.Engine().MayUse(t.Type, crowded.Load()) || !types.mu.enter() {
		return declined
	}
	freed := t.tryFree(*w.datatype)
	if types.mu.Unlock(); !freed {
		return declined
	}
	*w.datatype = MPI_DATATYPE_NULL
	return finished
}

func (t *typeObject) tryFree(h handle) bool {
	switch {
	case t.inStock() && t.born == era():
		if !types.tryRelease(h) {
			return false
		}
		t.leave()
	// The collector might miss it as a part of another, or in another thread's call.
	case t.users > 1 || crowded.Load() || !types.tryRelease(h):
		return false
	case t.inStock():
		sys.StoreUnseen(&stock.shelves[t.shelf%shelves], nil)
	}
	return true
}

// leave ends a handle's use of its datatype, and if that was the last, the datatype's use of its parts. Hot.
func (t *typeObject) leave() {
	next := stock.idleCount
	for t.loseUser(); next < stock.idleCount; next++ {
		idle := stock.shelves[stock.idle[next%shelves]%shelves]
		for _, part := range idle.Parts() {
			objectOf(part).loseUser()
		}
		idle.SetParts(nil)
	}
}

func (t *typeObject) loseUser() {
	if t.users--; t.users == 0 && t.inStock() {
		stock.idle[stock.idleCount%shelves] = t.shelf
		stock.idleCount++
	}
}
