package file

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"unsafe"

	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/errs"
)

// withFile runs a job whose ranks have a new file open, on one host and on several.
func withFile(t *testing.T, ranks int, mode Mode, body func(f *File, path string) error) {
	for _, hosts := range hostCounts {
		path := filepath.Join(t.TempDir(), "data")
		runJob(t, ranks, hosts, func(world *comm.Comm) error {
			f, err := Open(world, path, mode|Create, nil, nil)
			if err == nil {
				err = body(f, path)
			}
			if err != nil {
				return err
			}
			return f.Close()
		})
	}
}

func errorOf[T any](_ T, err error) error { return err }

// Rank 0 stays out of the library until the others are done with its pointer.
func TestSharedPointerWhileItsOwnerComputes(t *testing.T) {
	const ranks, records = 4, 50
	var writers sync.Map
	withFile(t, ranks, WriteOnly|Sequential, func(f *File, path string) error {
		found, _ := writers.LoadOrStore(path, make(chan struct{}, ranks))
		done, rank := found.(chan struct{}), f.comm.Rank()
		if rank > 0 {
			defer func() { done <- struct{}{} }()
			for range records {
				if _, err := f.Do(&Access{Kind: Kind{Write: true, Place: Shared}, Buffer: bufferOf([]byte{byte(rank), byte(rank)})}); err != nil {
					return err
				}
			}
			return nil
		}
		for range ranks - 1 {
			<-done
		}
		content := must(os.ReadFile(path))
		for other := byte(1); other < ranks; other++ {
			if n := bytes.Count(content, []byte{other, other}); n != records || len(content) != 2*records*(ranks-1) {
				return fmt.Errorf("rank %d has %d records in %d bytes", other, n, len(content))
			}
		}
		return nil
	})
}

// In each call some ranks have a few bytes, which adjoin or not, some many and some none.
func TestSmallCollectiveWritesAmongOthers(t *testing.T) {
	const ranks, stride = 4, 2 * pooledBytes
	sizes := []int{1, pooledBytes, stride, 0, pooledBytes + 1, 7, 64}
	withFile(t, ranks, ReadWrite, func(f *File, path string) error {
		var model []byte
		for call := range 3 * len(sizes) {
			a := Access{Kind: Kind{Write: true, Collective: true}}
			for rank := range ranks {
				model = append(model, make([]byte, (call+rank)%3/2)...)
				data := bytes.Repeat([]byte{byte(1 + call*ranks + rank)}, sizes[(call+rank*(call/len(sizes)))%len(sizes)])
				if rank == f.comm.Rank() {
					a.Offset, a.Buffer = int64(len(model)), bufferOf(data)
				}
				model = append(model, data...)
			}
			if status, err := f.Do(&a); err != nil || status.Bytes != a.Buffer.Count {
				return fmt.Errorf("call %d wrote %d of %d bytes: %w", call, status.Bytes, a.Buffer.Count, err)
			}
			if !bytes.HasPrefix(must(os.ReadFile(path)), bytes.TrimRight(model, "\x00")) {
				return fmt.Errorf("the file differs from its model after call %d", call)
			}
		}
		return nil
	})
}

// A view resets the shared pointer, whichever rank has moved it.
func TestANewViewResetsTheSharedPointer(t *testing.T) {
	withFile(t, 3, ReadWrite, func(f *File, _ string) error {
		for mover := range 4 {
			if f.comm.Rank() == mover {
				must(f.Do(&Access{Kind: Kind{Write: true, Place: Shared}, Buffer: bufferOf([]byte{1})}))
			}
			if err := f.SetView(plainView().View, nil); err != nil {
				return err
			}
			if position := f.shared.word; position != nil && position.Load() != 0 {
				return fmt.Errorf("the pointer stays where rank %d left it", mover)
			}
			if err := f.comm.Barrier(); err != nil {
				return err
			}
		}
		return nil
	})
}

func TestAtomicAccessesNeverMix(t *testing.T) {
	withFile(t, 3, ReadWrite|DeleteOnClose, func(f *File, _ string) error {
		const runs, run = 64, 3000
		sparse := must(datatype.Vector(runs, run, 10*run, datatype.Byte)).Commit()
		if err := cmp.Or(f.SetView(View{0, datatype.Byte, sparse, Native}, nil), f.SetAtomic(true)); err != nil {
			return err
		}
		own, got := bytes.Repeat([]byte{byte(f.comm.Rank() + 1)}, runs*run), make([]byte, runs*run)
		for range 60 {
			err := cmp.Or(errorOf(f.Do(&Access{Kind: Kind{Write: true}, Buffer: bufferOf(own)})), errorOf(f.Do(&Access{Buffer: bufferOf(got)})))
			if err != nil || bytes.Count(got, got[:1]) != len(got) {
				return fmt.Errorf("a read saw parts of several writes: %w", err)
			}
		}
		return nil
	})
}

// A read that ends inside an element converts the numbers that it got, and no more.
func TestExternal32ToTheEndOfAFile(t *testing.T) {
	withFile(t, 1, ReadWrite, func(f *File, path string) error {
		if err := cmp.Or(os.WriteFile(path, []byte{0, 0, 1, 2, 0xff, 0xff, 0xff, 0xfe, 9}, 0o600), f.SetView(View{0, datatype.Long, datatype.Long, External32}, nil)); err != nil {
			return err
		}
		got := [5]int64{7, 7, 7, 7, 7}
		status, err := f.Do(&Access{Kind: Kind{Place: Individual}, Buffer: comm.GoBuffer(unsafe.Pointer(&got), 1, must(datatype.Vector(3, 1, 2, datatype.Long)).Commit())})
		if err != nil || status.Bytes != 16 || got != [5]int64{0x102, 7, -2, 7, 7} {
			return fmt.Errorf("got %v in %d bytes: %w", got, status.Bytes, err)
		}
		return nil
	})
}

func TestViewsThatOverlapAreOnlyForReading(t *testing.T) {
	twice := must(datatype.Indexed([]int64{3, 2}, []int64{0, 1}, datatype.Byte)).Commit()
	withFile(t, 2, ReadWrite, func(f *File, path string) error {
		if err := f.SetView(View{0, datatype.Byte, twice, Native}, nil); !errors.Is(err, errs.IO) {
			return fmt.Errorf("the view was not refused for writing: %w", err)
		}
		_, err := f.Do(&Access{Kind: Kind{Write: true, Collective: true}, Buffer: bufferOf([]byte("abcdef"))})
		reader, failure := Open(f.comm, path, ReadOnly, hintsOf("romio_cb_read", "enable"), nil)
		if err := cmp.Or(err, failure); err != nil {
			return err
		}
		got := make([]byte, 10)
		err = cmp.Or(reader.SetView(View{0, datatype.Byte, twice, Native}, nil), errorOf(reader.Do(&Access{Kind: Kind{Collective: true}, Buffer: bufferOf(got)})))
		if err != nil || string(got) != "abcbcdefef" {
			return fmt.Errorf("got %q: %w", got, err)
		}
		return reader.Close()
	})
}

func TestOffsetsNearTheLimit(t *testing.T) {
	withFile(t, 2, ReadWrite|DeleteOnClose, func(f *File, _ string) error {
		wide := must(datatype.Resized(datatype.Int64, 0, 1<<40)).Commit()
		if err := f.SetView(View{8 * int64(f.comm.Rank()), datatype.Int64, wide, Native}, hintsOf("collective_buffering", "true")); err != nil {
			return err
		}
		data := binary.LittleEndian.AppendUint64(make([]byte, 8), 42)
		for _, offset := range []int64{math.MaxInt64, math.MaxInt64 / 8, 1 << 23} {
			if _, err := f.Do(&Access{Kind{Write: true, Collective: true}, offset, bufferOf(data)}); !errors.Is(err, errs.Arg) {
				return fmt.Errorf("offset %d: %w", offset, err)
			}
		}
		// A terabyte lies between the two elements, and must not be gone through.
		got := make([]byte, 16)
		err := cmp.Or(errorOf(f.Do(&Access{Kind{Write: true, Collective: true}, 0, bufferOf(data)})), errorOf(f.Do(&Access{Kind{Collective: true}, 0, bufferOf(got)})))
		if err != nil || !bytes.Equal(got, data) {
			return fmt.Errorf("got %v: %w", got, err)
		}
		return nil
	})
}

// Where the file system cannot allocate, Preallocate must keep what is there.
func TestRewritingKeepsTheContents(t *testing.T) {
	withFile(t, 1, ReadWrite, func(f *File, path string) error {
		err := cmp.Or(os.WriteFile(path, []byte("kept"), 0o600), f.rewrite(3<<20))
		if want := append([]byte("kept"), make([]byte, 3<<20-4)...); err != nil || !bytes.Equal(must(os.ReadFile(path)), want) {
			return fmt.Errorf("the file is wrong: %w", err)
		}
		return nil
	})
}

// Small writes need no goroutine, and must keep their place among those that do.
func TestQueuedCollectiveWritesOfMixedSizes(t *testing.T) {
	const ranks = 3
	sizes := []int{4, 4, 2 * inlineLimit, 4, 0, 2 * inlineLimit, 4, 4}
	withFile(t, ranks, WriteOnly, func(f *File, path string) error {
		var want []byte
		var requests []comm.Request
		for round := range sizes {
			for rank := range ranks {
				data := bytes.Repeat([]byte{byte(ranks*round + rank)}, sizes[(round+rank)%len(sizes)])
				if rank == f.comm.Rank() {
					access := Access{Kind: Kind{Write: true, Collective: true}, Offset: int64(len(want)), Buffer: bufferOf(data)}
					requests = append(requests, must(f.Start(&access)))
				}
				want = append(want, data...)
			}
		}
		for i := range requests {
			if _, err := f.comm.Process().Wait(&requests[len(requests)-1-i]); err != nil {
				return err
			}
		}
		if !bytes.Equal(must(os.ReadFile(path)), want) {
			return errors.New("the file has other bytes than were written")
		}
		return nil
	})
}
