// Package attr caches a user's values on communicators, datatypes and windows.
//
// No lock is held while a key's functions run, so they may use the same set.
package attr

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"
)

// Key names an attribute, and says what happens to its values. A set keeps its
// keys alive, so a key needs no freeing. Each function receives Set.Owner.
type Key struct {
	// Copy gives the value for a duplicate of the owner, or false to leave the
	// attribute out. If Copy is nil it is always left out.
	Copy func(owner, value any) (copied any, keep bool, err error)
	// Delete, unless nil, runs before a value is removed or replaced. If it
	// fails, the value stays.
	Delete func(owner, value any) error
}

// Word is a value that hot code can read and replace.
type Word uintptr

// Set is the attributes of one object. The zero Set is empty. It is safe for use
// by several threads.
type Set struct {
	// Owner is the object as the face that made it knows it.
	Owner any

	mu    sync.Mutex
	first atomic.Pointer[slot]
	puts  uint64
}

// slot holds one attribute after another. It stays in its set's list for good, so that
// hot code can go through that without the lock.
type slot struct {
	key    atomic.Pointer[Key] // nil while it is vacant
	isWord atomic.Bool
	word   atomic.Uintptr
	next   *slot
	value  any
	order  uint64 // of setting
}

// entry is an attribute as it was at one moment.
type entry struct {
	key   *Key
	value any
	order uint64
}

func (s *slot) entry() entry {
	if s.isWord.Load() {
		return entry{s.key.Load(), Word(s.word.Load()), s.order}
	}
	return entry{s.key.Load(), s.value, s.order}
}

// find returns the slot of a key, or for nil a vacant one, if there is one. Hot.
func (s *Set) find(key *Key) *slot {
	at := s.first.Load()
	for at != nil && at.key.Load() != key {
		at = at.next
	}
	return at
}

// Cell reports whether a key has a value and, if that is a Word, where it is. Hot.
func (s *Set) Cell(key *Key) (cell *atomic.Uintptr, found bool) {
	at := s.find(key)
	if at != nil && at.isWord.Load() {
		return &at.word, true
	}
	return nil, at != nil
}

// Unused reports whether the set has never had an attribute. Hot.
func (s *Set) Unused() bool { return s.first.Load() == nil }

// Get returns a key's value, and whether it has one.
func (s *Set) Get(key *Key) (any, bool) {
	e := s.entry(key)
	return e.value, e.key != nil
}

// Put gives a key a value, after deleting the one that it had.
func (s *Set) Put(key *Key, value any) error {
	if err := s.Delete(key); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	// Another thread, or the key's own function, may have set it meanwhile.
	at := cmp.Or(s.find(key), s.find(nil))
	if at == nil {
		at = &slot{next: s.first.Load()}
		s.first.Store(at)
	}
	s.puts++
	word, isWord := value.(Word)
	at.value, at.order = value, s.puts
	at.word.Store(uintptr(word))
	at.isWord.Store(isWord)
	at.key.Store(key)
	return nil
}

// Delete removes a key's value, if it has one.
func (s *Set) Delete(key *Key) error {
	if e := s.entry(key); e.key != nil {
		return s.remove(e)
	}
	return nil
}

// Copy puts in a duplicate's set what each key's Copy gives. After an error the
// duplicate holds what was copied so far, for the caller to Clear.
func (s *Set) Copy(to *Set) error {
	if s.Unused() {
		return nil
	}
	for _, e := range s.entries() {
		if e.key.Copy == nil {
			continue
		}
		copied, keep, err := e.key.Copy(s.Owner, e.value)
		if err == nil && keep {
			err = to.Put(e.key, copied)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Clear deletes every value, the last one set first. It stops at an error.
func (s *Set) Clear() error {
	if s.Unused() {
		return nil
	}
	for e := s.last(); e.key != nil; e = s.last() {
		if err := s.remove(e); err != nil {
			return err
		}
	}
	return nil
}

func (s *Set) entry(key *Key) entry {
	s.mu.Lock()
	defer s.mu.Unlock()
	if at := s.find(key); at != nil {
		return at.entry()
	}
	return entry{}
}

// entries returns the attributes in the order of their setting.
func (s *Set) entries() (list []entry) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for at := s.first.Load(); at != nil; at = at.next {
		if at.key.Load() != nil {
			list = append(list, at.entry())
		}
	}
	slices.SortFunc(list, func(a, b entry) int { return cmp.Compare(a.order, b.order) })
	return list
}

func (s *Set) last() entry {
	s.mu.Lock()
	defer s.mu.Unlock()
	var last *slot
	for at := s.first.Load(); at != nil; at = at.next {
		if at.key.Load() != nil && (last == nil || at.order > last.order) {
			last = at
		}
	}
	if last == nil {
		return entry{}
	}
	return last.entry()
}

func (s *Set) remove(e entry) error {
	if e.key.Delete != nil {
		if err := e.key.Delete(s.Owner, e.value); err != nil {
			return err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if at := s.find(e.key); at != nil && at.order == e.order {
		at.key.Store(nil)
		at.value = nil
	}
	return nil
}
