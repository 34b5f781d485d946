package trail

import (
	"bytes"
	"errors"
	"io"
	"os"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"
)

// version changes with the file's layout.
const version = 2

// The parts of the file, after its head. Only the pages that are written take memory.
// capi/front/trail.h mirrors those that the front writes.
const (
	namesAt, namesRoom = 64 << 10, 64 << 10 // for each library
	mapsAt, mapsRoom   = 256 << 10, 4<<20 - mapsAt
	stackAt, stackRoom = 4 << 20, 17 << 20 // or, in a Go program, what the runtime says as it dies
	meterAt            = 22 << 20
	fileBytes          = 56 << 20

	seals = unix.F_SEAL_SHRINK | unix.F_SEAL_GROW
)

// Process returns the trail of the rank that this process is.
var Process = sync.OnceValue(func() *Trail {
	t := New()
	// A rank that cannot share its trail still runs, and its reports say less.
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_FSIZE, &limit) != nil || limit.Cur < fileBytes {
		return t
	}
	file, err := unix.MemfdCreate("weft-trail", unix.MFD_CLOEXEC|unix.MFD_ALLOW_SEALING)
	if err != nil {
		return t
	}
	if err = unix.Ftruncate(file, fileBytes); err == nil {
		_, err = unix.FcntlInt(uintptr(file), unix.F_ADD_SEALS, seals)
	}
	shared, unmapped := mapFile(file, unix.PROT_READ|unix.PROT_WRITE)
	if err != nil || unmapped != nil {
		_ = unix.Close(file) // only memory
		return t
	}
	shared.version, shared.goText, shared.file = t.version, t.goText, file
	return shared
})

func mapFile(file, protection int) (*Trail, error) {
	memory, err := unix.Mmap(file, 0, fileBytes, protection, unix.MAP_SHARED)
	if err != nil {
		return nil, err
	}
	_ = unix.Madvise(memory, unix.MADV_DONTDUMP) // it only keeps a core file small
	return &Trail{head: (*head)(unsafe.Pointer(&memory[0])), memory: memory, file: -1}, nil
}

// Share returns the descriptors that a launcher needs for Open: one, or none.
func (t *Trail) Share() []int {
	if t.memory == nil {
		return nil
	}
	t.NoteMappings()
	return []int{t.file}
}

// Open returns a launcher's view of a rank's trail. The rank may have scribbled on it, so
// nothing in it is trusted. The descriptor may be closed afterwards.
func Open(file int) (*Trail, error) {
	var status unix.Stat_t
	sealed, err := unix.FcntlInt(uintptr(file), unix.F_GET_SEALS, 0)
	if err != nil || sealed&seals != seals || unix.Fstat(file, &status) != nil || status.Size != fileBytes {
		return nil, errors.New("not a trail")
	}
	t, err := mapFile(file, unix.PROT_READ)
	if err == nil && t.version != version {
		t.Close()
		return nil, errors.New("a trail of another release")
	}
	return t, err
}

// Close ends a view from Open.
func (t *Trail) Close() { _ = unix.Munmap(t.memory) } // it was mapped

func (t *Trail) part(at, room int, used uint64) []byte {
	if t.memory == nil {
		return nil
	}
	return t.memory[at : at+int(min(uint64(room), used))]
}

// putAway keeps what the rank will not read again from counting as resident.
func (t *Trail) putAway(at, room int) { _ = unix.Madvise(t.memory[at:at+room], unix.MADV_DONTNEED) }

// NoteMappings records which files the process has mapped, for a launcher that looks
// only after its death.
func (t *Trail) NoteMappings() {
	maps, err := os.Open("/proc/self/maps")
	if err != nil {
		return
	}
	defer maps.Close() //nolint:errcheck // only read
	if room := t.part(mapsAt, mapsRoom, mapsRoom); room != nil {
		n, _ := io.ReadFull(maps, room) // it is shorter
		atomic.StoreUint32(&t.mapsBytes, uint32(n))
		t.putAway(mapsAt, mapsRoom)
	}
}

// Cover calls NoteMappings if a call comes from code that was loaded since the last time.
func (t *Trail) Cover(call Call) {
	t.own.Lock()
	defer t.own.Unlock()
	if !t.own.noted.Find(t.Site(call)).IsCode() {
		t.NoteMappings()
		t.own.noted = t.Mappings()
	}
}

// Mappings returns what NoteMappings, or the handler of a fault, has recorded.
func (t *Trail) Mappings() Mappings {
	return ParseMappings(string(t.part(mapsAt, mapsRoom, uint64(atomic.LoadUint32(&t.mapsBytes)))))
}

// CatchPanics has the runtime copy to the trail what it says as a Go program dies.
func (t *Trail) CatchPanics() {
	if t.memory == nil {
		return
	}
	copied, err := unix.FcntlInt(uintptr(t.file), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return
	}
	file := os.NewFile(uintptr(copied), "trail")
	defer file.Close() //nolint:errcheck // only memory
	if _, err := file.Seek(stackAt, io.SeekStart); err == nil {
		_ = debug.SetCrashOutput(file, debug.CrashOptions{}) // standard error has it too
	}
}

// LastWords returns what the runtime said as a Go program died.
func (t *Trail) LastWords() string {
	if !t.IsGo() {
		return ""
	}
	text, _, _ := bytes.Cut(t.part(stackAt, stackRoom, 1<<20), []byte{0})
	return string(text)
}

// IsGo reports whether the program is one in Go, rather than one that calls the C library.
func (t *Trail) IsGo() bool { return t.goText != 0 }

// ServeC makes this the trail of a program that calls the C library, and returns the
// addresses of its head and of its file, which is 0 if it has none.
func (t *Trail) ServeC() (head, file uintptr) {
	t.goText = 0
	return uintptr(unsafe.Pointer(t.head)), uintptr(unsafe.Pointer(unsafe.SliceData(t.memory)))
}
