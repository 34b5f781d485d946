// Command worker tells each of its parents how it was started.
package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/weft/weft/mpi"
)

func main() {
	mpi.Main(func(world *mpi.Comm) error {
		parents := world.Parent()
		dir, err := os.Getwd()
		report := fmt.Appendf(nil, "%d %s %q %s", world.AppNum(), dir, os.Args[1:], os.Getenv("GIVEN"))
		for rank := range parents.RemoteGroup().Size() {
			err = errors.Join(err, mpi.Send(parents, report, rank, 0))
		}
		if err = errors.Join(err, parents.Disconnect()); world.Parent() != nil {
			return errors.New("the parent outlives Disconnect")
		}
		return err
	})
}
