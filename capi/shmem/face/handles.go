package face

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/weft/weft/internal/msg/pgas"
	"github.com/weft/weft/internal/sys"
)

// handle names a team or a context: an index below a count of that index's uses. A
// context is no more than its team, since quieting one quiets all.
type handle uintptr

// The predefined handles, as in shmem.h.
const (
	invalid handle = iota
	defaultContext
	worldTeam
	sharedTeam
)

const mostHandles = 1 << 16

type object struct {
	handle   atomic.Uintptr // 0 once it is destroyed
	team     *pgas.Team
	owner    handle // a context's team; invalid for a team
	contexts int32  // what a team was configured with
}

var objects struct {
	sync.Mutex
	table *[mostHandles]object
	used  handle
	spare []handle // each for the next use of its index
}

func predefineHandles() {
	objects.table, objects.used = new([mostHandles]object), defaultContext
	addObject(pe.World, worldTeam, 0)
	addObject(pe.World, invalid, 0)
	addObject(pe.Shared, invalid, 0)
}

// addObject returns invalid if the table is full.
func addObject(team *pgas.Team, owner handle, contexts int32) (h handle) {
	objects.Lock()
	defer objects.Unlock()
	if last := len(objects.spare) - 1; last >= 0 {
		h, objects.spare = objects.spare[last], objects.spare[:last]
	} else if h = objects.used; h == mostHandles {
		return invalid
	} else {
		objects.used++
	}
	o := &objects.table[h%mostHandles]
	o.team, o.owner, o.contexts = team, owner, contexts
	o.handle.Store(uintptr(h))
	return h
}

// remove destroys a handle, and the contexts that it owns.
func (h handle) remove() {
	objects.Lock()
	defer objects.Unlock()
	drop := func(o *object) {
		objects.spare, o.team, o.owner = append(objects.spare, handle(o.handle.Swap(0))+mostHandles), nil, invalid
	}
	if o := h.object(); o.owner == invalid {
		for i := range objects.used {
			if objects.table[i].owner == h {
				drop(&objects.table[i])
			}
		}
	}
	drop(h.object())
}

// object is where the handle's object is, or was. Hot.
func (h handle) object() *object { return &objects.table[h%mostHandles] }

// find returns the team that is, or that has, the object, or nil. Hot.
func (h handle) find(context bool) *pgas.Team {
	if o := h.object(); o.handle.Load() == uintptr(h) && (o.owner != invalid) == context {
		return o.team
	}
	return nil
}

func (h handle) asTeam() (*pgas.Team, error) {
	if t := h.find(false); t != nil {
		return t, nil
	}
	return nil, fmt.Errorf("%#x is not a team, or has been destroyed", uintptr(h))
}

func (h handle) asContext() (*pgas.Team, error) {
	if t := h.find(true); t != nil {
		return t, nil
	} else if h == invalid {
		return nil, errors.New("the context is SHMEM_CTX_INVALID")
	}
	return nil, fmt.Errorf("%#x is not a context, or has been destroyed", uintptr(h))
}

// target is a PE as a context numbers it.
type target struct {
	context handle
	member  int
}

// inWorld returns the PE's number in the world. If there is none such, neither is the result. Hot.
func (t *target) inWorld() int {
	if t.context == defaultContext {
		return t.member
	} else if team := t.context.find(true); team != nil {
		return team.InWorld(t.member)
	}
	return -1
}

func (t *target) resolve(addr uintptr) (int, error) {
	team, err := t.context.asContext()
	if err != nil {
		return 0, err
	}
	return team.Resolve(t.member, addr)
}

// invalidate gives the handles that a routine returns the value that they have if it fails.
func invalidate(results ...sys.Ptr[handle]) error {
	for _, result := range results {
		if result == 0 {
			return errors.New("the place for the resulting handle is a null pointer")
		}
		*result.Get() = invalid
	}
	return nil
}

type contextWords struct {
	head
	handle  handle
	result  sys.Ptr[handle]
	options int
}

func createContext(w *contextWords) error {
	const knownOptions = 7
	if err := invalidate(w.result); err != nil {
		return err
	}
	if w.reply(-1); w.handle == invalid || w.options&^knownOptions != 0 {
		return nil
	}
	team, err := w.handle.asTeam()
	if err != nil {
		return err
	}
	if *w.result.Get() = addObject(team, w.handle, 0); *w.result.Get() != invalid {
		w.reply(0)
	}
	return nil
}

func destroyContext(w *contextWords) error {
	if w.handle == invalid {
		return nil
	} else if w.handle == defaultContext {
		return errors.New("SHMEM_CTX_DEFAULT cannot be destroyed")
	} else if _, err := w.handle.asContext(); err != nil {
		return err
	}
	w.handle.remove()
	return pe.Quiet()
}

func contextTeam(w *contextWords) error {
	if err := invalidate(w.result); err != nil {
		return err
	}
	if w.reply(-1); w.handle == invalid {
		return nil
	}
	_, err := w.handle.asContext()
	*w.result.Get() = w.handle.object().owner
	w.reply(0)
	return err
}
