package main

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"time"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/umad"
)

type target struct{ lid, guid uint64 }

// targets finds the ports one LID at a time, because ibsim cuts tables short.
func (c *client) targets() (found []target, err error) {
	for lid, misses := uint64(1), 0; misses < 256 && lid <= mad.MaxUnicastLID; lid++ {
		node, err := c.call(newRequest(mad.Get, mad.NodeRecord).with(mad.RecordLID, lid))
		if misses++; err == nil {
			found, misses = append(found, target{node.Get(mad.RecordLID), node.Get(mad.NodePortGUID)}), 0
		} else if !errors.Is(err, errNoRecords) {
			return nil, err
		}
	}
	if found == nil {
		return nil, errors.New("the manager knows no port")
	}
	return found, nil
}

func (c *client) pathTo(guid uint64) *request {
	return newRequest(mad.Get, mad.PathRecord).withGID(mad.PathSGID, c.gid()).withGID(mad.PathDGID, mad.NewGID(mad.DefaultPrefix, guid)).
		with(mad.PathPKey, 0xFFFF).with(mad.PathCount, 1).with(mad.PathReversible, 1).with(mad.PathServiceID, 0x1064E21).with(mad.PathQoSClass, 0)
}

// paths keeps a window of queries for random ports open. One that has no answer
// in time counts as lost, and is replaced.
func (c *client) paths(span time.Duration, window int) error {
	targets, err := c.targets()
	if err != nil {
		return err
	}
	type query struct {
		lid  uint64
		sent time.Time
	}
	open, rng, request := map[uint32]query{}, rand.New(rand.NewPCG(1, 2)), c.pathTo(0)
	var answered, lost int
	var longest time.Duration
	fmt.Println("asking")
	start := time.Now()
	for now := start; len(open) > 0 || now.Sub(start) < span; {
		for len(open) < window && now.Sub(start) < span {
			to := targets[rng.IntN(len(targets))]
			c.tid++
			open[c.tid] = query{to.lid, now}
			if err := c.send(request.withGID(mad.PathDGID, mad.NewGID(mad.DefaultPrefix, to.guid)), c.tid); err != nil {
				return err
			}
		}
		messages, err := c.Receive(patience)
		if now = time.Now(); err != nil {
			return err
		}
		for i := range messages {
			p := messages[i].Header()
			q, awaited := open[p.TID()]
			if !awaited {
				continue
			}
			if dlid := p.Record().Get(mad.PathDLID); p.Status() != mad.StatusOK || dlid != q.lid {
				return fmt.Errorf("the path to LID %d has status %#x and LID %d", q.lid, p.Status(), dlid)
			}
			delete(open, p.TID())
			answered, longest = answered+1, max(longest, now.Sub(q.sent))
		}
		if len(messages) == 0 {
			maps.DeleteFunc(open, func(_ uint32, q query) bool {
				if now.Sub(q.sent) >= patience {
					lost, longest = lost+1, max(longest, now.Sub(q.sent))
				}
				return now.Sub(q.sent) >= patience
			})
		}
	}
	fmt.Printf("answered=%d per_second=%.0f longest_ms=%.1f lost=%d\n", answered, float64(answered)/time.Since(start).Seconds(), longest.Seconds()*1000, lost)
	return nil
}

func (c *client) flood(span time.Duration, rate int, kind string) error {
	r := map[string]*request{
		"paths": c.pathTo(c.GUID), "tables": newRequest(mad.GetTable, mad.PortRecord).with(mad.PortRecordCaps, 1), "joins": c.joining(broadcast),
	}[kind]
	if r == nil {
		return errUsage
	}
	fmt.Println("flooding")
	for start := time.Now(); time.Since(start) < span; {
		time.Sleep(time.Until(start.Add(time.Duration(c.tid) * time.Second / time.Duration(rate))))
		for range 128 {
			c.tid++
			if err := c.send(r, c.tid); err != nil {
				return err
			}
		}
		if _, err := c.Receive(0); err != nil {
			return err
		}
	}
	fmt.Printf("sent=%d\n", c.tid)
	return nil
}

// echo shows how fast a simulator can carry queries: it knows one port, with LID
// 0, and sends each query back as its own answer.
func echo() error {
	port, err := umad.Open(0, patience)
	for err == nil {
		var messages []mad.Message
		messages, err = port.Admin.Receive(time.Second)
		for i := 0; i < len(messages) && err == nil; i++ {
			p, status := messages[i].Header(), mad.StatusOK
			if p.Attr() == mad.NodeRecord.Attr {
				if p.Record().Get(mad.RecordLID) > 1 {
					status = mad.StatusNoRecords
				}
				p.Record().Set(mad.RecordLID, 0)
			}
			p.RespondAdmin(p.Attr(), status)
			err = port.Admin.Send(&mad.Message{Address: messages[i].Address, Data: p[:]}, 0)
		}
	}
	return err
}
