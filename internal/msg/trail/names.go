package trail

import (
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"
)

// A Go rank names the sites of its profile itself. Its runtime does that in microseconds,
// and the launcher would first have to unpack megabytes of DWARF.

// GoFrame is a place in a Go program, as its runtime names it.
type GoFrame struct {
	Function, File string
	Line           int
}

// name adds a line for each of a call's two addresses, while there is room. After the address
// come the function, file and line of each frame. A zero byte ends each field.
func (t *Trail) name(call Call) {
	var text []byte
	for _, address := range []uint64{t.Site(call) - 1, t.Callee(call)} {
		text = fmt.Appendf(text, "%d\x00", address)
		// The runtime gives the callers of an inlined function only if another address follows.
		for frames, more := runtime.CallersFrames([]uintptr{uintptr(address + 1), 0}), true; more; {
			var f runtime.Frame
			f, more = frames.Next()
			text = fmt.Appendf(text, "%s\x00%s\x00%d\x00", f.Function, f.File, f.Line)
		}
		text = append(text, '\n')
	}
	t.own.Lock()
	defer t.own.Unlock()
	if m := t.meter; len(text) <= len(m.names[m.nameBytes:]) {
		atomic.AddUint32(&m.nameBytes, uint32(copy(m.names[m.nameBytes:], text)))
	}
}

func (m *Meter) readNames() map[uint64][]GoFrame {
	names := map[uint64][]GoFrame{}
	for line := range strings.SplitSeq(string(m.names[:min(int(atomic.LoadUint32(&m.nameBytes)), len(m.names))]), "\x00\n") {
		fields := strings.Split(line, "\x00")
		var frames []GoFrame
		for f := fields[1:]; len(f) >= 3; f = f[3:] {
			number, _ := strconv.Atoi(f[2]) // then there is no line
			frames = append(frames, GoFrame{f[0], f[1], number})
		}
		if address, err := strconv.ParseUint(fields[0], 10, 64); err == nil && len(frames) > 0 {
			names[address] = frames
		}
	}
	return names
}
