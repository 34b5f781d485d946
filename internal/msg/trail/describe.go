package trail

import (
	"fmt"
	"path"
	"runtime"
	"strings"
	"sync"
	"unsafe"

	"github.com/weft/weft/internal/sys"
)

// Library is a C library whose functions are numbered, from 1.
type Library int

// The libraries. A call's number holds its library above libraryBits.
const (
	MPI Library = iota
	SHMEM
	Libraries

	libraryBits = 14
)

// SetNames gives the names of a library's functions, from C's memory. Each ends in a zero
// byte, and an empty one ends them all.
func (t *Trail) SetNames(library Library, address uintptr) {
	text := sys.Slice[byte](address, namesRoom)
	end := 1
	for text[end-1] != 0 || text[end] != 0 {
		end++
	}
	names := unsafe.String(&text[0], end)
	t.names[library] = names
	if at := namesAt + int(library)*namesRoom; t.memory != nil {
		t.nameBytes[library] = uint32(copy(t.memory[at:at+namesRoom], names))
		t.putAway(at, namesRoom)
	}
}

// Site returns the address that a call returns to.
func (t *Trail) Site(call Call) uint64 {
	if call&fromGo == 0 {
		return uint64(call) & (1<<siteBits - 1)
	}
	return t.nearText(uint32(call))
}

// Callee returns an address within the function of a call from Go, and otherwise 0.
func (t *Trail) Callee(call Call) uint64 {
	if call&fromGo == 0 {
		return 0
	}
	return t.nearText(uint32(call>>32)) - 1
}

// nearText returns the address within a gigabyte of Go's code that ends in these 31 bits.
func (t *Trail) nearText(low uint32) uint64 {
	return uint64(int64(t.goText) + int64(int32((low-uint32(t.goText))<<1)>>1))
}

const unknownName = "a call"

// NameInC returns the function of a call from C.
func (t *Trail) NameInC(call Call) string {
	library, number := int(call>>siteBits>>libraryBits), int(call>>siteBits)%(1<<libraryBits)
	if library >= int(Libraries) {
		return unknownName
	}
	names := t.names[library]
	if names == "" {
		names = string(t.part(namesAt+library*namesRoom, namesRoom, uint64(t.nameBytes[library])))
	}
	for name := range strings.SplitSeq(names, "\x00") {
		if number--; number == 0 && name != "" {
			return name
		}
	}
	return unknownName
}

// NameInGo shortens the runtime's name of a function to the one that a program writes.
func NameInGo(function string) string {
	if from, to := strings.IndexByte(function, '['), strings.LastIndexByte(function, ']'); 0 <= from && from < to {
		function = function[:from] + function[to+1:]
	}
	return undecorate.Replace(path.Base(function))
}

var undecorate = strings.NewReplacer("(*", "", ")", "")

// Name returns the function of a call that this process made: "MPI_Recv" or "mpi.Recv".
func (t *Trail) Name(call Call) string {
	if call&fromGo == 0 {
		return t.NameInC(call)
	}
	return NameInGo(runtime.FuncForPC(uintptr(t.Callee(call))).Name())
}

// Where returns the place of a call that this process made. In Go that is "main.go:12". In
// C it is a file and an offset in braces, which a launcher replaces by the source line.
func (t *Trail) Where(call Call) string {
	site := t.Site(call)
	if call&fromGo != 0 {
		frame, _ := runtime.CallersFrames([]uintptr{uintptr(site)}).Next()
		return fmt.Sprintf("%s:%d", path.Base(frame.File), frame.Line)
	}
	if m := t.own.find(site); m != nil {
		return fmt.Sprintf("{%s+%#x}", m.Path, site-1-m.Start+m.Offset)
	}
	return "an unknown place"
}

// Describe is Name at Where.
func (t *Trail) Describe(call Call) string {
	if call == 0 {
		return unknownName
	}
	return t.Name(call) + " at " + t.Where(call)
}

// ownCode remembers this process's mappings, until an address lies outside its code.
type ownCode struct {
	sync.Mutex
	mappings Mappings
	noted    Mappings // in the trail
}

func (o *ownCode) find(address uint64) *Mapping {
	o.Lock()
	defer o.Unlock()
	if address != 0 && !o.mappings.Find(address).IsCode() {
		o.mappings = ReadMappings("self")
	}
	return o.mappings.Find(address)
}
