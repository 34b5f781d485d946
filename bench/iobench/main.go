// Iobench is the Go twin of iobench.c, with the same cases, checks, arguments and output.
//
//	iobench DIRECTORY EDGE [CASE]...
package main

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/weft/weft/mpi"
)

const runs = 5

// job is one rank's state. Its world aborts on any error, as in C, and so do its files.
type job struct {
	world            *mpi.Comm
	rank, size, edge int
	path             string
	part
}

func main() {
	mpi.Main(func(world *mpi.Comm) error {
		world.SetErrorHandler(mpi.AbortOnError)
		j := &job{world: world, rank: world.Rank(), size: world.Size()}
		if len(os.Args) >= 3 {
			j.path = filepath.Join(os.Args[1], "iobench.data")
			j.edge, _ = strconv.Atoi(os.Args[2]) // then it is 0
		}
		if j.edge < 8 {
			return errors.New("usage: iobench DIRECTORY EDGE [CASE]...") //nolint:revive,staticcheck // the dots are syntax
		}
		for _, c := range cases {
			if chosen := os.Args[3:]; len(chosen) == 0 || slices.Contains(chosen, c.name) {
				if err := j.measure(c); err != nil {
					return fmt.Errorf("%s: %w", c.name, err)
				}
			}
		}
		return nil
	})
}

func (j *job) measure(c benchmark) error {
	j.part = c.part(j)
	buffer := j.values
	if c.way == read {
		if buffer = make([]float64, len(j.values)); j.rank == 0 {
			if err := j.writePlainly(); err != nil {
				return err
			}
		}
	}
	seconds := make([]float64, runs)
	for i := range seconds {
		if seconds[i] = j.run(c, buffer); !slices.Equal(buffer, j.values) {
			return errors.New("what was read is wrong")
		}
	}
	if _ = j.world.Barrier(); j.rank != 0 {
		return nil
	}
	if err := errors.Join(j.checkPlainly(), os.Remove(j.path)); err != nil {
		return err
	}
	slices.Sort(seconds)
	fmt.Printf("%s %.3f\n", c.name, 1e6*seconds[runs/2]/float64(c.calls))
	return nil
}

// run returns the seconds of the slowest rank. Each write goes to a new file.
func (j *job) run(c benchmark, buffer []float64) float64 {
	access, mode := c.write, mpi.Create|mpi.WriteOnly
	if c.way == read {
		access, mode = c.read, mpi.ReadOnly
		clear(buffer)
	} else if j.rank == 0 {
		_ = os.Remove(j.path) // at first there is none
	}
	_ = j.world.Barrier()
	f, _ := mpi.OpenFile(j.world, j.path, mode)
	_ = mpi.SetView(f, 0, j.layout)
	_ = j.world.Barrier()
	start := time.Now()
	for at, each := 0, len(buffer)/c.calls; at < len(buffer); at += each {
		access(j, f, buffer[at:at+each], at)
	}
	if c.way == writeSync {
		_ = f.Sync()
	}
	seconds, _ := mpi.AllreduceValue(j.world, time.Since(start).Seconds(), mpi.Max[float64]())
	if c.way == write {
		_ = f.Sync()
	}
	_ = f.Close()
	return seconds
}

func (j *job) writePlainly() error {
	f, err := os.Create(j.path)
	if err != nil {
		return err
	}
	w := bufio.NewWriterSize(f, 1<<20)
	for i := range len(j.values) * j.size {
		_, _ = w.Write(binary.NativeEndian.AppendUint64(w.AvailableBuffer(), math.Float64bits(float64(i)))) // Flush reports it
	}
	return errors.Join(w.Flush(), f.Sync(), f.Close())
}

func (j *job) checkPlainly() error {
	f, err := os.Open(j.path)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	r, word := bufio.NewReaderSize(f, 1<<20), make([]byte, 8)
	for i := range len(j.values) * j.size {
		if _, err := io.ReadFull(r, word); err != nil || binary.NativeEndian.Uint64(word) != math.Float64bits(float64(i)) {
			return errors.Join(errors.New("the file is wrong"), err)
		}
	}
	return nil
}
