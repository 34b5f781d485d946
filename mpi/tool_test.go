package mpi_test

import (
	"testing"

	"github.com/weft/weft/mpi"
	"github.com/weft/weft/mpi/mpitest"
)

func TestTunablesChangeAtOneRank(t *testing.T) {
	mpitest.Run(t, 2, func(t *testing.T, world *mpi.Comm) {
		if world.Rank() == 0 {
			ok(t, world.SetTunable("eager_limit", "0"))
		}
		ok(t, world.Barrier())
		same(t, "eager_limit", must(world.Tunable("eager_limit")), []string{"0", "64KiB"}[world.Rank()])
		fails(t, world.SetTunable("eager_limit", "plenty"), mpi.ErrArg, "plenty")
		fails(t, world.SetTunable("async_progress", "false"), mpi.ErrUnsupported, "--mca")
		fails(t, errorOf(world.Tunable("eager_limt")), mpi.ErrArg, "did you mean")
	})
}

func TestMetersAndTracesOfFiles(t *testing.T) {
	inDirectory(t, 2, func(t *testing.T, world *mpi.Comm, name string) {
		written, trace := must(world.Meter("file_bytes_written")), must(world.Trace("file_read", "file_synced"))
		f := must(mpi.OpenFile(world, name, scratchFile))
		ok(t, mpi.WriteAll(f, make([]int32, 5), mpi.SharedPointer()))
		written.Stop()
		ok(t, mpi.WriteAll(f, make([]int32, 5), mpi.SharedPointer()))
		ok(t, f.Sync())
		must(mpi.Read(f, make([]int32, 3), mpi.At(0)))
		trace.Stop()
		must(mpi.Read(f, make([]int32, 3), mpi.At(0)))
		events, dropped := trace.Take()
		same(t, "the numbers", []int64{written.Value(), int64(len(events)), dropped}, []int64{20, 2, 0})
		same(t, "the events", []any{events[0].Name, events[0].Amount > 0, events[1].Name, events[1].Amount}, []any{"file_synced", true, "file_read", int64(12)})
		fails(t, errorOf(world.Meter("none")), mpi.ErrArg)
		fails(t, errorOf(world.Trace("none")), mpi.ErrArg)
		ok(t, f.Close())
	})
}
