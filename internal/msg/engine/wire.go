package engine

import "github.com/weft/weft/internal/msg/transport/network"

// Registration is memory that peers can reach by RDMA.
type Registration struct {
	region network.Exposure
	// Key is what they need besides its address.
	Key uint32
	// Valid is false if it could not be registered, and Atomics says that the device has them.
	Valid, Atomics bool
}

// Register lets peers reach memory by a Wire. The memory must stay mapped until Unregister.
func (e *Engine) Register(addr uintptr, size int64) (r Registration) {
	if e.net != nil && e.fault.cause == none {
		if r.region, r.Atomics = e.net.Register(addr, size); r.region != 0 {
			r.Key, r.Valid = r.region.Key(), true
		}
	}
	return r
}

// Unregister undoes Register.
func (e *Engine) Unregister(r Registration) {
	if r.Valid && e.fault.cause == none {
		e.net.Conceal(r.region)
	}
}

// Wire returns a way to a peer's registered memory, or nil if there is none. It may wait
// to connect. Its work completes while the engine serves calls in any context.
func (e *Engine) Wire(peer int32) (*network.Wire, error) {
	for w := new(Waiter); e.net != nil && e.fault.cause == none; {
		if wire, settled := e.net.Wire(peer); settled {
			return wire, nil
		}
		if err := e.Idle(w); err != nil {
			return nil, err
		}
	}
	return nil, e.Err()
}
