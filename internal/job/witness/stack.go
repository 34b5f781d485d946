package witness

import (
	"regexp"
	"slices"
	"sync"

	"github.com/weft/weft/internal/job/symbols"
	"github.com/weft/weft/internal/msg/trail"
)

// mostFrames is above what 16 MiB of stack can hold.
const mostFrames = 1 << 20

// unwind returns the frames from a cursor outwards.
func unwind(u *symbols.Unwinder, c symbols.Cursor) (frames []symbols.Frame) {
	addresses := []uint64{c.Instruction()}
	for len(addresses) < mostFrames && u.Step(&c) {
		addresses = append(addresses, c.Instruction())
	}
	known := map[uint64][]symbols.Frame{}
	for _, at := range withoutMiddle(addresses) {
		if known[at] == nil {
			known[at] = u.Table.Frames(u.Mappings, at)
		}
		frames = append(frames, known[at]...)
	}
	return frames
}

// withoutMiddle keeps the ends of a very deep stack, joined so that a recursion's cycle is unbroken.
func withoutMiddle(addresses []uint64) []uint64 {
	const kept, cycle = 1 << 12, 16
	if len(addresses) <= 2*kept {
		return addresses
	}
	outer := addresses[len(addresses)-kept:]
	for skip := range cycle {
		if slices.Equal(outer[skip:][:cycle], addresses[kept:][:cycle]) {
			return append(addresses[:kept], outer[skip:]...)
		}
	}
	return append(addresses[:kept], outer...)
}

// stack returns a thread's frames as its program sees them. The cursor and the lane may be nil.
func (r *Rank) stack(u *symbols.Unwinder, c *symbols.Cursor, live *trail.Lane) (frames []symbols.Frame) {
	if c != nil {
		frames = unwind(u, *c)
	}
	if live == nil {
		return simplify(frames)
	}
	lane := *live
	if lane.Inside != 0 {
		// The core has a stack of its own. What lies above it counts only if it is the program's callback.
		first := slices.IndexFunc(frames, func(f symbols.Frame) bool { return f.Ours })
		if first < 0 || frames[first].Function != "weft_call_back" {
			first = 0
		}
		entry := symbols.Cursor{PC: uint64(lane.PC), Returns: true}
		entry.Registers[symbols.StackPointer], entry.Registers[symbols.FramePointer] = uint64(lane.SP), uint64(lane.FP)
		frames = append(frames[:first], unwind(u, entry)...)
	}
	if last := len(frames) - 1; last >= 0 && frames[last].Ours { // as when the core has been stripped
		s := r.site(u.Mappings, nil, lane.Last())
		frames = append(frames, symbols.Frame{Function: s.Call, Ours: true}, s.Frame)
	}
	return simplify(frames)
}

var routine = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:weft_general_|P|p)?((?:MPIX?|shmem)_\w*[^_])$`) })

// simplify makes one frame of each run of Weft's, and leaves out what starts a process or a thread.
func simplify(frames []symbols.Frame) (simple []symbols.Frame) {
	const unnamed = "Weft"
	for _, f := range frames {
		if !f.Ours {
			simple = append(simple, f)
			continue
		}
		if len(simple) == 0 || !simple[len(simple)-1].Ours {
			simple = append(simple, symbols.Frame{Function: unnamed, Ours: true})
		}
		if name, ours := routine().FindStringSubmatch(f.Function), &simple[len(simple)-1]; name != nil && ours.Function == unnamed {
			ours.Function = name[1]
		}
	}
	for i, f := range slices.Backward(simple) {
		switch {
		case f.Function == "main" && i > 0 && simple[i-1].File == f.File && isFortran(f.File), f.Function == "start_thread":
			return simple[:i]
		case f.Function == "main":
			return simple[:i+1]
		}
	}
	return simple
}

var fortranFile = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)\.f(or|\d\d)?$`) })

// isFortran tells a file whose main is the compiler's.
func isFortran(file string) bool { return fortranFile().MatchString(file) }
