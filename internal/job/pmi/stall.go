package pmi

import (
	"strings"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/job/pmi/wire"
)

// Hint is Tell for a short message that may be lost. It never waits, even for a launcher that is stopped.
func (c *Client) Hint(m wire.Message) {
	if o, ok := c.launcher.(*own); ok {
		_ = unix.Sendmsg(o.socket, m.Encode(), nil, nil, unix.MSG_NOSIGNAL|unix.MSG_DONTWAIT)
	}
}

// Watched reports whether the launcher looks for deadlocks.
func (c *Client) Watched() bool {
	_, ok := c.launcher.(*own)
	return ok && !strings.HasPrefix(loaded.launcher, wire.Unwatching)
}
