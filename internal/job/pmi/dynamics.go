package pmi

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/weft/weft/internal/job/pmi/names"
	"github.com/weft/weft/internal/job/pmi/wire"
	"github.com/weft/weft/internal/param"
)

// Command is one of the programs of a spawn.
type Command = wire.Command

// MaxRanks is the most processes that one spawn starts.
const MaxRanks = wire.MaxRanks

// VariableKey is the key of a command's info under which it has each NAME=VALUE. No program can set it.
const VariableKey = ""

// dynamics stands in for Weft's launcher, where another or none started the job.
type dynamics struct {
	mu      sync.Mutex
	private atomic.Pointer[private]
	names   *names.Registry
}

// Spawner starts jobs for a rank.
type Spawner struct {
	// Cluster says whether they may be on other hosts.
	Cluster  bool
	launcher *own
}

// Spawner returns Weft's launcher. A process that has none starts one of its own.
func (c *Client) Spawner(params *param.Set) (Spawner, error) {
	if o, ok := c.launcher.(*own); ok {
		return Spawner{c.Cluster, o}, nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	p := c.private.Load()
	if p == nil {
		var err error
		if p, err = startPrivate(params, c.launcher); err != nil {
			return Spawner{}, err
		}
		c.private.Store(p)
	}
	return Spawner{c.Cluster || p.cluster, &p.own}, nil
}

// Spawn starts a job whose ranks are told of a port, and returns how many each
// command got, once all have joined. If any cannot, none is left running.
func (s Spawner) Spawn(port string, commands []Command) (ranks []int, err error) {
	dir, err := os.Getwd()
	if err != nil {
		return nil, fmt.Errorf("the working directory: %w", err)
	}
	m, err := (&wire.Brood{Port: port, Dir: dir, Commands: commands}).Message()
	if err == nil {
		m, err = s.launcher.ask(m.Kind, m.Text, m.Numbers...)
	}
	return m.Numbers, err
}

// PublishName lets the user's jobs find a port by name, until this job ends.
func (c *Client) PublishName(params *param.Set, service, port string) error {
	_, err := c.name(params, wire.NamePublish, service, port)
	return err
}

// UnpublishName undoes PublishName.
func (c *Client) UnpublishName(params *param.Set, service, port string) error {
	_, err := c.name(params, wire.NameUnpublish, service, port)
	return err
}

// LookupName returns the port that is published under a name.
func (c *Client) LookupName(params *param.Set, service string) (port string, err error) {
	return c.name(params, wire.NameLookup, service, "")
}

func (c *Client) name(params *param.Set, what wire.Kind, service, port string) (string, error) {
	if strings.Contains(service, "\x00") {
		return "", errors.New("a name cannot hold a NUL")
	}
	// The launcher keeps the names, so that its hosts need share no directory.
	if o, ok := c.launcher.(*own); ok {
		m, err := o.ask(what, service+"\x00"+port)
		return m.Text, err
	}
	c.mu.Lock()
	if c.names == nil {
		c.names = names.NewRegistry(param.NameDirectory.Get(params))
	}
	registry := c.names
	c.mu.Unlock()
	return registry.Do(what, 0, service, port)
}

func (d *dynamics) endDynamics() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.names != nil {
		d.names.Close()
	}
	if p := d.private.Swap(nil); p != nil {
		return p.end()
	}
	return nil
}

// abortChildren reports whether there was a launcher of this process's own, which has printed the message.
func (d *dynamics) abortChildren(code int, message string) bool {
	p := d.private.Swap(nil)
	if p == nil {
		return false
	}
	p.leaving.Store(true)
	told := p.abort(code, message)
	<-p.reaped
	return told
}
