package pmi

import (
	"encoding/binary"
	"syscall"

	"golang.org/x/sys/unix"
)

// From linux/unix_diag.h.
const (
	showName, showOwner = 0x01, 0x40
	diagName, diagOwner = 0, 7
	diagMessageSize     = 16
)

// holderOf returns the user whose socket has an abstract address. Linux tells from 5.3 on.
func holderOf(address string) (user int, known bool) {
	diag, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return 0, false
	}
	defer unix.Close(diag) //nolint:errcheck // it holds no data
	type query struct {
		unix.NlMsghdr
		Family              uint32
		States, Inode, Show uint32
		Cookie              [2]uint32
	}
	header := unix.NlMsghdr{Len: uint32(binary.Size(query{})), Type: unix.SOCK_DIAG_BY_FAMILY, Flags: unix.NLM_F_REQUEST | unix.NLM_F_DUMP}
	request, _ := binary.Append(nil, binary.NativeEndian, query{NlMsghdr: header, Family: unix.AF_UNIX, States: ^uint32(0), Show: showName | showOwner})
	_, err = unix.Write(diag, request)
	for buffer := make([]byte, 64<<10); err == nil; {
		var size int
		if size, err = unix.Read(diag, buffer); err != nil {
			break
		}
		var messages []syscall.NetlinkMessage
		messages, err = syscall.ParseNetlinkMessage(buffer[:size])
		for _, m := range messages {
			if m.Header.Type != unix.SOCK_DIAG_BY_FAMILY {
				return 0, false
			}
			if a := attributes(m.Data[diagMessageSize:]); string(a[diagName]) == "\x00"+address[1:] && len(a[diagOwner]) == 4 {
				return int(binary.NativeEndian.Uint32(a[diagOwner])), true
			}
		}
	}
	return 0, false
}

func attributes(data []byte) map[uint16][]byte {
	found := map[uint16][]byte{}
	for len(data) >= unix.SizeofNlAttr {
		size := int(binary.NativeEndian.Uint16(data))
		found[binary.NativeEndian.Uint16(data[2:])] = data[unix.SizeofNlAttr:size]
		data = data[min((size+unix.NLA_ALIGNTO-1)&^(unix.NLA_ALIGNTO-1), len(data)):]
	}
	return found
}
