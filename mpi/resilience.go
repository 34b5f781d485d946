package mpi

import (
	"math"

	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/errs"
)

// The errors after which a job that was started with --survive can go on.
var (
	// ErrProcFailed says that a rank which the call needs has been lost.
	ErrProcFailed error = errs.ProcFailed
	// ErrProcFailedPending says that a receive from [AnySource] may have been waiting for a
	// lost rank. Its request stays active: wait again after [Comm.AckFailed].
	ErrProcFailedPending error = errs.ProcFailedPending
	// ErrRevoked says that a rank has called [Comm.Revoke].
	ErrRevoked error = errs.Revoked
)

// Revoke makes every rank's calls on c fail with [ErrRevoked], those that are waiting too,
// apart from [Comm.Agree] and [Comm.Shrink]. One rank calls it, and does not wait.
func (c *Comm) Revoke() error {
	defer c.trail().Enter().Leave()
	if c.absent() {
		return c.fail("Revoke", errNilComm)
	}
	return c.report("Revoke", c.core.Revoke())
}

// Revoked reports whether this rank has heard that c is revoked.
func (c *Comm) Revoked() bool {
	defer c.trail().Enter().Leave()
	return c.core.Revoked()
}

// Shrink returns a communicator of c's living ranks, in their order. They all call it,
// and all get the same, whoever is lost meanwhile.
func (c *Comm) Shrink() (*Comm, error) {
	defer c.trail().Enter().Leave()
	return c.derive("Shrink", func() (*comm.Comm, error) { return c.core.Shrink() })
}

// Agree returns the bitwise AND of the flags of c's living ranks, or of the remote group's.
// They all call it, and all get the same, whoever is lost meanwhile. They also all get
// [ErrProcFailed] beside it, or none does: it says that not all have acknowledged some loss.
func (c *Comm) Agree(flag int) (int, error) {
	defer c.trail().Enter().Leave()
	if c.absent() {
		return 0, c.fail("Agree", errNilComm)
	}
	agreed, err := c.core.Agree(flag)
	return agreed, c.report("Agree", err)
}

// Iagree starts a [Comm.Agree], whose result replaces the flag.
func (c *Comm) Iagree(flag *int) (Request, error) {
	defer c.trail().Enter().Leave()
	if c.absent() {
		return Request{}, c.fail("Iagree", errNilComm)
	}
	id, err := c.core.Iagree(*flag, func(agreed int) { *flag = agreed })
	return c.started("Iagree", 0, id, err)
}

// Failed returns c's ranks that this one knows to be lost, in the order in which it heard.
func (c *Comm) Failed() Group {
	defer c.trail().Enter().Leave()
	failed, _ := c.core.Failed()
	return Group{failed}
}

// AckFailed acknowledges every loss that is known here, and returns those ranks. They
// no longer trouble a receive from [AnySource].
func (c *Comm) AckFailed() Group {
	defer c.trail().Enter().Leave()
	_, _ = c.core.Acknowledge(math.MaxInt) // it refuses only a negative number
	_, acknowledged := c.core.Failed()
	return Group{acknowledged}
}
