package host

import (
	"encoding/binary"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/topo"
)

var be, native = binary.BigEndian, binary.NativeEndian

// The layout of ib_user_mad_hdr, in rdma/ib_user_mad.h.
const (
	offAgent     = 0
	offStatus    = 4
	offTimeout   = 8
	offRetries   = 12
	offLength    = 16
	offQP        = 20
	offLID       = 28
	offSL        = 30
	offPathBits  = 31
	offPKeyIndex = 56

	oldHeaderSize = 56
	headerSize    = 64
)

// The requests that File.Control takes.
const (
	RegisterAgent   = 0xC01C1B01
	UnregisterAgent = 0x40041B02
	EnablePKey      = 0x1B03
	RegisterAgent2  = 0xC0281B04
)

// MaxWrite is the size of the longest message: a table of a million paths.
const MaxWrite = 64 << 20

const (
	maxAgents = 32
	maxUnread = 200_000 // as in Linux
)

// File is an open umad device.
type File struct {
	kernel   *Kernel
	port     topo.PortID
	readable func(bool)
	header   int
	used     bool // the size of the header is settled
	agents   [maxAgents]*agent
	unread   [][]byte
}

// Open opens the umad device of an end port. The file calls readable whenever
// it begins or ceases to have something to read.
func (k *Kernel) Open(port topo.PortID, readable func(bool)) *File {
	return &File{kernel: k, port: port, readable: readable, header: oldHeaderSize}
}

// Close withdraws the file's agents, and forgets what they have under way.
func (f *File) Close() {
	for _, a := range f.agents {
		if a != nil {
			a.unregister()
		}
	}
}

// Control carries out an ioctl. It reads and writes arg, which has the size
// that the request encodes.
func (f *File) Control(request uint32, arg []byte) unix.Errno {
	if len(arg) != ArgumentSize(request) {
		return unix.EFAULT
	}
	a := &agent{file: f}
	switch request {
	case EnablePKey:
		if f.used {
			return unix.EINVAL
		}
		f.header = headerSize
		return 0
	case UnregisterAgent:
		if a = f.agent(arg); a == nil {
			return unix.EINVAL
		}
		a.unregister()
		return 0
	case RegisterAgent:
		a.methods = [2]uint64{native.Uint64(arg[4:]), native.Uint64(arg[12:])}
		a.qp, a.class, a.version, a.rmpp = uint32(arg[20]), mad.Class(arg[21]), arg[22], arg[26]
		a.oui = be.Uint32(arg[23:]) >> 8
	case RegisterAgent2:
		const userRMPP = 1
		if native.Uint32(arg[12:])&^userRMPP != 0 {
			native.PutUint32(arg[12:], userRMPP)
			return unix.EINVAL
		}
		a.methods = [2]uint64{native.Uint64(arg[16:]), native.Uint64(arg[24:])}
		a.qp, a.class, a.version, a.oui = native.Uint32(arg[4:]), mad.Class(arg[8]), arg[9], native.Uint32(arg[32:])
		if native.Uint32(arg[12:]) == 0 {
			a.rmpp = arg[36]
		}
		if !f.used {
			f.header = headerSize
		}
	default:
		return unix.ENOTTY
	}
	slot := slices.Index(f.agents[:], nil)
	if slot < 0 {
		return unix.ENOMEM
	}
	if !a.register(slot) {
		return unix.EINVAL
	}
	f.used = true
	native.PutUint32(arg, uint32(slot))
	return 0
}

// ArgumentSize returns the size of what an ioctl's argument points to.
func ArgumentSize(request uint32) int { return int(request >> 16 & 0x3FFF) }

// agent returns the agent whose number starts a header, or nil.
func (f *File) agent(header []byte) *agent {
	if slot := native.Uint32(header[offAgent:]); slot < maxAgents {
		return f.agents[slot]
	}
	return nil
}

// Write sends a message, which starts with its header. It keeps none of buffer.
func (f *File) Write(buffer []byte) unix.Errno {
	if len(buffer) < f.header+rmppEnd || f.agent(buffer) == nil {
		return unix.EINVAL
	}
	header, data := buffer[:f.header], buffer[f.header:]
	s := &sending{
		agent:   f.agent(header),
		first:   mad.Datagram{LID: be.Uint16(header[offLID:]), SL: header[offSL], PathBits: header[offPathBits], QP: be.Uint32(header[offQP:])},
		timeout: time.Duration(max(int32(native.Uint32(header[offTimeout:])), 0)) * time.Millisecond,
		retries: int(int32(native.Uint32(header[offRetries:]))),
	}
	if int32(native.Uint32(header[offTimeout:])) < 0 {
		s.timeout = Never / 2
	}
	if copy(s.header[:], header); f.header > offPKeyIndex {
		s.first.PKeyIndex = native.Uint16(header[offPKeyIndex:])
	}
	return s.begin(data)
}

// Peek returns what a read of size bytes would get. With ENOSPC that is only the
// first packet of a longer message, whose header says how long.
func (f *File) Peek(size int) ([]byte, unix.Errno) {
	switch {
	case size < f.header:
		return nil, unix.EINVAL
	case len(f.unread) == 0:
		return nil, unix.EAGAIN
	case size >= len(f.unread[0]):
		return f.unread[0], 0
	case size < f.header+mad.PacketSize:
		return nil, unix.EINVAL
	}
	return f.unread[0][:f.header+mad.PacketSize], unix.ENOSPC
}

// Pop drops the message that Peek returned whole.
func (f *File) Pop() {
	f.unread[0] = nil
	if f.unread = f.unread[1:]; len(f.unread) == 0 {
		f.readable(false)
	}
}

func (f *File) queue(message []byte) {
	if len(f.unread) == maxUnread {
		return
	}
	if f.unread = append(f.unread, message); len(f.unread) == 1 {
		f.readable(true)
	}
}

// deliver queues data that came from the address in d.
func (a *agent) deliver(d *mad.Datagram, data []byte) {
	f := a.file
	message := append(make([]byte, f.header, f.header+len(data)), data...)
	native.PutUint32(message[offAgent:], uint32(a.slot))
	native.PutUint32(message[offLength:], uint32(len(message)))
	be.PutUint32(message[offQP:], a.qp)
	be.PutUint16(message[offLID:], d.LID)
	message[offSL], message[offPathBits] = d.SL, d.PathBits
	if f.header > offPKeyIndex {
		native.PutUint16(message[offPKeyIndex:], d.PKeyIndex)
	}
	f.queue(message)
}
