package crash

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/job/symbols"
	"github.com/weft/weft/internal/job/witness"
)

// arithmetic is by the si_code of SIGFPE.
var arithmetic = map[int32]string{
	1: "an integer was divided by zero", 2: "an integer overflowed", 3: "a floating-point number was divided by zero",
	4: "a floating-point number overflowed", 5: "a floating-point number underflowed", 6: "a floating-point result was inexact",
	7: "a floating-point operation was invalid",
}

// Some values of si_code.
const (
	misaligned = 1    // of SIGBUS
	byKernel   = 0x80 // with no address
)

func explain(f *witness.Fault, d Death, pid int) string {
	cause, signal := explainFault(f, pid), unix.Signal(f.Signal)
	if len(f.Stack) > 0 && f.Stack[0].Ours && f.Code > 0 && !d.Aborted {
		cause += fmt.Sprintf("; that was inside %s, so check the buffers and counts of that call and of pending ones", f.Stack[0].Function)
	}
	if signal != d.Signal {
		cause = unix.SignalName(signal) + ": " + cause
	}
	return cause
}

func explainFault(f *witness.Fault, pid int) string {
	const nullPages, reach = 64 << 10, 64 << 10
	signal, m, sp := unix.Signal(f.Signal), f.Mappings.Find(f.Address), f.Registers[symbols.StackPointer]
	switch {
	case f.Code <= 0 && slices.ContainsFunc(f.Stack, func(f symbols.Frame) bool { return strings.TrimPrefix(f.Function, "__GI_") == "abort" }):
		return "it called abort"
	case int(f.Sender) == pid:
		return "it raised the signal itself, or a handler passed it on"
	case f.Code <= 0:
		return fmt.Sprintf("process %d sent the signal", f.Sender)
	case signal == unix.SIGFPE && arithmetic[f.Code] != "":
		return arithmetic[f.Code]
	case signal == unix.SIGFPE:
		return "arithmetic failed"
	case signal == unix.SIGILL:
		return "an instruction is a trap, or one that this processor lacks"
	case f.Code == byKernel:
		return "a pointer is garbage, or not aligned as its instruction needs"
	case signal == unix.SIGBUS && f.Code != misaligned && m != nil:
		return fmt.Sprintf("address %#x lies beyond the end of %s, or there is no room for it", f.Address, m.Path)
	case signal == unix.SIGBUS:
		return fmt.Sprintf("address %#x is not aligned", f.Address)
	case f.Address == f.PC:
		return fmt.Sprintf("it jumped to address %#x, where there is no code", f.Address)
	case f.Address < nullPages:
		return fmt.Sprintf("no memory at address %#x, so a pointer is null", f.Address)
	case f.InCore == 0 && (m == nil || m.Access[0] != 'r') && (f.Mappings.Find(sp) == m || f.Address < sp && sp-f.Address < reach):
		return "its stack overflowed; look for endless recursion or a large local array, or raise `ulimit -s`"
	case m == nil:
		return fmt.Sprintf("no memory at address %#x", f.Address)
	case m.Access[0] == 'r':
		return fmt.Sprintf("address %#x is read-only", f.Address)
	}
	return fmt.Sprintf("address %#x is protected", f.Address)
}

// explainSilence is for a rank that left no snapshot.
func explainSilence(d Death) string {
	switch d.Signal {
	case 0:
		return ""
	case unix.SIGKILL:
		if d.OutOfMemory {
			return "probably out of memory, since the kernel has killed a process there for that"
		}
	case unix.SIGSEGV:
		return "it left no stack, as when that of a thread which never called MPI overflows"
	case unix.SIGPIPE:
		return "it wrote to a pipe or socket that nobody reads"
	case unix.SIGXCPU, unix.SIGXFSZ:
		return "it reached a limit; see `ulimit -a`"
	}
	return "the signal did not come from the launcher"
}

// readPanic takes the message and the first goroutine from what Go's runtime printed.
func readPanic(words string) (cause string, stack []symbols.Frame) {
	const longest = 300
	cause, _, _ = strings.Cut(strings.TrimSpace(words), "\n")
	if !strings.HasPrefix(cause, "panic: ") && !strings.HasPrefix(cause, "fatal error: ") && !strings.HasPrefix(cause, "SIG") {
		cause = "Go's runtime ended it; its message is above"
	}
	if all := symbols.Goroutines(words); len(all) > 0 {
		stack = all[0].Frames
	}
	// A panic that was recovered and raised again began at the outermost.
	for i, f := range slices.Backward(stack) {
		if f.Function == "panic" {
			stack = stack[i+1:]
			break
		}
	}
	stack = slices.DeleteFunc(stack, func(f symbols.Frame) bool {
		return strings.HasPrefix(f.Function, "runtime.") || f.Ours && f != stack[0]
	})
	return strings.ToValidUTF8(cause[:min(len(cause), longest)], ""), stack
}

// MemoryKills returns the kernel's count of the processes that it has killed for memory.
func MemoryKills() string {
	text, _ := os.ReadFile("/proc/vmstat") // without it, the count never changes
	_, count, _ := strings.Cut(string(text), "\noom_kill ")
	count, _, _ = strings.Cut(count, "\n")
	return count
}
