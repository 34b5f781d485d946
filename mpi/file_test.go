package mpi_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"testing/iotest"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/mpi"
	"github.com/weft/weft/mpi/mpitest"
)

const scratchFile = mpi.ReadWrite | mpi.Create | mpi.DeleteOnClose

// inDirectory runs a job with the name of a file, and checks that it leaves nothing behind.
func inDirectory(t *testing.T, ranks int, body func(t *testing.T, world *mpi.Comm, name string)) {
	dir := t.TempDir()
	mpitest.Run(t, ranks, func(t *testing.T, world *mpi.Comm) { body(t, world, filepath.Join(dir, "data")) })
	same(t, "the number of files left", len(must(os.ReadDir(dir))), 0)
}

// dealt gives each rank every so many runs of a file in turn.
func dealt[T any](world *mpi.Comm, run int) mpi.Layout[T] {
	return mpi.Subarray[T]([]int{world.Size() * run}, []int{run}, []int{world.Rank() * run})
}

func TestFilesFitTheInterfacesOfPackageIO(t *testing.T) {
	inDirectory(t, 2, func(t *testing.T, world *mpi.Comm, name string) {
		f, text := must(mpi.OpenFile(world, name, scratchFile)), bytes.Repeat([]byte{'a' + byte(world.Rank()), '.', ','}, 100)
		ok(t, mpi.SetView(f, 5, dealt[int16](world, 3)))
		must(io.Copy(io.NewOffsetWriter(f, 0), iotest.HalfReader(bytes.NewReader(text))))
		ok(t, f.Sync())
		ok(t, iotest.TestReader(io.NewSectionReader(f, 0, int64(len(text))), text))
		n, err := f.ReadAt(make([]byte, 10), int64(len(text))-3)
		same(t, "a read at the end", []any{n, err}, []any{3, io.EOF})
		same(t, "the end", must(f.Seek(0, io.SeekEnd)), int64(len(text)/2))
		fails(t, errorOf(f.ReadAt(text, -1)), mpi.ErrArg)
		ok(t, f.Close())
		fails(t, errorOf(f.WriteAt(text, 0)), mpi.ErrFile, "closed")
		fails(t, errorOf(f.Seek(0, io.SeekStart)), mpi.ErrFile, "closed")
		fails(t, f.Close(), mpi.ErrFile)
	})
}

func TestFilePointers(t *testing.T) {
	inDirectory(t, 3, func(t *testing.T, world *mpi.Comm, name string) {
		rank := int32(world.Rank())
		f := must(mpi.OpenFile(world, name, mpi.WriteOnly|mpi.Create, mpi.Info{"file_perm": "0600"}))
		ok(t, mpi.WriteAll(f, slices.Repeat([]int32{rank}, int(rank)), mpi.SharedPointer()))
		ok(t, f.Close())
		same(t, "the permissions", must(os.Stat(name)).Mode(), 0o600)

		f = must(mpi.OpenFile(world, name, mpi.WriteOnly|mpi.Append|mpi.Sequential))
		ok(t, mpi.SetView(f, 0, mpi.Layout[int32]{}))
		fails(t, mpi.Write(f, []int32{0}, mpi.At(0)), mpi.ErrUnsupported)
		request := must(mpi.IwriteAll(f, []int32{10 + rank}, mpi.SharedPointer()))
		same(t, "the count", must(request.Wait(context.Background())).Count, 1)
		ok(t, f.Close())

		f = must(mpi.OpenFile(world, name, mpi.ReadOnly|mpi.DeleteOnClose))
		ok(t, mpi.SetView(f, 0, mpi.Layout[int32]{}))
		got := make([]int32, 8)
		must(mpi.Read(f, got[:2], mpi.OwnPointer()))
		n, err := mpi.ReadAll(f, got[2:], mpi.OwnPointer())
		same(t, "what was read", []any{got, n, err}, []any{[]int32{1, 2, 2, 10, 11, 12, 0, 0}, 4, io.EOF})
		same(t, "the pointer", must(f.Seek(0, io.SeekCurrent)), 6)
		ok(t, f.SeekShared(-1, io.SeekEnd))
		same(t, "the shared pointer", must(f.ByteOffset(must(f.SharedOffset()))), 20)
		ok(t, f.Close())
	})
}

func TestRanksRaceForTheSharedPointer(t *testing.T) {
	const ranks, each = 3, 200
	inDirectory(t, ranks, func(t *testing.T, world *mpi.Comm, name string) {
		f := must(mpi.OpenFile(world, name, scratchFile))
		ok(t, mpi.SetView(f, 0, mpi.Layout[int32]{}))
		for i := range each {
			ok(t, mpi.Write(f, []int32{int32(world.Rank()*each + i)}, mpi.SharedPointer()))
		}
		ok(t, f.Sync())
		ok(t, f.SeekShared(0, io.SeekStart))
		seen, got := make([]int, ranks*each), make([]int32, 7) // the last read is cut short
		for err := error(nil); !errors.Is(err, io.EOF); {
			var n int
			if n, err = mpi.Read(f, got, mpi.SharedPointer()); !errors.Is(err, io.EOF) {
				ok(t, err)
			}
			for _, value := range got[:n] {
				seen[value]++
			}
		}
		ok(t, mpi.Allreduce(world, seen, seen, mpi.Sum[int]()))
		same(t, "the reads of each value", seen, slices.Repeat([]int{1}, ranks*each))
		ok(t, f.Close())
		fails(t, mpi.Write(f, got, mpi.SharedPointer()), mpi.ErrFile, "closed")
	})
}

func TestManyFileRequestsAtOnce(t *testing.T) {
	inDirectory(t, 3, func(t *testing.T, world *mpi.Comm, name string) {
		const pieces, each = 12, 20000
		f := must(mpi.OpenFile(world, name, scratchFile))
		ok(t, mpi.SetView(f, 0, dealt[int](world, 10), mpi.External32()))
		var requests []mpi.Request
		var want []int
		for piece := range pieces {
			data := make([]int, each)
			for i := range data {
				data[i] = (piece*each+i)*3 + world.Rank()
			}
			start := []func(*mpi.File, []int, mpi.Position) (mpi.Request, error){mpi.Iwrite[int], mpi.IwriteAll[int]}[piece%2]
			requests, want = append(requests, must(start(f, data, mpi.OwnPointer()))), append(want, data...)
		}
		runtime.GC()
		ok(t, f.Sync())
		ok(t, mpi.WaitAll(context.Background(), requests))
		got := make([]int, len(want))
		requests = []mpi.Request{must(mpi.IreadAll(f, got[:each], mpi.At(0))), must(mpi.Iread(f, got[each:], mpi.At(each)))}
		ok(t, mpi.WaitAll(context.Background(), requests))
		same(t, "what was read", got, want)
		ok(t, f.Close())
	})
}

func TestFileErrors(t *testing.T) {
	inDirectory(t, 3, func(t *testing.T, world *mpi.Comm, name string) {
		open := func(name string, mode mpi.FileMode) error { return errorOf(mpi.OpenFile(world, name, mode)) }
		fails(t, open(name, mpi.ReadOnly), mpi.ErrNoSuchFile, name, "no such file")
		fails(t, open(name, mpi.ReadOnly), fs.ErrNotExist)
		fails(t, open(name, mpi.ReadOnly|mpi.Create), mpi.ErrFileMode)
		fails(t, open(name, scratchFile|mpi.FileMode(world.Rank()/2)*mpi.Append), mpi.ErrNotSame)
		fails(t, open(filepath.Dir(name), mpi.ReadOnly), mpi.ErrFileName)
		fails(t, open("", mpi.ReadOnly), mpi.ErrFileName)
		// Only rank 0 finds the file that it has made, as when hosts share no file system.
		fails(t, open(name+strconv.Itoa(world.Rank()), mpi.WriteOnly|mpi.Create), mpi.ErrNoSuchFile)
		fails(t, mpi.DeleteFile(world, name+"-none"), mpi.ErrNoSuchFile)

		f := must(mpi.OpenFile(world, name, mpi.WriteOnly|mpi.Create|mpi.DeleteOnClose))
		fails(t, open(name, scratchFile|mpi.Exclusive), mpi.ErrFileExists)
		fails(t, errorOf(mpi.Read(f, []byte{0}, mpi.At(0))), mpi.ErrAccess)
		fails(t, f.Truncate(int64(world.Rank())), mpi.ErrNotSame)
		fails(t, errorOf(f.Seek(-1, io.SeekStart)), mpi.ErrArg)
		fails(t, mpi.SetView(f, 0, mpi.Indexed[int]([]int{world.Rank() % 2, 0}[:1+world.Rank()%2])), mpi.ErrIO)
		ok(t, mpi.SetView(f, 0, mpi.Layout[int]{}))
		fails(t, mpi.Write(f, []byte{0}, mpi.At(0)), mpi.ErrType, "whole etypes")

		// A rank whose arguments are wrong fails alone, and holds up nobody.
		err := mpi.Strided[int](2, 1, 2).Of(make([]int, 2+world.Rank())).WriteAll(f, mpi.SharedPointer())
		if world.Rank() == 0 {
			fails(t, err, mpi.ErrCount, "index 2")
		} else {
			ok(t, err)
		}
		same(t, "the size", must(f.Size()), 32)
		ok(t, f.Close())
	})
}

func TestSyncAndCloseLeaveNothingDirty(t *testing.T) {
	name := filepath.Join(t.TempDir(), "data")
	dirty := func() uint64 {
		f := must(os.Open(name))
		defer f.Close() //nolint:errcheck // only read
		var pages unix.Cachestat_t
		if unix.Cachestat(uint(f.Fd()), new(unix.CachestatRange), &pages, 0) != nil {
			return 0
		}
		return pages.Dirty + pages.Writeback
	}
	ok(t, os.WriteFile(name, []byte{1}, 0o600))
	var system unix.Statfs_t
	if ok(t, unix.Statfs(name, &system)); dirty() == 0 || system.Type == unix.TMPFS_MAGIC {
		t.Skip("the kernel does not tell of dirty pages here")
	}
	mpitest.Run(t, 3, func(t *testing.T, world *mpi.Comm) {
		f := must(mpi.OpenFile(world, name, mpi.WriteOnly))
		ok(t, mpi.SetView(f, 0, dealt[int](world, 2)))
		ok(t, mpi.WriteAll(f, make([]int, 10000), mpi.OwnPointer()))
		ok(t, f.Sync())
		same(t, "the dirty pages after Sync", dirty(), 0)
		ok(t, world.Barrier())
		if world.Rank() == 2 {
			ok(t, mpi.Write(f, make([]int, 10000), mpi.OwnPointer()))
		}
		ok(t, f.Close())
		same(t, "the dirty pages after Close", dirty(), 0)
	})
}

// The test runs itself again in namespaces of its own, where it can mount a tiny file system.
func TestFullDisk(t *testing.T) {
	const variable = "TEST_SMALL_DISK"
	dir := os.Getenv(variable)
	if dir == "" {
		again := exec.Command(os.Args[0], "-test.run=^TestFullDisk$")
		again.Env = append(os.Environ(), variable+"="+t.TempDir())
		again.SysProcAttr = &syscall.SysProcAttr{
			Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
			UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
		}
		out, err := again.CombinedOutput()
		if _, ran := errors.AsType[*exec.ExitError](err); err != nil && !ran {
			t.Skip("no namespaces here:", err)
		} else if err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}
	ok(t, unix.Mount("small", dir, "tmpfs", 0, "size=256k"))
	mpitest.Run(t, 3, func(t *testing.T, world *mpi.Comm) {
		data := make([]byte, 1<<20)
		for name, write := range []func(*mpi.File) error{
			func(f *mpi.File) error { return f.Preallocate(1 << 20) },
			func(f *mpi.File) error { return mpi.Write(f, data, mpi.At(0)) },
			func(f *mpi.File) error { return mpi.WriteAll(f, data, mpi.At(0)) },
			func(f *mpi.File) error { return mpi.WriteAll(f, data[:len(data)*(world.Rank()/2)], mpi.At(0)) },
			func(f *mpi.File) error {
				request := must(mpi.IwriteAll(f, data, mpi.At(0)))
				return errorOf(request.Wait(context.Background()))
			},
		} {
			f := must(mpi.OpenFile(world, filepath.Join(dir, strconv.Itoa(name)), scratchFile))
			ok(t, mpi.SetView(f, 0, dealt[byte](world, 16)))
			fails(t, write(f), mpi.ErrNoSpace, "no space left")
			ok(t, f.Close())
			ok(t, world.Barrier())
		}
	})
}

func TestFilesOfMoreThan2To31Elements(t *testing.T) {
	if raceDetector || testing.Short() {
		t.Skip("it moves gigabytes")
	}
	const count, run = 1<<31 + 1<<20, 1 << 15
	marks := []int{0, 1<<31 - 1, 1 << 31, count - 1}
	inDirectory(t, 2, func(t *testing.T, world *mpi.Comm, name string) {
		f := must(mpi.OpenFile(world, name, scratchFile, mpi.Info{"collective_buffering": "true"}))
		// Rank 1 has one byte after each run of rank 0's.
		length, start := []int{run, 1}[world.Rank()], world.Rank()*run
		ok(t, mpi.SetView(f, 0, mpi.Subarray[byte]([]int{run + 1}, []int{length}, []int{start})))
		data := must(unix.Mmap(-1, 0, count/run*length, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS))
		defer unix.Munmap(data)                    //nolint:errcheck // it is mapped
		_ = unix.Madvise(data, unix.MADV_HUGEPAGE) // only to save time
		for i, mark := range marks {
			data[mark*length/run] = byte(i + 1)
		}
		ok(t, mpi.WriteAll(f, data, mpi.OwnPointer()))
		same(t, "the size", must(f.Size()), count+count/run)
		same(t, "the pointer", must(f.Seek(0, io.SeekCurrent)), int64(len(data)))
		for _, mark := range marks {
			data[mark*length/run] = 0
		}
		same(t, "the count", must(mpi.ReadAll(f, data, mpi.At(0))), len(data))
		for i, mark := range marks {
			same(t, "a mark", data[mark*length/run], byte(i+1))
		}

		// One system call moves less than this.
		ok(t, mpi.SetView(f, 0, mpi.Layout[byte]{}))
		if world.Rank() == 0 {
			same(t, "the count", must(f.ReadAt(data, count/run)), count)
			same(t, "the last marks", data[count-2:], []byte{4, 4})
		}
		ok(t, f.Close())
	})
}
