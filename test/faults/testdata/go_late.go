// A correct program, in which every rank waits for something that comes late: from a goroutine
// that sleeps, waits for a timer, ticks or reads, from a function on a timer, or from a deadline.
//
// run: -n 2 {} sleep
// only
// run: -n 2 {} after
// only
// run: -n 2 {} ticks
// only
// run: -n 2 {} read
// only
// run: -n 2 {} function
// only
// run: -n 2 -x GOMAXPROCS=1 {} function
// only
// run: -n 2 {} deadline
// only
package main

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"time"

	"github.com/weft/weft/mpi"
)

const late = 3 * time.Second

func main() {
	mpi.Main(func(world *mpi.Comm) error {
		other := 1 - world.Rank()
		send := func() { _ = mpi.SendValue(world, 1, other, 0) }
		request, _ := mpi.Irecv(world, make([]int, 1), other, 0)
		switch os.Args[1] {
		case "sleep":
			go func() { time.Sleep(late); send() }()
		case "after":
			go func() { <-time.After(late); send() }()
		case "ticks":
			go func() {
				for end := time.Now().Add(late); time.Now().Before(end); {
					<-time.After(3 * time.Millisecond)
				}
				send()
			}()
		case "read":
			go func() { _, _ = exec.Command("sleep", "3").Output(); send() }()
		case "function":
			time.AfterFunc(late, send)
		case "deadline":
			ctx, cancel := context.WithTimeout(context.Background(), late)
			defer cancel()
			never, _ := mpi.Irecv(world, make([]int, 1), other, 1)
			if err := mpi.WaitAll(ctx, []mpi.Request{never}); !errors.Is(err, context.DeadlineExceeded) {
				return errors.Join(errors.New("the wait did not time out"), err)
			}
			send()
		}
		return mpi.WaitAll(context.Background(), []mpi.Request{request})
	})
}
