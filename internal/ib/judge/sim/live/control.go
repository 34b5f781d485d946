package live

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// A request is what another command asks of a simulation. It sets one field.
type request struct {
	Attach *string // the node; the filter's descriptor follows the reply
	Fault  []string
	Check  *bool // whether routes may use lanes
}

type reply struct{ Text, Error string }

const maxName = 64

// address is abstract, so that nothing is left behind. Both ends check who the other is.
func address(name string) (*net.UnixAddr, error) {
	if name == "" || len(name) > maxName {
		return nil, fmt.Errorf("name a simulation, in up to %d bytes, with --name or $%s", maxName, NameVariable)
	}
	return &net.UnixAddr{Net: "unix", Name: fmt.Sprintf("@weft-sim/%d/%s", os.Geteuid(), name)}, nil
}

func listen(name string) (*net.UnixListener, error) {
	at, err := address(name)
	if err != nil {
		return nil, err
	}
	socket, err := net.ListenUnix("unix", at)
	if errors.Is(err, unix.EADDRINUSE) {
		err = fmt.Errorf("a simulation named %q is running already", name)
	}
	return socket, err
}

// peer returns the process at the far end, if it is this user's.
func peer(conn *net.UnixConn) (pid int, err error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return 0, err
	}
	var who *unix.Ucred
	if failed := raw.Control(func(fd uintptr) { who, err = unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED) }); failed != nil || err != nil {
		return 0, errors.Join(failed, err)
	}
	if int(who.Uid) != os.Geteuid() {
		return 0, fmt.Errorf("the simulation's socket belongs to user %d", who.Uid)
	}
	return int(who.Pid), nil
}

func (s *Server) accept() {
	for {
		conn, err := s.socket.AcceptUnix()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			time.Sleep(100 * time.Millisecond) // out of descriptors, for now
			continue
		}
		go s.converse(conn)
	}
}

func (s *Server) converse(conn *net.UnixConn) {
	defer conn.Close() //nolint:errcheck // a command that has gone needs no reply
	var asked request
	pid, err := peer(conn)
	if err != nil || json.NewDecoder(io.LimitReader(conn, 1<<20)).Decode(&asked) != nil {
		return
	}
	var answer reply
	s.locked(func() {
		switch {
		case asked.Attach != nil:
			_, _, err = s.seat(*asked.Attach)
			answer.Text = s.scratch
		case asked.Check != nil:
			answer.Text, err = s.check(*asked.Check)
		default:
			err = s.fault(asked.Fault)
		}
	})
	if err != nil {
		answer.Error = err.Error()
	}
	if json.NewEncoder(conn).Encode(answer) == nil && err == nil && asked.Attach != nil {
		s.adopt(conn, pid)
	}
}

// adopt serves the process that sends its filter's descriptor.
func (s *Server) adopt(conn *net.UnixConn, pid int) {
	process, _ := os.FindProcess(pid) // never fails on Linux
	defer process.Release()           //nolint:errcheck // nor does this
	rights := make([]byte, unix.CmsgSpace(4))
	_, size, _, _, _ := conn.ReadMsgUnix(make([]byte, 1), rights)
	messages, _ := unix.ParseSocketControlMessage(rights[:size])
	if len(messages) == 0 {
		return
	}
	if descriptors, _ := unix.ParseUnixRights(&messages[0]); len(descriptors) > 0 {
		_ = conn.Close()
		s.locked(func() { s.attached[process] = true })
		s.serve(descriptors[0])
		s.locked(func() { delete(s.attached, process) })
	}
}

// ErrNotRunning is in the error of a command whose simulation is not there.
var ErrNotRunning = errors.New("is not running")

// ask returns the open connection with the reply.
func ask(name string, asked request) (conn *net.UnixConn, text string, err error) {
	at, err := address(name)
	if err != nil {
		return nil, "", err
	}
	if conn, err = net.DialUnix("unix", nil, at); err != nil {
		return nil, "", fmt.Errorf("the simulation %q %w", name, ErrNotRunning)
	}
	message, _ := json.Marshal(asked) // with no newline, which would be taken for the descriptor's byte
	var answer reply
	if _, err = peer(conn); err == nil {
		_, err = conn.Write(message)
	}
	if err == nil {
		err = json.NewDecoder(conn).Decode(&answer)
	}
	if err == nil && answer.Error != "" {
		err = errors.New(answer.Error)
	}
	if err != nil {
		_ = conn.Close()
	}
	return conn, answer.Text, err
}

func tell(name string, asked request) (string, error) {
	conn, text, err := ask(name, asked)
	if err != nil {
		return "", err
	}
	return text, conn.Close()
}

// Fault does one of the things that FaultHelp lists to a running simulation.
func Fault(name string, words []string) error {
	_, err := tell(name, request{Fault: words})
	return err
}

// Check judges a running simulation by what its devices hold, and describes it.
// With lanes, a credit loop is no fault.
func Check(name string, lanes bool) (string, error) { return tell(name, request{Check: &lanes}) }
