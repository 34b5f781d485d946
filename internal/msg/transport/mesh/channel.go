package mesh

import (
	"encoding/binary"
	"errors"
	"io"
	"net"
	"net/netip"
	"syscall"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
)

// maxMessage holds the contacts of a million processes.
const maxMessage = 1 << 30

// Channel is a connection whose two ends trust each other.
type Channel struct{ net.Conn }

// Swap sends a message, and returns the one that the other end sends meanwhile.
func (c Channel) Swap(mine []byte) ([]byte, error) { return Swap(c, mine) }

// Swap is Channel.Swap on any stream. It reads nothing past the message.
func Swap(c io.ReadWriter, mine []byte) ([]byte, error) {
	var writer errgroup.Group
	writer.Go(func() error {
		_, err := c.Write(append(binary.LittleEndian.AppendUint32(nil, uint32(len(mine))), mine...))
		return err
	})
	theirs, err := readMessage(c)
	if err != nil {
		return nil, err
	}
	return theirs, writer.Wait()
}

func readMessage(c io.Reader) ([]byte, error) {
	var length uint32
	if err := binary.Read(c, binary.LittleEndian, &length); err != nil {
		return nil, err
	} else if length > maxMessage {
		return nil, errors.New("the other end is no Weft process")
	}
	message, err := io.ReadAll(io.LimitReader(c, int64(length)))
	if err == nil && len(message) < int(length) {
		err = io.ErrUnexpectedEOF
	}
	return message, err
}

// Remote is the other end's address, which is not valid for a Unix socket.
func (c Channel) Remote() netip.Addr {
	tcp, _ := c.RemoteAddr().(*net.TCPAddr)
	return tcp.AddrPort().Addr().Unmap()
}

// Detach closes the channel, and returns a descriptor of its socket that does not block.
func (c Channel) Detach() (fd int, err error) {
	defer c.Close() //nolint:errcheck // the duplicate keeps the socket open
	if tcp, ok := c.Conn.(*net.TCPConn); ok {
		// Thousands of idle connections must not chatter.
		if err := tcp.SetKeepAlive(false); err != nil {
			return -1, err
		}
	}
	raw, err := c.Conn.(syscall.Conn).SyscallConn()
	if err != nil {
		return -1, err
	}
	failed := raw.Control(func(socket uintptr) { fd, err = unix.FcntlInt(socket, unix.F_DUPFD_CLOEXEC, 3) })
	return fd, errors.Join(failed, err)
}
