// Package symbols turns addresses in a process into functions and source lines, and
// unwinds stacks. It reads the files that the process had mapped, so it runs in the
// launcher or its daemon, and the process need not be alive.
package symbols

import (
	"fmt"
	"path"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/msg/trail"
)

// Frame is a place in a program. What is not known is empty.
type Frame struct {
	Function string
	File     string
	Line     int
	Object   string // the executable or library
	Address  uint64 // within it, as addr2line takes it
	Ours     bool   // the code is Weft's
}

// Place is "heat.c:42", or "heat+0x11a9" for code without lines.
func (f Frame) Place() string {
	switch {
	case f.Line > 0:
		return fmt.Sprintf("%s:%d", path.Base(f.File), f.Line)
	case f.Object != "":
		return fmt.Sprintf("%s+%#x", path.Base(f.Object), f.Address)
	}
	return fmt.Sprintf("%#x", f.Address)
}

func (f Frame) String() string {
	switch {
	case f.Function == "":
		return f.Place()
	case f.Line == 0 && f.Object == "":
		return f.Function
	}
	return f.Function + " (" + f.Place() + ")"
}

// Table remembers the files that it has read. Its zero value is ready, and any goroutine may use it.
type Table struct {
	mu      sync.Mutex
	objects map[identity]*object
	copies  []string
}

type identity struct {
	path  string
	inode uint64
}

// AddCopy names a program that runs from memory, under a path that cannot be opened.
func (t *Table) AddCopy(path string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.copies = append(t.copies, path)
}

// open returns a file that has been mapped, or nil if it has since been replaced. An inode
// of 0 matches any. It needs the lock.
func (t *Table) open(file identity) *object {
	o, known := t.objects[file]
	if known {
		return o
	}
	candidates := []string{file.path}
	if strings.HasPrefix(file.path, "/memfd:") && (file.inode != 0 || len(t.copies) == 1) {
		candidates = t.copies
	}
	for _, name := range candidates {
		// An overlay file system may put its layer in the upper bits.
		var status unix.Stat_t
		if path.IsAbs(name) && unix.Stat(name, &status) == nil && status.Mode&unix.S_IFMT == unix.S_IFREG &&
			(file.inode == 0 || uint32(status.Ino) == uint32(file.inode)) {
			o = openObject(name)
			break
		}
	}
	if t.objects == nil {
		t.objects = map[identity]*object{}
	}
	t.objects[file] = o
	return o
}

func (t *Table) frames(file identity, offset uint64) []Frame {
	t.mu.Lock()
	defer t.mu.Unlock()
	o := t.open(file)
	if o == nil {
		return []Frame{{Object: file.path, Address: offset}}
	}
	address := o.address(offset)
	frames := append([]Frame(nil), o.frames(address)...)
	for i := range frames {
		frames[i].Object, frames[i].Address = file.path, address
	}
	return frames
}

// Frames describes the instruction at an address: its function, and then those that it is
// inlined into. For a return address, pass the one before.
func (t *Table) Frames(mappings trail.Mappings, address uint64) []Frame {
	m := mappings.Find(address)
	if m == nil || m.Path == "" {
		return []Frame{{Address: address}}
	}
	return t.frames(identity{m.Path, m.Inode}, address-m.Start+m.Offset)
}

var token = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{(/[^{}\n]*)\+(0x[0-9a-f]{1,16})\}`) })

// Expand replaces the places that [trail.Trail.Where] has written by their source lines.
func (t *Table) Expand(text string) string {
	if !strings.Contains(text, "{/") {
		return text
	}
	return token().ReplaceAllStringFunc(text, func(place string) string {
		parts := token().FindStringSubmatch(place)
		offset, _ := strconv.ParseUint(parts[2], 0, 64) // the pattern allows nothing else
		return t.frames(identity{path: parts[1]}, offset)[0].Place()
	})
}
