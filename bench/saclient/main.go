// Saclient is a client of subnet administration, for benchmarks and tests. It
// works with any subnet manager, through libibumad.
//
//	saclient paths SECONDS WINDOW     ask for paths as RDMA CM does, check each, and print the rate
//	saclient flood SECONDS RATE KIND  send RATE paths, tables or joins a second, whether answered or not
//	saclient register N               join IPoIB and group N, and add a service, a subscription and an alias
//	saclient report TRAP              subscribe, print "subscribed", and print the GID of the first report
//	saclient echo                     stand in for a manager, and answer with no work at all
package main

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"time"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/umad"
)

const patience = 2 * time.Second

func main() {
	if err := run(append(os.Args[1:], "", "", "", "")); err != nil {
		fmt.Fprintln(os.Stderr, "saclient:", err)
		umad.Exit(1)
	}
	umad.Exit(0)
}

func run(args []string) error {
	if args[0] == "echo" {
		return echo()
	}
	number, err := strconv.ParseFloat(args[1], 64)
	if err != nil {
		return errUsage
	}
	service := umad.Service{Class: mad.ClassAdmin, Version: mad.AdminVersion}
	if args[0] == "report" {
		service.Requests = []mad.Method{mad.Report}
	}
	channel, err := umad.Dial(0, service)
	if err != nil {
		return err
	}
	c, span := &client{Channel: channel, manager: channel.Manager()}, time.Duration(number*float64(time.Second))
	switch count, _ := strconv.Atoi(args[2]); {
	case args[0] == "paths" && count > 0:
		return c.paths(span, count)
	case args[0] == "flood" && count > 0:
		return c.flood(span, count, args[3])
	case args[0] == "register":
		return c.register(uint64(number))
	case args[0] == "report":
		return c.report(uint64(number))
	}
	return errUsage
}

var errUsage = errors.New("usage: saclient paths SECONDS WINDOW | flood SECONDS RATE paths|tables|joins | register N | report TRAP | echo")

type client struct {
	*umad.Channel
	manager mad.Address
	tid     uint32
}

// request is built one component at a time.
type request struct{ mad.Packet }

func newRequest(method mad.Method, l *mad.Layout) *request {
	r := new(request)
	r.InitAdmin(method, l.Attr, 0, 0)
	return r
}

func (r *request) with(c mad.Component, value uint64) *request {
	r.SetMask(r.Mask() | c.Mask)
	r.Record().Set(c, value)
	return r
}

func (r *request) withGID(c mad.Component, gid mad.GID) *request {
	r.SetMask(r.Mask() | c.Mask)
	r.Record().SetGID(c, gid)
	return r
}

func (c *client) gid() mad.GID { return mad.NewGID(mad.DefaultPrefix, c.GUID) }

func (c *client) send(r *request, tid uint32) error {
	var p mad.Packet
	p.InitAdmin(r.Method(), r.Attr(), 0, tid)
	p.SetMask(r.Mask())
	*p.Record() = *r.Record()
	return c.Send(&mad.Message{Address: c.manager, Data: p[:]}, patience)
}

var errNoRecords = errors.New("no records")

// call sends a request, and waits for its answer.
func (c *client) call(r *request) (*mad.Record, error) {
	c.tid++
	err := c.send(r, c.tid)
	for start := time.Now(); err == nil && time.Since(start) < patience; {
		var messages []mad.Message
		messages, err = c.Receive(patience)
		for _, m := range messages {
			switch p := m.Header(); {
			case p.TID() != c.tid || !p.Method().IsResponse():
			case p.Status() == mad.StatusNoRecords:
				return nil, errNoRecords
			case p.Status() != mad.StatusOK:
				return nil, fmt.Errorf("attribute %#x: status %#x", uint16(r.Attr()), p.Status())
			default:
				return p.Record(), nil
			}
		}
	}
	return nil, errors.Join(fmt.Errorf("no answer from LID %d", c.manager.LID), err)
}
