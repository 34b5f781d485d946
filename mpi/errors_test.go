package mpi_test

import (
	"errors"
	"runtime"
	"testing"

	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/mpi"
	"github.com/weft/weft/mpi/mpitest"
)

func TestConstantsAreTheEngines(t *testing.T) {
	same(t, "the constants", []int{mpi.AnySource, mpi.AnyTag, mpi.ProcNull, mpi.Root, mpi.Undefined, mpi.MaxTag},
		[]int{comm.AnySource, comm.AnyTag, comm.ProcNull, comm.Root, comm.Undefined, comm.MaxTag})
}

func TestErrorsNameRankCallAndArgument(t *testing.T) {
	type person struct {
		Age     int
		Address struct{ Lines [2]string }
	}
	mpitest.Run(t, 2, func(t *testing.T, world *mpi.Comm) {
		if world.Rank() == 0 {
			return
		}
		buf, sum := make([]int, 6), mpi.Sum[int]()
		fails(t, mpi.Send(world, buf, 2, 0), mpi.ErrRank, "rank 1: mpi.Send: destination 2")
		fails(t, mpi.Send(world, buf, 1<<32, 0), mpi.ErrRank, "4294967296")
		fails(t, mpi.Send(world, buf, 0, 0, mpi.Ready, mpi.Buffered), mpi.ErrArg, "mode")
		fails(t, errorOf(mpi.Isend(world, buf, 0, mpi.AnyTag)), mpi.ErrTag, "mpi.Isend", "tag -2")
		fails(t, errorOf(mpi.Recv(world, buf, -9, 0)), mpi.ErrRank, "source -9")
		fails(t, mpi.SendValue(world, person{}, 0, 0), mpi.ErrType, "mpi_test.person", "Address.Lines (string)", "SendObject")
		fails(t, errorOf(mpi.Sendrecv(world, buf, 0, 0, []*int{}, 0, 0)), mpi.ErrType, "*int")
		fails(t, errorOf(mpi.Sendrecv(world, buf[:2], 0, 0, buf[1:], 0, 0)), mpi.ErrBuffer, "overlap")
		fails(t, mpi.Bcast(world, buf, 2), mpi.ErrRoot, "root 2")
		fails(t, mpi.Bcast(world, []any{1}, 0), mpi.ErrType)
		fails(t, errorOf(mpi.Iallgather(world, buf[:2], buf[2:5])), mpi.ErrCount, "mpi.Iallgather", "len(recv) is 3")
		fails(t, mpi.Allgather(world, buf[:2], buf[:4]), mpi.ErrBuffer)
		fails(t, mpi.Scatter(world, buf[:3], buf[4:], 1), mpi.ErrCount, "len(send) is 3")
		fails(t, mpi.Gatherv(world, buf, [][]int{nil}, 1), mpi.ErrCount, "len(recv) is 1")
		fails(t, mpi.Allgatherv(world, buf[:1], [][]int{nil, buf[1:]}), mpi.ErrCount, "length 1")
		fails(t, mpi.Alltoall(world, buf[:3], buf[3:]), mpi.ErrCount, "2 ranks")
		fails(t, errorOf(mpi.AlltoallSlice(world, [][]int{buf})), mpi.ErrCount, "len(send) is 1")
		fails(t, mpi.Allreduce(world, buf[:2], buf[2:], sum), mpi.ErrCount, "len(recv) is 4")
		fails(t, mpi.Allreduce(world, buf[:2], buf[1:3], sum), mpi.ErrBuffer)
		fails(t, mpi.Allreduce(world, buf, buf, mpi.Op[int]{}), mpi.ErrOp)
		fails(t, mpi.ReduceScatterv(world, buf, []int{0}, []int{1, 1}, sum), mpi.ErrCount, "add up")
		fails(t, errorOf(world.Split(-5, 0)), mpi.ErrArg, "-5")

		detail, _ := errors.AsType[*mpi.Error](mpi.Send(world.Self(), buf, 1, 0))
		same(t, "the detail", []any{detail.Rank, detail.Call}, []any{1, "Send"})

		r := must(mpi.Isend(world, buf, mpi.ProcNull, 0))
		stale := r
		must(r.Wait(t.Context()))
		fails(t, errorOf(stale.Wait(t.Context())), mpi.ErrRequest, "already")

		for range 2 {
			ok(t, mpi.Send(world, []int32{1, 2, 3}, 1, 0, mpi.Buffered))
		}
		ok(t, mpi.Send(world, buf[:0], 1, 0, mpi.Buffered))
		fails(t, errorOf(mpi.Recv(world, buf, 1, 0)), mpi.ErrType, "12 bytes", "type int")
		_, _, err := mpi.RecvSlice[int](world, 1, 0)
		fails(t, err, mpi.ErrType, "12 bytes")
		_, _, err = mpi.RecvValue[int](world, 1, 0)
		fails(t, err, mpi.ErrCount, "empty")
	})
}

func TestANilCommunicatorIsAnError(t *testing.T) {
	refusesAll(t, nil)
	refusesAll(t, new(mpi.Comm))
}

func refusesAll(t *testing.T, c *mpi.Comm) {
	t.Helper()
	buf, sum := []int{1}, mpi.Sum[int]()
	for _, err := range []error{
		mpi.Send(c, buf, 0, 0), errorOf(mpi.Irecv(c, buf, 0, 0)), errorOf(mpi.Sendrecv(c, buf, 0, 0, buf, 0, 0)),
		errorOf(mpi.Probe[int](t.Context(), c, 0, 0)), c.Barrier(), mpi.Bcast(c, buf, 0), mpi.Gather(c, buf, buf, 0),
		mpi.Gatherv(c, buf, nil, 0), mpi.Alltoall(c, buf, buf), mpi.Alltoallv[int](c, nil, nil), mpi.Scan(c, buf, buf, sum),
		mpi.ReduceScatter(c, buf, buf, sum), errorOf(mpi.AllgatherSlice(c, buf)), errorOf(mpi.AlltoallSlice[int](c, nil)),
		errorOf(mpi.BcastObject(c, "", 0)), errorOf(c.Dup()), errorOf(c.Split(0, 0)), c.Free(), c.SetInfo(nil),
	} {
		fails(t, err, mpi.ErrComm, "nil")
	}
	if _, found := mpi.NewKey[int](nil, nil).Get(c); found {
		t.Error("it has an attribute")
	}
}

func TestErrorHandlersAreInherited(t *testing.T) {
	mpitest.Run(t, 1, func(t *testing.T, world *mpi.Comm) {
		var heard []*mpi.Comm
		world.SetErrorHandler(func(c *mpi.Comm, err error) {
			heard = append(heard, c)
			fails(t, err, mpi.ErrTruncate)
			ok(t, c.Barrier()) // a handler may call the package
		})
		dup := must(world.Dup())
		world.SetErrorHandler(nil)
		var requests []mpi.Request
		for _, c := range []*mpi.Comm{dup, world} {
			ok(t, mpi.SendValue(c, 1, 0, 0, mpi.Buffered))
			requests = append(requests, must(mpi.Irecv[int](c, nil, 0, 0)))
		}
		fails(t, mpi.WaitAll(t.Context(), requests), mpi.ErrTruncate, "request 0", "request 1")
		same(t, "only the duplicate's handler ran", len(heard) == 1 && heard[0] == dup, true)
	})
}

func TestAFailedRankEndsALocalJob(t *testing.T) {
	cause := errors.New("the disk is full")
	for phrase, fail := range map[string]func(*mpi.Comm) error{
		"the disk is full":             func(*mpi.Comm) error { return cause },
		"rank 1: panic: the disk":      func(*mpi.Comm) error { panic(cause) },
		"rank 1: its goroutine exited": func(*mpi.Comm) error { runtime.Goexit(); return nil },
		"rank 1 aborted with status 3": func(c *mpi.Comm) error { c.Abort(3, cause); return errors.New("Abort returned") },
	} {
		others := make([]error, 4)
		err := mpi.Local(4, func(world *mpi.Comm) error {
			switch rank := world.Rank(); rank {
			case 0:
				others[rank] = errorOf(mpi.Recv(world, []int{0}, 1, 0))
			case 1:
				return fail(world)
			case 2:
				others[rank] = world.Barrier()
			default:
				others[rank] = mpi.Send(world, make([]int, 1<<20), 1, 0, mpi.Synchronous)
			}
			return nil
		})
		fails(t, err, err, phrase)
		for _, rank := range []int{0, 2, 3} {
			fails(t, others[rank], mpi.ErrAborted, "rank 1 failed")
		}
	}
	fails(t, mpi.Local(0, nil), mpi.ErrArg, "size 0")
}

func TestAPanicInAnOperatorEndsALocalJob(t *testing.T) {
	broken := mpi.NewOp(func(_, _ int) int { panic("broken operator") })
	for _, nonblocking := range []bool{false, true} {
		err := mpi.Local(3, func(world *mpi.Comm) error {
			if buf := []int{1}; nonblocking {
				r := must(mpi.Iallreduce(world, buf, buf, broken))
				return errorOf(r.Wait(t.Context()))
			}
			return errorOf(mpi.AllreduceValue(world, 1, broken))
		})
		fails(t, err, err, "broken operator")
	}
}
