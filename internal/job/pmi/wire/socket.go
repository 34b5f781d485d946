package wire

import (
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/sys/unix"
)

const (
	// maxPacket is far below what a socket takes. A longer message travels in a
	// memory file, as the last descriptor of a packet that holds just inFile.
	maxPacket  = 8192
	inFile     = "+"
	maxMessage = 64 << 20
	maxRights  = 3
)

// Send writes m to a socket, with copies of some descriptors.
func Send(socket int, m Message, fds ...int) error {
	packet := m.Encode()
	if len(packet) > maxMessage {
		return fmt.Errorf("a message of %d bytes is more than the %d that a launcher takes", len(packet), maxMessage)
	}
	if len(packet) > maxPacket {
		fd, err := unix.MemfdCreate("weft-message", unix.MFD_CLOEXEC)
		if err != nil {
			return err
		}
		file := os.NewFile(uintptr(fd), "message")
		defer file.Close() //nolint:errcheck // only memory
		if _, err := file.WriteAt(packet, 0); err != nil {
			return err
		}
		packet, fds = []byte(inFile), append(fds[:len(fds):len(fds)], fd)
	}
	var rights []byte
	if len(fds) > 0 {
		rights = unix.UnixRights(fds...)
	}
	return Retry(func() error { return unix.Sendmsg(socket, packet, rights, nil, unix.MSG_NOSIGNAL) })
}

// Receive reads a message and the descriptors that came with it. The error is
// io.EOF once the other side has gone. A packet that is no message comes back as
// the text of one without a kind.
func Receive(socket int) (m Message, fds []int, err error) {
	var buffer [maxPacket]byte
	control := make([]byte, unix.CmsgSpace(4*maxRights))
	var n, controlSize int
	receive := func() (err error) {
		n, controlSize, _, _, err = unix.Recvmsg(socket, buffer[:], control, unix.MSG_CMSG_CLOEXEC)
		return err
	}
	// A peer that left something unread resets the socket, ahead of its last words.
	if err = Retry(receive); errors.Is(err, unix.ECONNRESET) {
		err = Retry(receive)
	}
	if errors.Is(err, unix.EAGAIN) {
		return m, nil, err
	} else if err != nil || n == 0 {
		return m, nil, io.EOF
	}
	if controls, err := unix.ParseSocketControlMessage(control[:controlSize]); err == nil && len(controls) == 1 {
		fds, _ = unix.ParseUnixRights(&controls[0]) // the caller counts them
	}
	packet := buffer[:n]
	if last := len(fds) - 1; last >= 0 && string(packet) == inFile {
		file := os.NewFile(uintptr(fds[last]), "message")
		defer file.Close() //nolint:errcheck // only read
		if packet, err = io.ReadAll(io.NewSectionReader(file, 0, maxMessage)); err != nil {
			return m, fds[:last], err
		}
		fds = fds[:last]
	}
	if m, err = Decode(packet); err != nil {
		m = Message{Text: string(packet)}
	}
	return m, fds, nil
}

// Retry outlasts a C program's handlers that were installed without SA_RESTART.
func Retry(call func() error) error {
	for {
		if err := call(); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}
