package mpi

import (
	"context"
	"errors"
	"fmt"

	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/errs"
)

// batch is how many requests a wait handles without allocating.
const batch = 64

// StartAll starts persistent requests in order, and stops at an error.
func StartAll(requests []Request) error {
	defer trailOf(requests).Enter().Leave()
	for i := range requests {
		if err := requests[i].start("StartAll"); err != nil {
			return err
		}
	}
	return nil
}

// WaitAll waits for every request, and returns the errors of all that failed,
// joined. [Request.Status] then describes each. If ctx ends first, some requests
// stay active, and WaitAll can be called again.
func WaitAll(ctx context.Context, requests []Request) error {
	defer trailOf(requests).Enter().Leave()
	var failures []error
	var space [batch]comm.Request
	for first := 0; first < len(requests); first += batch {
		some := requests[first:min(first+batch, len(requests))]
		c, ids, err := collect(some, space[:0])
		if c == nil {
			continue
		}
		if err == nil && ctx.Done() == nil && waitOrdinary(c, some, ids, first, &failures) {
			continue
		}
		var failed [batch]uint8
		var causes []error
		if err == nil {
			_, err = c.process.Complete(ctx, ids, comm.All|comm.Block, func(i int, s comm.Status, err error) {
				if r := &some[i]; r.id != 0 && !r.completed {
					if r.id, err = ids[i], r.record(s, err); err != nil {
						failed[len(causes)], causes = uint8(i), append(causes, fmt.Errorf("request %d: %w", first+i, err))
					}
				}
			})
		}
		// Handlers may call this package, so they run only now.
		for n, cause := range causes {
			failures = append(failures, some[failed[n]].comm.fail("WaitAll", cause))
		}
		if err != nil {
			failures = append(failures, c.interrupted(ctx, "WaitAll", err))
			break
		}
	}
	return errors.Join(failures...)
}

// waitOrdinary is WaitAll's short way for a batch that starts at first. It reports
// whether it got through all.
func waitOrdinary(c *Comm, some []Request, ids []comm.Request, first int, failures *[]error) bool {
	var statuses [batch]comm.Status
	done := c.process.WaitEach(ids, statuses[:])
	clear(ids[:done])
	var plain uint16 // an element of which the last message held whole ones
	var plainBytes int64
	for i, s := range statuses[:done] {
		r := &some[i]
		r.id = 0
		if r.element == plain && (s.Bytes == plainBytes || plain == 0) {
			r.keep(s)
		} else if err := r.record(s, nil); err != nil {
			*failures = append(*failures, r.comm.fail("WaitAll", fmt.Errorf("request %d: %w", first+i, err)))
		} else {
			plain, plainBytes = r.element, s.Bytes
		}
	}
	return done == len(some)
}

// WaitAny waits for one of the active requests, and returns its index and its
// error. The index is -1 if none is active, or if ctx ends first.
func WaitAny(ctx context.Context, requests []Request) (index int, err error) {
	defer trailOf(requests).Enter().Leave()
	first := 0
	for first < len(requests) && requests[first].id == 0 {
		first++
	}
	if first == len(requests) {
		return -1, nil
	}
	var failure error
	index = -1
	c, ids := requests[first].comm, []comm.Request{requests[first].id}
	report := func(i int, s comm.Status, err error) {
		r := &requests[first+i]
		index, r.id, failure = first+i, ids[i], r.record(s, err)
	}
	// Requests often complete in order, and then the rest need no look.
	if _, err = c.process.Complete(ctx, ids, comm.Any, report); err == nil && index < 0 {
		var space [batch]comm.Request
		if c, ids, err = collect(requests[first:], space[:0]); err == nil {
			_, err = c.process.Complete(ctx, ids, comm.Any|comm.Block, report)
		}
	}
	switch {
	case err != nil:
		return -1, c.interrupted(ctx, "WaitAny", err)
	case failure != nil:
		return index, requests[index].comm.fail("WaitAny", failure)
	}
	return index, nil
}

// collect appends the requests' names to ids, and returns the communicator of one
// that has a name.
func collect(requests []Request, ids []comm.Request) (c *Comm, _ []comm.Request, _ error) {
	for i := range requests {
		r := &requests[i]
		if ids = append(ids, r.id); r.id == 0 || r.comm == c {
			continue
		}
		if c != nil && c.process != r.comm.process {
			return c, nil, errs.New(errs.Request, "the requests belong to different ranks")
		}
		c = r.comm
	}
	return c, ids, nil
}
