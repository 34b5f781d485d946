package face

import (
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/sys"
)

// handle names an object to C. A predefined one is a small constant of the ABI.
// Any other is a generation above an index, in 31 bits, so a stale one finds nothing.
type handle uintptr

const (
	predefinedHandles = 1 << 10
	indexBits         = 22
	chunkBits         = 10
	maxObjects        = 1 << indexBits
	generations       = 1 << (31 - indexBits)
	// A freed slot waits behind this many others, so that a stale handle is
	// recognised for at least resting*generations frees.
	resting = 64
)

func (h handle) index() uint32 { return uint32(h) % maxObjects }

func (h handle) predefined() bool { return h < predefinedHandles }

type namedHandle struct {
	name   string
	handle handle
}

// handleNamed returns the predefined handle of a name such as MPI_INT.
func handleNamed(name string) handle {
	for _, named := range namedHandles {
		if named.name == name {
			return named.handle
		}
	}
	panic("the ABI has no handle " + name)
}

func (h handle) name() string {
	for _, named := range namedHandles {
		if named.handle == h {
			return named.name
		}
	}
	return ""
}

// objectKind is the kind of object that a keyval or an error handler is for.
type objectKind uint8

const (
	onComms objectKind = iota + 1
	onTypes
	onWindows
	onFiles
	onSessions
)

func (kind objectKind) String() string {
	return [...]string{onComms: "communicators", onTypes: "datatypes", onWindows: "windows", onFiles: "files", onSessions: "sessions"}[kind]
}

// handleKind is what error messages need to know of a kind of handle.
type handleKind struct {
	noun  string
	null  handle
	class errs.Class
}

// reject ends a call that was given a handle which names nothing.
func (k *handleKind) reject(h handle, name string) {
	switch {
	case h == k.null && h != 0:
		reject(k.class, "%s is %s", name, h.name())
	case k.class == errs.Comm && (h == MPI_COMM_WORLD || h == MPI_COMM_SELF):
		reject(k.class, "%s is %s, which exists only between MPI_Init and MPI_Finalize", name, h.name())
	case h < maxObjects || h >= maxObjects*generations:
		reject(k.class, "%s (%#x) is no %s", name, h, k.noun)
	default:
		reject(k.class, "%s (%#x) was freed, or never was a %s", name, h, k.noun)
	}
}

// handleCell is a handle in the program's memory.
type handleCell handle

func (c *handleCell) set(h handle) { *c = handleCell(h) }

// out leaves the null handle behind if the call fails.
func (k *handleKind) out(word uintptr, name string) *handleCell {
	cell := nonNull[handleCell](word, name)
	cell.set(k.null)
	return cell
}

// table holds the objects of one kind, and is that kind's codec. Looking up takes
// no lock: chunks never move, and a program orders a handle's making before its use.
type table[T any] struct {
	handleKind
	predefined [predefinedHandles]*T
	chunks     [maxObjects >> chunkBits]*[1 << chunkBits]slot[T]

	publisher[T]

	mu   latch
	made uint32
	// The queue of vacant slots.
	vacant, oldest, newest uint32
}

type slot[T any] struct {
	handle uint32
	copies uint32 // how many frees the program owes; in a vacant slot, the next in the queue
	object *T
}

// get returns a handle's object, or nil. Hot.
func (t *table[T]) get(h handle) *T {
	if h < predefinedHandles {
		return t.predefined[h]
	}
	if chunk := t.chunks[h%maxObjects>>chunkBits]; chunk != nil {
		if s := &chunk[h%(1<<chunkBits)]; handle(s.handle) == h {
			return s.object
		}
	}
	return nil
}

func (t *table[T]) slot(index uint32) *slot[T] {
	return &t.chunks[index%maxObjects>>chunkBits][index%(1<<chunkBits)]
}

// predefine gives a predefined handle its object, or with nil takes that away.
func (t *table[T]) predefine(h handle, object *T) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.predefined[h] = object; object == nil {
		t.retract(h)
	} else {
		t.publish(h, object)
	}
}

// add gives an object a new handle.
func (t *table[T]) add(object *T) handle {
	var h handle
	return t.share(object, &h)
}

// share hands out one more copy of an object's own handle, which it renews if
// every copy has been freed.
func (t *table[T]) share(object *T, own *handle) handle {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.get(*own) != object {
		if !t.hasVacancy() {
			t.grow()
		}
		s := t.occupy()
		s.object, *own = object, handle(s.handle)
		t.publish(*own, object)
		t.noteMade(*own, object)
	} else if !own.predefined() {
		t.slot(own.index()).copies++
	}
	return *own
}

// tryAdd is add, in a table with facts, for a caller that has the latch, and gives 0 if the table must grow first. The
// garbage collector must know the object in another way. Hot.
func (t *table[T]) tryAdd(object *T, f facts) handle {
	if !t.hasVacancy() {
		return 0
	}
	s := t.occupy()
	sys.StoreUnseen(&s.object, object)
	l := t.lineOf(handle(s.handle))
	l.handle, l.facts = handle(s.handle), f
	return handle(s.handle)
}

// tryRelease is release for a caller that has the latch, and reports whether it had a valid
// handle's last copy; if not, it does nothing. Hot.
func (t *table[T]) tryRelease(h handle) bool {
	if h.predefined() || t.slot(h.index()).copies != 1 {
		return false
	}
	sys.StoreUnseen(&t.slot(h.index()).object, nil)
	t.retract(h)
	t.vacate(h.index())
	return true
}

func (t *table[T]) hasVacancy() bool {
	return t.vacant > resting || t.vacant > 0 && t.made == maxObjects
}

// grow adds slots until there is a vacancy.
func (t *table[T]) grow() {
	for ; !t.hasVacancy(); t.made++ {
		if t.made == maxObjects {
			reject(errs.NoMem, "this rank holds %d handles of the kind %q, which is the limit; free those that it is done with", maxObjects, t.noun)
		}
		if chunk := &t.chunks[t.made>>chunkBits]; *chunk == nil {
			*chunk = new([1 << chunkBits]slot[T])
		}
		t.reserve(t.made + 1)
		t.vacate(t.made)
	}
}

// occupy gives the oldest vacant slot its next handle, and one copy. Hot.
func (t *table[T]) occupy() *slot[T] {
	index := t.oldest
	s := t.slot(index)
	t.oldest, t.vacant = s.copies, t.vacant-1
	s.handle, s.copies = (s.handle>>indexBits%(generations-1)+1)<<indexBits|index, 1
	return s
}

// vacate puts a slot at the end of the queue. Hot.
func (t *table[T]) vacate(index uint32) {
	if t.vacant == 0 {
		t.oldest = index
	} else {
		t.slot(t.newest).copies = index
	}
	t.newest, t.vacant = index, t.vacant+1
}

// lastCopy reports whether releasing a handle would end it.
func (t *table[T]) lastCopy(h handle) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return !h.predefined() && t.get(h) != nil && t.slot(h.index()).copies == 1
}

// release takes back one copy of a handle. Predefined ones last for ever.
func (t *table[T]) release(h handle) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if h.predefined() || t.get(h) == nil {
		return
	}
	s := t.slot(h.index())
	if s.copies--; s.copies == 0 {
		t.noteFreed(h)
		s.object = nil
		t.retract(h)
		t.vacate(h.index())
	}
}

func (t *table[T]) in(word uintptr, name string) *T {
	object := t.get(handle(word))
	if object == nil {
		t.reject(handle(word), name)
	}
	return object
}

// optional gives nil for a handle that names nothing. Whoever needs it complains.
func (t *table[T]) optional(word uintptr, _ string) *T { return t.get(handle(word)) }

// nullable gives nil for the null handle alone.
func (t *table[T]) nullable(word uintptr, name string) *T {
	if handle(word) == t.null {
		return nil
	}
	return t.in(word, name)
}

func (t *table[T]) inout(word uintptr, name string) variable[T] {
	cell := nonNull[handle](word, name)
	return variable[T]{t.in(uintptr(*cell), name), *cell, cell, t}
}

func (t *table[T]) array(word uintptr, name string) array[handle] { return array[handle]{word, name} }

// variable is a program's variable that holds a valid handle.
type variable[T any] struct {
	object *T
	handle handle
	cell   *handle
	table  *table[T]
}

// free releases the handle, and leaves the null one in its place.
func (v variable[T]) free() {
	v.table.release(v.handle)
	*v.cell = v.table.null
}

// refusePredefined rejects a call that would free what belongs to the library.
func (v variable[T]) refusePredefined() {
	if v.handle.predefined() {
		reject(v.table.class, "%s is predefined, and cannot be freed", v.handle.name())
	}
}
