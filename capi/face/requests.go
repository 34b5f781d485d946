package face

import (
	"context"
	"errors"
	"fmt"
	"unsafe"

	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/errs"
)

// engineHandles is the codec of handles that are the engine's own IDs, so that
// no table of the face lies on a message's path.
type engineHandles struct{ handleKind }

var requests = engineHandles{handleKind{"request", MPI_REQUEST_NULL, errs.Request}}

// plausible reports whether a handle has the form of an ID. Hot.
func (h handle) plausible() bool { return h-maxObjects < maxObjects*(generations-1) }

func (*engineHandles) in(word uintptr, _ string) handle        { return handle(word) }
func (*engineHandles) inout(word uintptr, name string) *handle { return nonNull[handle](word, name) }

//nolint:unparam // the thunks name every parameter
func (*engineHandles) array(word uintptr, name string) array[handle] {
	return array[handle]{word, name}
}

// required returns the ID in a handle that must not be null.
func (k *engineHandles) required(h handle, name string) comm.Request {
	if !h.plausible() {
		k.reject(h, name)
	}
	return comm.Request(h)
}

func requestHandle(r comm.Request, err error) (handle, error) { return handle(r), err }

// progress is how many elements of its array a twin has dealt with.
func (c *call) progress() int { return int(c.token - declined) }

func start(cell *handle) error { return process.Start(requests.required(*cell, "request")) }

func startAll(c *call, count int, cells array[handle]) error {
	list := cells.first(int64(count))
	for i := c.progress(); i < count; i++ {
		if err := start(&list[i]); err != nil {
			return fmt.Errorf("requests[%d]: %w", i, err)
		}
	}
	return nil
}

func cancel(cell *handle) error {
	if g := generalizedOf(*cell); g != nil {
		return g.withdraw()
	}
	return process.Cancel(requests.required(*cell, "request"))
}

func requestFree(cell *handle) error {
	g := generalizedOf(*cell)
	if err := process.FreeRequest(requests.required(*cell, "request")); err != nil {
		return err
	}
	if *cell = MPI_REQUEST_NULL; g != nil {
		return g.abandon()
	}
	return nil
}

func wait(cell *handle, s *status) error {
	if *cell == MPI_REQUEST_NULL {
		s.empty()
		return nil
	}
	request := requests.required(*cell, "request")
	result, err := process.Wait(&request)
	if g := generalizedOf(*cell); g != nil && err == nil {
		result, err = g.outcome(false)
	}
	if request == 0 {
		*cell = MPI_REQUEST_NULL
	}
	return s.report(result, err)
}

// complete is Process.Complete on C's handles.
func (c *call) complete(list []handle, how comm.Completion, report func(int, comm.Status, error)) (bool, error) {
	if generalizedCount.Load() != 0 {
		return c.completeGeneralized(list, how, report)
	}
	return c.completePlain(list, how, report)
}

func (c *call) completePlain(list []handle, how comm.Completion, report func(int, comm.Status, error)) (bool, error) {
	ids := c.scratch().requests[:0]
	for i, h := range list {
		if h == MPI_REQUEST_NULL {
			h = 0
		} else if !h.plausible() {
			requests.reject(h, fmt.Sprintf("request number %d", c.progress()+i))
		}
		ids = append(ids, comm.Request(h))
	}
	c.scratch().requests = ids
	return process.Complete(context.Background(), ids, how, func(i int, result comm.Status, err error) {
		if ids[i] == 0 && list[i] != MPI_REQUEST_NULL {
			list[i] = MPI_REQUEST_NULL
		}
		report(i, result, err)
	})
}

// first completes one request, and returns its index or MPI_UNDEFINED.
func (c *call) first(list []handle, how comm.Completion, flag *flagCell, s *status) (int, error) {
	index, failure := MPI_UNDEFINED, error(nil)
	done, err := c.complete(list, comm.Any|how, func(i int, result comm.Status, err error) {
		index, failure = i, s.report(result, err)
	})
	if flag.set(done && errs.ClassOf(failure) != errs.ProcFailedPending); done && index == MPI_UNDEFINED {
		s.empty()
	}
	if err != nil {
		return index, err
	}
	return index, failure
}

func test(c *call, cell *handle, flag *flagCell, s *status) error {
	_, err := c.first(unsafe.Slice(cell, 1), 0, flag, s)
	return err
}

func requestGetStatus(c *call, request handle, flag *flagCell, s *status) error {
	_, err := c.first([]handle{request}, comm.Keep, flag, s)
	return err
}

func completeAny(c *call, how comm.Completion, count int, cells array[handle], index *intCell, flag *flagCell, s *status) error {
	found, err := c.first(cells.first(int64(count)), how, flag, s)
	index.set(found)
	return err
}

func waitAny(c *call, count int, cells array[handle], index *intCell, s *status) error {
	return completeAny(c, comm.Block, count, cells, index, new(flagCell), s)
}

// tally fills an array of statuses. Their error codes are set only if one of the
// requests fails, and the call then fails with MPI_ERR_IN_STATUS.
type tally struct {
	statuses *status
	count    int
	failure  error
}

func (t *tally) add(index int, result comm.Status, err error) {
	if err != nil && t.failure == nil {
		t.failure = inStatus(index, err)
		for i := 0; i < t.count && t.statuses != nil; i++ {
			t.statuses.at(i).code = MPI_SUCCESS
		}
	}
	s := t.statuses.at(t.count)
	if s.fill(&result); s != nil && t.failure != nil {
		s.code = codeOf(err)
	}
	t.count++
}

func inStatus(index int, err error) error {
	wrapped := &comm.RequestError{Err: errs.New(errs.InStatus, "requests[%d] failed with %s: %v", index, errs.ClassOf(err).Name(), err)}
	if failed, ok := errors.AsType[*comm.RequestError](err); ok {
		wrapped.Comm = failed.Comm
	}
	return wrapped
}

func completeAll(c *call, how comm.Completion, count int, cells array[handle], flag *flagCell, statuses *status) error {
	skipped := c.progress()
	t := tally{statuses: statuses, count: skipped}
	list := cells.first(int64(count))[skipped:]
	for i, h := range list {
		if h == MPI_REQUEST_NULL {
			statuses.at(skipped + i).empty() // only an empty status has its error code set
		}
	}
	done, err := c.complete(list, comm.All|how, func(i int, result comm.Status, err error) {
		t.add(skipped+i, result, err)
	})
	if flag.set(done); err != nil {
		return err
	}
	return t.failure
}

func waitAll(c *call, count int, cells array[handle], statuses *status) error {
	return completeAll(c, comm.Block, count, cells, new(flagCell), statuses)
}

func completeSome(c *call, how comm.Completion, count int, cells array[handle], completed *intCell, indices array[int32], statuses *status) error {
	t, found := tally{statuses: statuses}, indices.first(int64(count))
	done, err := c.complete(cells.first(int64(count)), comm.Some|how, func(i int, result comm.Status, err error) {
		found[t.count] = int32(i)
		t.add(i, result, err)
	})
	if completed.set(t.count); done && t.count == 0 {
		completed.set(MPI_UNDEFINED)
	}
	if err != nil {
		return err
	}
	return t.failure
}
