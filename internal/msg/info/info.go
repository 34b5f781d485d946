// Package info holds the standard's hints: string keys with string values.
package info

import (
	"maps"
	"slices"
	"sync"

	"github.com/weft/weft/internal/msg/errs"
)

// The longest key and value in bytes. With a terminating zero they fill the
// ABI's MPI_MAX_INFO_KEY and MPI_MAX_INFO_VAL.
const (
	MaxKey   = 255
	MaxValue = 1023
)

// Info is a set of hints, which keeps its keys in the order of their first
// setting. The zero Info is empty, and a nil one reads as empty. It is safe for
// use by several threads.
type Info struct {
	mu     sync.Mutex
	keys   []string
	values map[string]string
}

// CheckKey reports why key cannot be a key.
func CheckKey(key string) error {
	if key == "" || len(key) > MaxKey {
		return errs.New(errs.InfoKey, "key %.40q has %d bytes; a key has 1 to %d", key, len(key), MaxKey)
	}
	return nil
}

// Set gives a key a value.
func (i *Info) Set(key, value string) error {
	if err := CheckKey(key); err != nil {
		return err
	}
	if len(value) > MaxValue {
		return errs.New(errs.InfoValue, "the value of %q has %d bytes; the limit is %d", key, len(value), MaxValue)
	}
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.values == nil {
		i.values = map[string]string{}
	}
	if _, known := i.values[key]; !known {
		i.keys = append(i.keys, key)
	}
	i.values[key] = value
	return nil
}

// Get returns a key's value, and whether it has one.
func (i *Info) Get(key string) (string, bool) {
	if i == nil {
		return "", false
	}
	i.mu.Lock()
	defer i.mu.Unlock()
	value, ok := i.values[key]
	return value, ok
}

// Delete removes a key, which must be present.
func (i *Info) Delete(key string) error {
	if err := CheckKey(key); err != nil {
		return err
	}
	i.mu.Lock()
	defer i.mu.Unlock()
	at := slices.Index(i.keys, key)
	if at < 0 {
		return errs.New(errs.InfoNokey, "key %q is not set", key)
	}
	i.keys = slices.Delete(i.keys, at, at+1)
	delete(i.values, key)
	return nil
}

// Len is the number of keys.
func (i *Info) Len() int {
	if i == nil {
		return 0
	}
	i.mu.Lock()
	defer i.mu.Unlock()
	return len(i.keys)
}

// Key returns the nth key, counting from 0.
func (i *Info) Key(n int) (string, error) {
	var keys []string
	if i != nil {
		i.mu.Lock()
		defer i.mu.Unlock()
		keys = i.keys
	}
	if n < 0 || n >= len(keys) {
		return "", errs.New(errs.Arg, "there is no key number %d among %d", n, len(keys))
	}
	return keys[n], nil
}

// Keys returns the keys in order, in a new slice.
func (i *Info) Keys() []string { return i.Clone().keys }

// Clone returns an independent copy, which is never nil.
func (i *Info) Clone() *Info {
	if i == nil {
		return new(Info)
	}
	i.mu.Lock()
	defer i.mu.Unlock()
	return &Info{keys: slices.Clone(i.keys), values: maps.Clone(i.values)}
}
