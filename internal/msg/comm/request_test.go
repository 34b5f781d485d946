package comm

import (
	"context"
	"errors"
	"fmt"
	"runtime/pprof"
	"sync"
	"testing"
	"time"

	"github.com/weft/weft/internal/msg/errs"
)

// Whatever a request's slot was last used for, a cancelled receive shows none of it.
func TestCancelledReceiveForgetsItsSlot(t *testing.T) {
	runJob(t, 1, plain, func(world *Comm) error {
		p := world.Process()
		long, _ := world.Irecv(ints(make([]int64, 100)), 0, 0)
		sent := world.Send(ints(ramp(100, 0)), 0, 0, Standard)
		if _, err := p.Wait(&long); errors.Join(sent, err) != nil {
			return errors.Join(sent, err)
		}
		short, _ := world.Irecv(ints(make([]int64, 1)), 0, 0)
		cancelled := p.Cancel(short)
		status, err := p.Wait(&short)
		if want := (Status{Source: AnySource, Tag: AnyTag, Cancelled: true}); status != want {
			return fmt.Errorf("got %+v, want %+v", status, want)
		}
		return errors.Join(cancelled, err)
	})
}

func TestErrorFindsItsFreedCommunicator(t *testing.T) {
	runJob(t, 1, plain, func(world *Comm) error {
		dup, _ := world.Dup()
		r, _ := dup.Irecv(ints(make([]int64, 1)), 0, 0)
		err := errors.Join(dup.Send(ints(ramp(2, 0)), 0, 0, Standard), dup.Free())
		for i := 0; i < 1000 && err == nil; i++ {
			other, _ := world.Dup()
			err = other.Free()
		}
		if err != nil {
			return err
		}
		_, err = world.Process().Wait(&r)
		if blamed, _ := errors.AsType[*RequestError](err); blamed == nil || blamed.Comm != dup || len(world.process.freed) > 100 {
			return fmt.Errorf("with %d freed communicators kept, the wrong one was blamed: %w", len(world.process.freed), err)
		}
		return nil
	})
}

func TestManySendReceivesAndOneThatCannotBeCancelled(t *testing.T) {
	runJob(t, 2, plain, func(world *Comm) error {
		p, other := world.Process(), 1-world.Rank()
		lonely, _ := world.Isendrecv(&Exchange{Send: ints(nil), Recv: ints(nil), Dest: ProcNull, Source: world.Rank(), RecvTag: 1})
		if err := p.Cancel(lonely); !errors.Is(err, errs.Request) {
			return fmt.Errorf("cancelling gave %w", err)
		}
		requests, sent, got := []Request{lonely}, ramp(5000, 0), make([]int64, 5000)
		for i := range sent {
			r, err := world.Isendrecv(&Exchange{Send: ints(sent[i:][:1]), Recv: ints(got[i:][:1]), Dest: other, Source: other})
			if requests = append(requests, r); err != nil {
				return err
			}
		}
		told := world.Send(ints(nil), world.Rank(), 1, Standard)
		if _, err := p.Complete(context.Background(), requests, All|Block, ignore); err != nil || got[4999] != 4999 {
			return fmt.Errorf("the last value is %d: %w", got[4999], err)
		}
		return told
	})
}

// The sender does not call again until the receiver, which only tests, has the message.
func TestRankThatTestsRarelyGetsHelp(t *testing.T) {
	received := make(chan struct{})
	runJob(t, 2, plain, func(world *Comm) error {
		p, data := world.Process(), ramp(1<<18, 0)
		if world.Rank() == 0 {
			r, _ := world.Isend(ints(data), 1, 0, Standard)
			<-received
			_, err := p.Wait(&r)
			return err
		}
		defer close(received)
		r, _ := world.Irecv(ints(data), 0, 0)
		for range 1000 {
			if done, err := p.Complete(context.Background(), []Request{r}, All, ignore); done || err != nil {
				return err
			}
			time.Sleep(5 * time.Millisecond)
		}
		return errors.New("a thousand tests did not bring the message")
	})
}

func TestWaitingGoroutinesTakeNoThreads(t *testing.T) {
	const waiters = 500
	threads := pprof.Lookup("threadcreate")
	before := threads.Count()
	runJob(t, 2, plain, func(world *Comm) error {
		failures := make([]error, waiters)
		var all sync.WaitGroup
		for tag := range waiters {
			all.Go(func() {
				if world.Rank() == 0 {
					_, failures[tag] = world.Recv(ints(nil), 1, tag)
				} else {
					time.Sleep(500 * time.Millisecond)
					failures[tag] = world.Send(ints(nil), 0, tag, Standard)
				}
			})
		}
		all.Wait()
		return errors.Join(failures...)
	})
	if made := threads.Count() - before; made > waiters/5 {
		t.Errorf("%d waiting goroutines made %d threads", waiters, made)
	}
}
