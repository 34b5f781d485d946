package comm

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/reduce"
)

// runJobs runs separate jobs of the given sizes side by side.
func runJobs(t *testing.T, sizes []int, body func(job int, world *Comm) error) {
	var all sync.WaitGroup
	for job, size := range sizes {
		ranks := newJob(t, size, settings{CPUs: 1})
		all.Go(func() { runRanks(t, ranks, func(world *Comm) error { return body(job, world) }) })
	}
	all.Wait()
}

// link joins two worlds through a port, whose name the server's last rank passes on.
func link(world *Comm, server bool, names chan string) (*Comm, error) {
	root, name := world.Size()-1, ""
	if !server {
		if world.Rank() == root {
			name = <-names
		}
		return world.Connect(name, root, 0)
	}
	if world.Rank() == root {
		var err error
		if name, err = world.process.openPort(false); err != nil {
			return nil, err
		}
		names <- name
	}
	return world.Accept(name, root, 0)
}

// census checks that a communicator's collectives reach each rank once.
func census(c *Comm, size int) error {
	all, sum := make([]int64, c.Size()), []int64{int64(c.Rank())}
	err := errors.Join(
		c.Run(&Collective{Kind: Allgather, Send: ints(sum), Recv: ints(all[:1])}),
		c.Run(&Collective{Kind: Allreduce, InPlace: true, Recv: ints(sum), Op: reduce.Sum}))
	if err == nil && (!slices.Equal(all, ramp(size, 0)) || sum[0] != int64(size*(size-1)/2)) {
		err = fmt.Errorf("%d ranks gathered %v and summed %d", size, all, sum)
	}
	return err
}

func mergedCensus(inter *Comm, high bool, size int) (*Comm, error) {
	merged, err := inter.Merge(high)
	if err != nil {
		return nil, err
	}
	return merged, census(merged, size)
}

func TestJobsThatMeetThroughAThirdCanTalk(t *testing.T) {
	names := []chan string{nil, make(chan string), make(chan string)}
	runJobs(t, []int{2, 3, 1}, func(job int, world *Comm) error {
		var pair, peer *Comm
		inter, err := link(world, job == 0, names[max(job, 1)])
		if err == nil {
			pair, err = mergedCensus(inter, job != 0, []int{5, 5, 3}[job])
		}
		if peer = inter; err == nil && job == 0 {
			if peer, err = link(world, true, names[2]); err == nil {
				_, err = mergedCensus(peer, false, 3)
			}
		}
		if err != nil {
			return err
		}
		if job == 2 {
			pair = world
		}
		if inter, err = pair.CreateInter(0, peer, 0, 9); err != nil {
			return err
		}
		all, err := mergedCensus(inter, job == 2, 6)
		if err != nil {
			return err
		}
		sharing, errShared := all.SplitShared(true, 0)
		again, errGroup := world.process.FromGroup(all.Group(), "all")
		if err := errors.Join(errShared, errGroup); err != nil {
			return err
		}
		return errors.Join(census(sharing, world.Size()), census(again, 6))
	})
}

func openDescriptors() int {
	entries, _ := os.ReadDir("/proc/self/fd")
	return len(entries)
}

func TestDisconnectReleasesConnectionsAndAllowsNewOnes(t *testing.T) {
	names := make(chan string)
	runJobs(t, []int{2, 2}, func(job int, world *Comm) error {
		first := 0
		for round := range 30 {
			inter, err := link(world, job == 0, names)
			if err != nil {
				return err
			}
			merged, err := mergedCensus(inter, job == 1, 4)
			if err != nil {
				return err
			}
			if err := errors.Join(inter.Disconnect(), census(merged, 4), merged.Disconnect()); err != nil {
				return err
			}
			if round == 0 {
				first = openDescriptors()
			}
		}
		if now := openDescriptors(); now > first+12 {
			return fmt.Errorf("%d descriptors have become %d", first, now)
		}
		return nil
	})
}

func TestBadPortsAreErrorsOnEveryRank(t *testing.T) {
	runJob(t, 2, plain, func(world *Comm) error {
		p := world.process
		closed, _ := p.openPort(false)
		idle, _ := p.openPort(false)
		if p.ClosePort(closed) != nil || !errors.Is(p.ClosePort(closed), errs.Port) {
			return errors.New("a port must close exactly once")
		}
		for _, c := range []struct {
			call       func(string, int, time.Duration) (*Comm, error)
			port, want string
		}{
			{world.Connect, "nonsense", "not the name of a port"},
			{world.Connect, closed, "closed or out of reach"},
			{world.Connect, idle, "has not come in 50ms"},
			{world.Accept, idle, "has not come in 50ms"}, // and not the caller that gave up
			{world.Accept, closed, "no port that this rank has open"},
		} {
			if _, err := c.call(c.port, 1, 50*time.Millisecond); !errors.Is(err, errs.Port) || !strings.Contains(err.Error(), c.want) {
				return fmt.Errorf("want %q, got: %w", c.want, err)
			}
		}
		return nil
	})
}

func TestJoinLeavesTheSocketAsItWas(t *testing.T) {
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err != nil {
		t.Fatal(err)
	}
	runJobs(t, []int{1, 1}, func(job int, world *Comm) error {
		socket := os.NewFile(uintptr(fds[job]), "")
		defer socket.Close() //nolint:errcheck // all was read
		inter, err := world.process.Join(fds[job])
		if err != nil {
			return err
		}
		word := []byte{byte(job)}
		_, errWrite := socket.Write(word)
		_, errRead := socket.Read(word)
		if flags, _ := unix.FcntlInt(uintptr(fds[job]), unix.F_GETFL, 0); int(word[0]) != 1-job || flags&unix.O_NONBLOCK != 0 {
			return fmt.Errorf("the socket gave %d, and has the flags %#x", word[0], flags)
		}
		_, err = mergedCensus(inter, job == 1, 2)
		return errors.Join(errWrite, errRead, err)
	})
}

func TestAPeerThatVanishesIsNamed(t *testing.T) {
	t.Parallel()
	ranks := newJob(t, 2, settings{CPUs: 1, Tunables: []string{"transports", "tcp"}})
	defer ranks[0].Stop(errFinalized)
	go func() {
		_ = ranks[1].World.Barrier()
		ranks[1].Stop(errFinalized)
	}()
	err := ranks[0].World.Barrier()
	if err == nil {
		_, err = ranks[0].World.Recv(ints(nil), 1, 0)
	}
	host, _ := os.Hostname()
	if !errors.Is(err, errs.ProcAborted) || !strings.Contains(err.Error(), "lost the connection to rank 1 on "+host) {
		t.Errorf("got %v", err)
	}
}

func TestAJobThatDiesBeforeItsFirstMessageIsNoticed(t *testing.T) {
	t.Parallel()
	names, server, client := make(chan string), newJob(t, 1, plain)[0], newJob(t, 1, plain)[0]
	defer server.Stop(errFinalized)
	go func() {
		_, _ = link(client.World, false, names)
		client.Stop(errFinalized)
	}()
	inter, err := link(server.World, true, names)
	if err == nil {
		_, err = inter.Recv(ints(nil), AnySource, 0)
	}
	if !errors.Is(err, errs.ProcAborted) {
		t.Errorf("got %v", err)
	}
}

func TestASendToAJobThatHasFinalizedCanBeCancelled(t *testing.T) {
	t.Parallel()
	names := make(chan string)
	runJobs(t, []int{1, 1}, func(job int, world *Comm) error {
		inter, err := link(world, job == 0, names)
		if err != nil || job == 1 {
			return errors.Join(err, inter.Barrier())
		}
		r, err := inter.Isend(ints(nil), 0, 0, Synchronous)
		err = errors.Join(err, inter.Barrier())
		time.Sleep(100 * time.Millisecond)
		if err := errors.Join(err, world.process.Cancel(r)); err != nil {
			return err
		}
		if s, err := world.process.Wait(&r); err != nil || !s.Cancelled {
			return fmt.Errorf("the send ended as %+v: %w", s, err)
		}
		return nil
	})
}

func TestAJobThatWasHeldBackMayLeave(t *testing.T) {
	names, left := make(chan string), make(chan bool)
	server := newJob(t, 1, settings{CPUs: 1, Tunables: []string{"unexpected_limit", "1k"}})
	data := ramp(1000, 0)
	go func() {
		defer close(left)
		runJob(t, 1, plain, func(world *Comm) error {
			inter, err := link(world, false, names)
			if err != nil {
				return err
			}
			return errors.Join(inter.Barrier(), inter.Send(ints(nil), 0, 1, Standard), inter.Disconnect())
		})
	}()
	runRanks(t, server, func(world *Comm) error {
		recv := func(c *Comm, tag int) error {
			_, err := c.Recv(ints(make([]int64, len(data))), 0, tag)
			return err
		}
		probe := func(c *Comm) error {
			_, _, _, err := c.Probe(t.Context(), 0, AnyTag, UntilFound)
			return err
		}
		inter, err := link(world, true, names)
		if err != nil {
			return err
		}
		// Its own message keeps the rank over its limit until the other has gone.
		err = errors.Join(world.Send(ints(data), 0, 5, Standard), probe(world), inter.Barrier(), probe(inter), recv(inter, 1), inter.Disconnect())
		<-left
		return errors.Join(err, recv(world, 5))
	})
}
