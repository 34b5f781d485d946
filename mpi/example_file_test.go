package mpi_test

import (
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"

	"github.com/weft/weft/mpi"
)

// withNewFile runs a job whose ranks have a new file open, and returns what it holds after.
func withNewFile(ranks int, body func(world *mpi.Comm, f *mpi.File) error) []byte {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	name := filepath.Join(dir, "data")
	err = mpi.Local(ranks, func(world *mpi.Comm) error {
		f, err := mpi.OpenFile(world, name, mpi.ReadWrite|mpi.Create)
		if err != nil {
			return err
		}
		return errors.Join(body(world, f), f.Close())
	})
	content, failure := os.ReadFile(name)
	if err := errors.Join(err, failure, os.RemoveAll(dir)); err != nil {
		log.Fatal(err)
	}
	return content
}

// A File fits whatever takes an io.WriterAt or an io.ReaderAt.
func ExampleFile() {
	withNewFile(3, func(world *mpi.Comm, f *mpi.File) error {
		const line = int64(len("rank 0\n"))
		_, err := fmt.Fprintln(io.NewOffsetWriter(f, line*int64(world.Rank())), "rank", world.Rank())
		if err := errors.Join(err, f.Sync()); err != nil || world.Rank() != 0 {
			return err
		}
		_, err = io.Copy(os.Stdout, io.NewSectionReader(f, 0, 3*line))
		return err
	})
	// Output:
	// rank 0
	// rank 1
	// rank 2
}

// Each rank holds two columns of a matrix with a border around them. Together they
// write the matrix in one piece, without the borders.
func ExampleSetView() {
	content := withNewFile(2, func(world *mpi.Comm, f *mpi.File) error {
		tile := []byte([]string{
			"...." + ".ab." + ".ef." + "....",
			"...." + ".cd." + ".gh." + "....",
		}[world.Rank()])
		inFile := mpi.Subarray[byte]([]int{2, 4}, []int{2, 2}, []int{0, 2 * world.Rank()})
		inMemory := mpi.Subarray[byte]([]int{4, 4}, []int{2, 2}, []int{1, 1})
		if err := mpi.SetView(f, 0, inFile); err != nil {
			return err
		}
		return inMemory.Of(tile).WriteAll(f, mpi.At(0))
	})
	fmt.Printf("%s\n", content)
	// Output: abcdefgh
}

// Records of any length follow each other in the order of the ranks.
func ExampleSharedPointer() {
	content := withNewFile(3, func(world *mpi.Comm, f *mpi.File) error {
		return mpi.WriteAll(f, []byte([]string{"one ", "two ", "and three"}[world.Rank()]), mpi.SharedPointer())
	})
	fmt.Printf("%s\n", content)
	// Output: one two and three
}

func ExampleExternal32() {
	content := withNewFile(1, func(_ *mpi.Comm, f *mpi.File) error {
		return errors.Join(mpi.SetView(f, 0, mpi.Layout[int32]{}, mpi.External32()), mpi.Write(f, []int32{1, -2}, mpi.At(0)))
	})
	fmt.Printf("% x\n", content)
	// Output: 00 00 00 01 ff ff ff fe
}

// The file holds each number as one byte of hundredths.
func ExampleNewEncoding() {
	percent := mpi.NewEncoding("percent", 1,
		func(dst []byte, x float64) { dst[0] = byte(100*x + 0.5) },
		func(src []byte) float64 { return float64(src[0]) / 100 })
	content := withNewFile(1, func(_ *mpi.Comm, f *mpi.File) error {
		values := []float64{0.254, 0.5, 1}
		err := errors.Join(mpi.SetView(f, 0, mpi.Layout[float64]{}, percent), mpi.Write(f, values, mpi.At(0)))
		_, failure := mpi.Read(f, values, mpi.At(0))
		fmt.Println(values)
		return errors.Join(err, failure)
	})
	fmt.Printf("%d\n", content)
	// Output:
	// [0.25 0.5 1]
	// [25 50 100]
}
