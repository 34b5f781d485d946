package main

import (
	"fmt"
	"time"

	"github.com/weft/weft/internal/ib/mad"
)

var broadcast = mad.NewGID(0xFF12401BFFFF0000, 0xFFFFFFFF)

func (c *client) joining(mgid mad.GID) *request {
	return newRequest(mad.Set, mad.MemberRecord).withGID(mad.MemberMGID, mgid).withGID(mad.MemberGID, c.gid()).
		with(mad.MemberPKey, 0xFFFF).with(mad.MemberState, mad.JoinFull)
}

func subscribing(trap uint64) *request {
	return newRequest(mad.Set, mad.InformInfo).with(mad.InformFirstLID, 0xFFFF).with(mad.InformGeneric, 1).with(mad.InformSubscribe, 1).
		with(mad.InformType, 0xFFFF).with(mad.InformNumber, trap).with(mad.InformProducer, 0xFFFFFF)
}

// register joins as IPoIB does: first broadcast, and then a group like it.
func (c *client) register(n uint64) error {
	all, err := c.call(c.joining(broadcast))
	if err != nil {
		return err
	}
	join := c.joining(mad.NewGID(broadcast.Prefix(), n))
	for _, same := range []mad.Component{
		mad.MemberQKey, mad.MemberMTU.Selector, mad.MemberMTU.Value, mad.MemberTClass, mad.MemberRate.Selector,
		mad.MemberRate.Value, mad.MemberSL, mad.MemberFlowLabel, mad.MemberHopLimit,
	} {
		join.with(same, all.Get(same))
	}
	service := newRequest(mad.Set, mad.ServiceRecord).with(mad.ServiceID, n).withGID(mad.ServiceGID, c.gid()).with(mad.ServicePKey, 0xFFFF)
	copy(service.Record().Bytes(mad.ServiceName), fmt.Sprint("service ", n))
	alias := newRequest(mad.Set, mad.GUIDRecord).with(mad.RecordLID, uint64(c.LID)).with(mad.GUIDNumber, 0).with(mad.GUIDAt(1), c.GUID|0xA<<56)
	for _, r := range []*request{join, service, subscribing(mad.TrapSystemGUID), alias} {
		if _, err := c.call(r); err != nil {
			return err
		}
	}
	return nil
}

func (c *client) report(trap uint64) error {
	_, err := c.call(subscribing(trap))
	for fmt.Println("subscribed"); err == nil; {
		var messages []mad.Message
		messages, err = c.Receive(time.Minute)
		for _, m := range messages {
			if p := m.Header(); p.Method() == mad.Report {
				fmt.Println(mad.GID(mad.ParseNotice(p.Record().From(mad.NoticeData)).GID()))
				p.RespondAdmin(p.Attr(), mad.StatusOK)
				return c.Send(&mad.Message{Address: m.Address, Data: p[:]}, 0)
			}
		}
	}
	return err
}
