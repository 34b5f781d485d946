package stream

import (
	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/sys"
)

// Delivered reports whether this process could end without the peer losing anything.
func (c *Conn) Delivered() bool {
	if c.ended || c.deaf {
		return true
	}
	if c.Unsent() {
		return false
	}
	// What a Unix socket has taken, its peer has. That has no TCP_INFO.
	info, err := unix.GetsockoptTCPInfo(int(c.fd), unix.IPPROTO_TCP, unix.TCP_INFO)
	return err != nil || info.Unacked == 0 && info.Notsent_bytes == 0
}

// Acknowledge spares a peer that waits for Delivered the kernel's delay. Hot.
func (c *Conn) Acknowledge() {
	c.option = 1
	sys.Syscall(unix.SYS_SETSOCKOPT, c.fd, unix.IPPROTO_TCP, unix.TCP_QUICKACK, addressOf(&c.option), 4, 0)
}

// Unanswered reports whether the peer's kernel is failing to answer. A program that
// merely does not read leaves its kernel answering.
func (c *Conn) Unanswered() bool {
	info, err := unix.GetsockoptTCPInfo(int(c.fd), unix.IPPROTO_TCP, unix.TCP_INFO)
	return err == nil && (info.Retransmits > 0 || info.Probes > 1) && info.Last_ack_recv > 1000
}
