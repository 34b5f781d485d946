package host

import (
	"slices"
	"time"

	"github.com/weft/weft/internal/ib/mad"
)

// The header of the reliable multi-packet protocol follows the common one.
const (
	offMethod    = 3
	commonEnd    = 24
	offRMPP      = 24 // its version
	offKind      = 25
	offFlags     = 26
	offRMPPError = 27
	offSegment   = 28
	offExtent    = 32 // the length of a payload, or the end of a window
	rmppEnd      = 36

	kindData, kindAck, kindAbort = 1, 2, 4

	flagActive, flagFirst, flagLast = 1, 2, 4
)

// Why a transfer is aborted.
const (
	tookTooLong    = 118
	badFirstFlag   = 120
	badKind        = 121
	windowTooSmall = 122
	segmentTooBig  = 123
	badVersion     = 125
)

// These are Linux's.
const (
	windowSize   = 64
	ackTimeout   = 2 * time.Second
	totalTimeout = 40 * time.Second
	linger       = 10 * time.Second // to acknowledge a finished transfer again
)

// dataStart returns the size of the headers that every segment of a class
// repeats, or 0 if the class has no multi-packet messages.
func dataStart(class mad.Class) int {
	const administration, devices, deviceAdministration, boot = 0x03, 0x06, 0x10, 0x12
	switch {
	case class == administration:
		return 56
	case class == devices || class == deviceAdministration || class == boot:
		return 64
	case hasOUI(class):
		return 40
	}
	return 0
}

func isSegment(p *mad.Packet) bool { return dataStart(p.Class()) != 0 && p[offFlags]&flagActive != 0 }

func putRMPP(p *mad.Packet, kind, flags uint8, segment, extent uint32) {
	const noResponseTime = 0x1F << 3
	p[offRMPP], p[offKind], p[offFlags], p[offRMPPError] = 1, kind, noResponseTime|flagActive|flags, 0
	be.PutUint32(p[offSegment:], segment)
	be.PutUint32(p[offExtent:], extent)
}

func (s *sending) cut(data []byte) {
	start := dataStart(s.first.Class())
	room := mad.PacketSize - start
	s.payload = slices.Clone(data[start:])
	s.segments, s.window = uint32(max((len(s.payload)+room-1)/room, 1)), 1
}

func (s *sending) sendWindow() {
	start := dataStart(s.first.Class())
	room, repeated := mad.PacketSize-start, start-rmppEnd // lengths count the class's header too
	for s.sent < min(s.window, s.segments) {
		d, rest := s.first, s.payload[int(s.sent)*room:]
		clear(d.Packet[start+copy(d.Packet[start:], rest):])
		flags, length := uint8(0), 0
		if s.sent++; s.sent == 1 {
			flags, length = flagFirst, len(s.payload)+int(s.segments)*repeated
		}
		if s.sent == s.segments {
			flags, length = flags|flagLast, len(rest)+repeated
		}
		putRMPP(&d.Packet, kindData, flags, s.sent, uint32(length))
		s.agent.send(&d)
	}
}

// answer sends an acknowledgement or an abort back to where d came from.
func (a *agent) answer(d mad.Datagram, kind, cause uint8, segment, window uint32) {
	d.Packet[offMethod] ^= responseBit
	clear(d.Packet[dataStart(d.Class()):])
	putRMPP(&d.Packet, kind, 0, segment, window)
	d.Packet[offRMPPError] = cause
	a.send(&d)
}

func (a *agent) abort(d *mad.Datagram, cause uint8) { a.answer(*d, kindAbort, cause, 0, 0) }

func (a *agent) receiveSegment(d *mad.Datagram) {
	key := transactionOf(&d.Packet, false, 0)
	if !isResponse(&d.Packet) {
		key = transactionOf(&d.Packet, true, d.LID)
	}
	s := a.sendings[key]
	switch kind := d.Packet[offKind]; {
	case d.Packet[offRMPP] != 1:
		a.abort(d, badVersion)
	case kind == kindData:
		a.receiveData(d)
		return
	case kind == 0 || kind > kindAbort:
		a.abort(d, badKind)
	case kind == kindAck:
		if s != nil && s.acked < s.segments {
			s.acknowledge(d)
		}
		return
	}
	if s != nil && s.acked < s.segments {
		s.finish()
	}
}

func (s *sending) acknowledge(d *mad.Datagram) {
	segment, window := be.Uint32(d.Packet[offSegment:]), be.Uint32(d.Packet[offExtent:])
	switch {
	case window < segment:
		s.agent.abort(d, windowTooSmall)
		s.finish()
	case segment > min(s.segments, s.window):
		s.agent.abort(d, segmentTooBig)
		s.finish()
	case window < s.window || segment < s.acked || window == s.window && segment == s.acked: // no news
	case segment == s.segments && s.timeout == 0:
		s.finish()
	default:
		if segment > s.acked {
			s.used = 0
		}
		s.acked, s.sent, s.window = segment, max(s.sent, segment), window
		s.transmit()
	}
}

// transfer is a message that is being joined.
type transfer struct {
	data                []byte
	early               map[uint32]mad.Packet // by number; they came before their turn
	have, acked, window uint32
	whole               bool
	timer               timer
}

func (a *agent) receiveData(d *mad.Datagram) {
	k, key := a.file.kernel, transactionOf(&d.Packet, isResponse(&d.Packet), d.LID)
	t, number := a.transfers[key], be.Uint32(d.Packet[offSegment:])
	if (number == 1) != (d.Packet[offFlags]&flagFirst != 0) {
		a.abort(d, badFirstFlag)
		return
	}
	if t == nil && number == 1 {
		t = &transfer{window: 1}
		first := *d
		a.transfers[key], t.timer.expire = t, func() {
			if delete(a.transfers, key); !t.whole {
				a.abort(&first, tookTooLong)
			}
		}
		k.start(&t.timer, totalTimeout)
	}
	switch {
	case t == nil || number > t.window:
		return
	case number <= t.acked || t.whole: // an acknowledgement was lost
	case !t.add(number, &d.Packet):
		return
	case !t.whole:
		t.window += windowSize
	default:
		k.start(&t.timer, linger)
		a.complete(d, t.data)
		t.data, t.early = nil, nil
	}
	t.acked = t.have
	a.answer(*d, kindAck, 0, t.have, t.window)
}

// add takes a segment, and reports whether that ends the window or the message.
func (t *transfer) add(number uint32, p *mad.Packet) bool {
	if number > t.have+1 {
		if t.early == nil {
			t.early = map[uint32]mad.Packet{}
		}
		t.early[number] = *p
	}
	if number != t.have+1 || len(t.data) > MaxWrite {
		return false
	}
	for segment, found := *p, true; found; segment, found = t.early[t.have+1] {
		start, end := dataStart(p.Class()), mad.PacketSize
		if t.whole = segment[offFlags]&flagLast != 0; t.whole {
			end = max(start, rmppEnd+int(min(be.Uint32(segment[offExtent:]), mad.PacketSize-rmppEnd)))
		}
		if t.have++; t.have == 1 {
			start = 0
		}
		t.data = append(t.data, segment[start:end]...)
		if delete(t.early, t.have); t.whole {
			break
		}
	}
	return t.whole || t.have == t.window
}
