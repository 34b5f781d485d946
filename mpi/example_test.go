package mpi_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/weft/weft/mpi"
)

// Each rank integrates its share of 4/(1+x²), and rank 0 prints the sum.
func Example() {
	mpi.Main(func(world *mpi.Comm) error {
		const steps = 100000
		share := 0.0
		for i := world.Rank(); i < steps; i += world.Size() {
			x := (float64(i) + 0.5) / steps
			share += 4 / (1 + x*x) / steps
		}
		pi, err := mpi.ReduceValue(world, share, mpi.Sum[float64](), 0)
		if err == nil && world.Rank() == 0 {
			fmt.Printf("%.6f\n", pi)
		}
		return err
	})
	// Output: 3.141593
}

func ExampleRecvSlice() {
	type particle struct {
		ID       int32
		Position [3]float64
	}
	err := mpi.Local(2, func(world *mpi.Comm) error {
		if world.Rank() == 0 {
			return mpi.Send(world, []particle{{ID: 1}, {ID: 2, Position: [3]float64{4, 5, 6}}}, 1, 7)
		}
		particles, status, err := mpi.RecvSlice[particle](world, mpi.AnySource, mpi.AnyTag)
		fmt.Println(particles, "from", status.Source, "with tag", status.Tag)
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: [{1 [0 0 0]} {2 [4 5 6]}] from 0 with tag 7
}

func ExampleWaitAll() {
	err := mpi.Local(3, func(world *mpi.Comm) (err error) {
		if world.Rank() > 0 {
			return mpi.SendValue(world, 10*world.Rank(), 0, 0)
		}
		results, requests := make([]int, 2), make([]mpi.Request, 2)
		for i := range requests {
			if requests[i], err = mpi.Irecv(world, results[i:i+1], i+1, 0); err != nil {
				return err
			}
		}
		err = mpi.WaitAll(context.Background(), requests)
		fmt.Println(results, requests[1].Status().Source)
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: [10 20] 2
}

func ExampleRequest_Cancel() {
	err := mpi.Local(1, func(world *mpi.Comm) error {
		request, err := mpi.Irecv(world, make([]byte, 100), mpi.AnySource, 0)
		if err != nil {
			return err
		}
		ctx, cancel := context.WithTimeout(context.Background(), time.Millisecond)
		defer cancel()
		status, err := request.Wait(ctx)
		if errors.Is(err, context.DeadlineExceeded) {
			if err := request.Cancel(); err != nil {
				return err
			}
			status, err = request.Wait(context.Background())
		}
		fmt.Println("cancelled:", status.Cancelled)
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: cancelled: true
}

func ExampleGatherSlice() {
	err := mpi.Local(3, func(world *mpi.Comm) error {
		words, err := mpi.GatherSlice(world, []byte([]string{"warp", "and", "weft"}[world.Rank()]), 0)
		if world.Rank() == 0 {
			fmt.Printf("%s\n", words)
		}
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: [warp and weft]
}

func ExampleNewOp() {
	type interval struct{ Low, High float64 }
	hull := mpi.NewOp(func(a, b interval) interval { return interval{min(a.Low, b.Low), max(a.High, b.High)} })
	err := mpi.Local(4, func(world *mpi.Comm) error {
		x := float64(world.Rank())
		all, err := mpi.AllreduceValue(world, interval{x - 0.5, x + 0.5}, hull)
		if world.Rank() == 0 {
			fmt.Println(all)
		}
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: {-0.5 3.5}
}

func ExampleBcastObject() {
	err := mpi.Local(2, func(world *mpi.Comm) error {
		var settings map[string]string
		if world.Rank() == 0 {
			settings = map[string]string{"mesh": "wing.msh"}
		}
		settings, err := mpi.BcastObject(world, settings, 0)
		if world.Rank() == 1 {
			fmt.Println(settings)
		}
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: map[mesh:wing.msh]
}

func ExampleComm_Split() {
	err := mpi.Local(6, func(world *mpi.Comm) error {
		row, err := world.Split(world.Rank()/3, world.Rank())
		if err != nil {
			return err
		}
		members, err := mpi.AllgatherValue(row, world.Rank())
		if world.Rank() == 4 {
			fmt.Println("rank", row.Rank(), "of", members)
		}
		return errors.Join(err, row.Free())
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: rank 1 of [3 4 5]
}

func ExampleError() {
	err := mpi.Local(1, func(world *mpi.Comm) error { return mpi.SendValue(world, 1.5, 3, 0) })
	fmt.Println(errors.Is(err, mpi.ErrRank))
	fmt.Println(err)
	// Output:
	// true
	// rank 0: mpi.SendValue: destination 3 is not a rank of the communicator, whose ranks are 0 to 0
}
