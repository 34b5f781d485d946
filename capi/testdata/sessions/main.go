// Sessions in Go need processes of their own, which the tests of package mpi do not have.
package main

import (
	"fmt"
	"log"

	"github.com/weft/weft/mpi"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// work joins the first rank to the others, who count themselves for it.
func work(s *mpi.Session) {
	all, me := must(s.Group(mpi.WorldSet)), must(s.Group(mpi.SelfSet))
	local, remote, want := must(all.Exclude(0)), must(all.Include(0)), 1
	if me.Translate(0, all) == 0 {
		local, remote, want = remote, local, all.Size()-1
	}
	inter := must(s.CreateInter(local, 0, remote, 0, "test"))
	if got := must(mpi.AllreduceValue(inter, 1, mpi.Sum[int]())); got != want {
		log.Fatalf("the other group has %d ranks, want %d", got, want)
	}
	must(0, s.Close())
}

func main() {
	work(must(mpi.OpenSession()))
	across := must(mpi.OpenSession())
	mpi.Main(func(world *mpi.Comm) error {
		work(must(mpi.OpenSession()))
		return world.Barrier()
	})
	work(across)
	work(must(mpi.OpenSession()))
	fmt.Println("ok")
}
