package face

import (
	"unsafe"

	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/errs"
)

// status is MPI_Status.
type status struct {
	source, tag, code int32
	cancelled         flagCell
	bytes             int64 // aligned only to four bytes, which amd64 and arm64 allow
	_                 [2]int32
}

// empty describes a null request, unless s is MPI_STATUS_IGNORE. Hot.
func (s *status) empty() {
	if s != nil {
		*s = status{source: MPI_ANY_SOURCE, tag: MPI_ANY_TAG}
	}
}

// fill describes a result, unless s is MPI_STATUS_IGNORE. As the standard asks,
// it leaves the error code alone. Hot.
func (s *status) fill(result *comm.Status) {
	if s != nil {
		s.source, s.tag, s.bytes = result.Source, result.Tag, result.Bytes
		s.cancelled.set(result.Cancelled)
	}
}

// report is fill for a call's last step. A truncated message has a status too.
func (s *status) report(result comm.Status, err error) error {
	s.fill(&result)
	return err
}

// at returns the ith status of an array, which may be MPI_STATUSES_IGNORE. Hot.
func (s *status) at(i int) *status {
	if s == nil {
		return nil
	}
	return (*status)(unsafe.Add(unsafe.Pointer(s), uintptr(i)*unsafe.Sizeof(*s)))
}

// wanted returns where a twin should put its result: nowhere, if it is ignored. Hot.
func (s *status) wanted(result *comm.Status) *comm.Status {
	if s == nil {
		return nil
	}
	return result
}

func statusSource(s *status) int { return int(s.source) }

func statusTag(s *status) int { return int(s.tag) }

func statusCode(s *status) int { return int(s.code) }

func testCancelled(s *status) bool { return s.cancelled != 0 }

func setStatusSource(s *status, source int) { s.source = int32(source) }

func setStatusTag(s *status, tag int) { s.tag = int32(tag) }

func setStatusCode(s *status, code int) { s.code = int32(code) }

func setStatusCancelled(s *status, cancelled bool) { s.cancelled.set(cancelled) }

func setStatusElements(s *status, t *typeObject, elements int64) error {
	bytes, err := t.ElementBytes(elements)
	if err == nil {
		s.bytes = bytes
	}
	return err
}

var unfilledStatus = errs.NewFlaw(errs.Arg, "status was not filled in by an MPI call")

func (s *status) check() errs.Flaw {
	if s.bytes < 0 {
		return unfilledStatus
	}
	return errs.Flaw{}
}

func ifWhole(n int64, whole bool) int64 {
	if !whole {
		return MPI_UNDEFINED
	}
	return n
}

func getCount(s *status, t *typeObject) (int64, errs.Flaw) {
	return ifWhole(t.Count(s.bytes)), s.check()
}

func getElements(s *status, t *typeObject) (int64, errs.Flaw) {
	return ifWhole(t.Elements(s.bytes)), s.check()
}

// Fortran's array has the layout of MPI_Status.

func statusToFortran(s *status, words array[int32]) { *nonNull[status](words.address, words.name) = *s }

func statusFromFortran(words array[int32], s *status) {
	*s = *nonNull[status](words.address, words.name)
}
