package mpi

import "github.com/weft/weft/internal/msg/attr"

// A Key names an attribute: a value that a library keeps on a communicator.
type Key[V any] struct{ core attr.Key }

// NewKey returns a new key. Dup gives the duplicate what clone makes of the value,
// or no value if clone is nil. Unless release is nil, it runs when a value is
// deleted or replaced, when its communicator is freed, and for the world and Self
// when the job ends; if it fails, the value stays.
func NewKey[V any](clone func(c *Comm, value V) (V, error), release func(c *Comm, value V) error) *Key[V] {
	k := new(Key[V])
	if clone != nil {
		k.core.Copy = func(owner, value any) (any, bool, error) {
			copied, err := clone(owner.(*Comm), *value.(*V))
			return &copied, true, err
		}
	}
	if release != nil {
		k.core.Delete = func(owner, value any) error { return release(owner.(*Comm), *value.(*V)) }
	}
	return k
}

// Get returns the key's value on c, and whether it has one.
func (k *Key[V]) Get(c *Comm) (value V, ok bool) {
	if c.absent() {
		return value, false
	}
	stored, ok := c.core.Attrs.Get(&k.core)
	if ok {
		value = *stored.(*V)
	}
	return value, ok
}

// Set gives the key a value on c.
func (k *Key[V]) Set(c *Comm, value V) error {
	if c.absent() {
		return c.fail("Key.Set", errNilComm)
	}
	return c.report("Key.Set", c.core.Attrs.Put(&k.core, &value))
}

// Delete removes the key's value from c, if it has one.
func (k *Key[V]) Delete(c *Comm) error {
	if c.absent() {
		return c.fail("Key.Delete", errNilComm)
	}
	return c.report("Key.Delete", c.core.Attrs.Delete(&k.core))
}
