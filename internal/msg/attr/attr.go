// Package attr caches a user's values on communicators, datatypes and windows.
//
// No lock is held while a key's functions run, so they may use the same set.
package attr

import (
	"slices"
	"sync"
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

type entry struct {
	key   *Key
	value any
}

// Set is the attributes of one object. The zero Set is empty. It is safe for use
// by several threads.
type Set struct {
	// Owner is the object as the face that made it knows it.
	Owner any

	mu      sync.Mutex
	entries []*entry // in order of setting
}

// Get returns a key's value, and whether it has one.
func (s *Set) Get(key *Key) (any, bool) {
	if e := s.find(key); e != nil {
		return e.value, true
	}
	return nil, false
}

// Put gives a key a value, after deleting the one that it had.
func (s *Set) Put(key *Key, value any) error {
	if err := s.Delete(key); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	// Another thread, or the key's own function, may have set it meanwhile.
	s.entries = slices.DeleteFunc(s.entries, func(e *entry) bool { return e.key == key })
	s.entries = append(s.entries, &entry{key, value})
	return nil
}

// Delete removes a key's value, if it has one.
func (s *Set) Delete(key *Key) error {
	if e := s.find(key); e != nil {
		return s.remove(e)
	}
	return nil
}

// Copy puts in a duplicate's set what each key's Copy gives. After an error the
// duplicate holds what was copied so far, for the caller to Clear.
func (s *Set) Copy(to *Set) error {
	s.mu.Lock()
	entries := slices.Clone(s.entries)
	s.mu.Unlock()
	for _, e := range entries {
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
	for e := s.last(); e != nil; e = s.last() {
		if err := s.remove(e); err != nil {
			return err
		}
	}
	return nil
}

func (s *Set) find(key *Key) *entry {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, e := range s.entries {
		if e.key == key {
			return e
		}
	}
	return nil
}

func (s *Set) last() *entry {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.entries) == 0 {
		return nil
	}
	return s.entries[len(s.entries)-1]
}

func (s *Set) remove(e *entry) error {
	if e.key.Delete != nil {
		if err := e.key.Delete(s.Owner, e.value); err != nil {
			return err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if at := slices.Index(s.entries, e); at >= 0 {
		s.entries = slices.Delete(s.entries, at, at+1)
	}
	return nil
}
