package face

import (
	"strconv"
	"time"

	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/info"
	"github.com/weft/weft/internal/param"
	"github.com/weft/weft/internal/sys"
)

// parent is the communicator with the ranks that spawned this job, if any did.
var parent *communicator

func init() { whenStarted = append(whenStarted, adoptParent) }

func adoptParent() error {
	h, err := orphanage().begets(process.Parent(), nil)
	if parent = comms.get(h); parent != nil {
		parent.label.set("MPI_COMM_PARENT")
	}
	return err
}

// orphanage begets the communicators that derive from none. They get the initial error handler.
func orphanage() *communicator { return &communicator{handled: handled{handle: MPI_COMM_SELF}} }

func getParent() handle {
	if parent == nil || comms.get(parent.handle) != parent {
		return MPI_COMM_NULL
	}
	return parent.handle
}

// atRoot decodes arguments that count only at the root. A bad one becomes an error
// that the root can share, where a rejection would leave the other ranks waiting.
func atRoot[T any](decode func() T) func() (T, error) {
	return func() (value T, err error) {
		defer func() {
			if thrown := recover(); thrown != nil {
				rejected, ok := thrown.(rejection)
				if !ok {
					panic(thrown)
				}
				err = rejected.err
			}
		}()
		return decode(), nil
	}
}

func readCommand(program, argv uintptr, ranks int, hints uintptr) comm.Command {
	command := comm.Command{Args: []string{texts.in(program, "command")}, Ranks: ranks, Info: infos.optional(hints, "info")}
	for ; argv != MPI_ARGV_NULL && *sys.At[uintptr](argv) != 0; argv += wordSize {
		command.Args = append(command.Args, cString(*sys.At[uintptr](argv)))
	}
	return command
}

func spawn(program, argv uintptr, ranks int, hints uintptr, root int, m *communicator, codes uintptr) (handle, error) {
	return m.spawn(root, codes, func() []comm.Command { return []comm.Command{readCommand(program, argv, ranks, hints)} })
}

func spawnMultiple(count int, programs, argvs, ranks, hints uintptr, root int, m *communicator, codes uintptr) (handle, error) {
	return m.spawn(root, codes, func() (commands []comm.Command) {
		n := int64(count)
		if n < 1 {
			reject(errs.Arg, "count is %d; there must be a command", n)
		}
		counts, each := array[int32]{ranks, "array_of_maxprocs"}.first(n), untranslatedHandles(array[handle]{hints, "array_of_info"}, n)
		for i, program := range (array[uintptr]{programs, "array_of_commands"}).first(n) {
			argv := uintptr(MPI_ARGV_NULL)
			if argvs != MPI_ARGVS_NULL {
				argv = array[uintptr]{argvs, "array_of_argv"}.first(n)[i]
			}
			commands = append(commands, readCommand(program, argv, int(counts[i]), uintptr(each[i])))
		}
		return commands
	})
}

func (m *communicator) spawn(root int, codes uintptr, commands func() []comm.Command) (handle, error) {
	children, outcome, err := m.Spawn(root, atRoot(commands))
	for _, command := range outcome {
		for i := int32(0); i < command.Asked && codes != MPI_ERRCODES_IGNORE; i, codes = i+1, codes+4 {
			if *sys.At[int32](codes) = MPI_SUCCESS; i >= command.Started {
				*sys.At[int32](codes) = dialect.spawnFailure
			}
		}
	}
	return m.begets(children, err)
}

func openPort(_ *info.Info, space textSpace) error {
	nonNull[byte](space.address, space.name)
	port, err := process.OpenPort()
	if err != nil {
		return err
	}
	return writePort(port, space)
}

func writePort(port string, space textSpace) error {
	if len(port) >= int(dialect.portName) {
		return errs.New(errs.Port, "the port's name has %d bytes, and MPI_MAX_PORT_NAME is %d in the program's ABI", len(port), dialect.portName)
	}
	space.write(port, len(port)+1)
	return nil
}

func closePort(port string) error { return process.ClosePort(port) }

func accept(port, hints uintptr, root int, m *communicator) (handle, error) {
	return m.meet(m.Accept, port, hints, root, 0)
}

func connect(port, hints uintptr, root int, m *communicator) (handle, error) {
	return m.meet(m.Connect, port, hints, root, param.ConnectTimeout.Get(process.Params()))
}

func (m *communicator) meet(how func(string, int, time.Duration) (*comm.Comm, error), port, hints uintptr, root int, timeout time.Duration) (handle, error) {
	var name string
	var flaw error
	if m.Rank() == root {
		name, flaw = atRoot(func() string {
			if text, ok := infos.optional(hints, "info").Get("timeout"); ok {
				seconds, err := strconv.ParseFloat(text, 64)
				if err != nil || !(seconds >= 0 && seconds < 1e9) {
					reject(errs.InfoValue, "timeout is %.40q, and not a number of seconds", text)
				}
				timeout = time.Duration(seconds * float64(time.Second))
			}
			return texts.in(port, "port_name")
		})()
	}
	// Without a port the call fails on all ranks, and the root knows better why.
	other, err := how(name, root, timeout)
	if flaw != nil {
		err = flaw
	}
	return m.begets(other, err)
}

func join(fd int) (handle, error) {
	from := orphanage()
	if self != nil {
		from = self
	}
	return from.begets(process.Join(fd))
}

func disconnect(v variable[communicator]) error {
	v.refusePredefined()
	err := v.object.end(v.object.Disconnect)
	if err == nil {
		*v.cell = MPI_COMM_NULL
	}
	return err
}

func publishName(service string, _ *info.Info, port string) error {
	return process.PublishName(service, port)
}

func unpublishName(service string, _ *info.Info, port string) error {
	return process.UnpublishName(service, port)
}

func lookupName(service string, _ *info.Info, space textSpace) error {
	port, err := process.LookupName(service)
	if err != nil {
		return err
	}
	return writePort(port, space)
}
