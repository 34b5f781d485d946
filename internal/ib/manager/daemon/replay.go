package daemon

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/manager/settings"
	"github.com/weft/weft/internal/ib/manager/sm"
	"github.com/weft/weft/internal/ib/manager/subnet"
)

// Replay feeds a record to a new manager, prints its log, and checks after every
// event that it acts exactly as the recorded one did. It touches no fabric.
func Replay(record io.Reader, out io.Writer) error {
	p := &player{r: bufio.NewReader(record)}
	magic, _ := p.r.ReadSlice('\n')
	first := string(magic) == firstMagic
	if !first && string(magic) != recordMagic {
		return errors.New("this is not a record of weft sm, or is from a later release")
	}
	var h header
	if err := p.readJSON(&h); err != nil || h.Sources == nil || !h.plausible() {
		return fmt.Errorf("the record's header is damaged: %w", cmp.Or(err, errors.New("impossible values")))
	}
	policy, err := h.Sources.Policy()
	if err != nil {
		return err
	}
	p.current, h.Options.FirstRelease = configuration{h.Sources, policy}, first
	manager := sm.New(h.Options, policy, h.LIDs)
	events := 0
	for ; err == nil; events++ {
		err = p.play(manager, out)
	}
	if !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("event %d, at %v: %w", events, p.now, err)
	}
	if p.job != nil {
		p.job.Run() // in case this is what ended the run
	}
	fmt.Fprintf(out, "replayed %d events over %v: all %d packets sent are the same as in the recorded run\n",
		events-1, p.now.Round(time.Millisecond), p.sent)
	return nil
}

func (h *header) plausible() bool {
	for _, r := range h.LIDs {
		if r.First > r.Last {
			return false
		}
	}
	o := &h.Options
	return o.LMC <= 7 && o.Timeout > 0 && o.PollInterval > 0 && o.Retries >= 0 && o.Watch >= 0 && o.TrapLimit >= 0
}

type player struct {
	r       *bufio.Reader
	now     time.Duration
	packet  mad.Datagram
	job     *subnet.Job
	sent    int
	current configuration
}

func (p *player) play(manager *sm.Manager, out io.Writer) error {
	event, err := p.readEvent()
	if err != nil {
		return err
	}
	actions := manager.Step(event, p.now)
	for _, note := range actions.Notes {
		fmt.Fprintf(out, "%12.6f %-5v %s\n", p.now.Seconds(), note.Level, note.Text)
	}
	p.job = cmp.Or(actions.Job, p.job)
	var recorded [4]byte
	if _, err := io.ReadFull(p.r, recorded[:]); err != nil {
		return err
	}
	if binary.BigEndian.Uint32(recorded[:]) != checksum(actions) {
		return errors.New("the manager acts differently: the record is damaged or is from another release")
	}
	p.sent += len(actions.Send)
	return nil
}

func (p *player) readEvent() (event sm.Event, err error) {
	kind, err := p.r.ReadByte()
	if err != nil {
		return event, err
	}
	elapsed, err := binary.ReadUvarint(p.r)
	if err != nil {
		return event, err
	}
	const century = 100 * 365 * 24 * time.Hour
	if elapsed > uint64(century-p.now) {
		return event, errors.New("the record is damaged: impossible time")
	}
	p.now += time.Duration(elapsed)
	switch {
	case kind == kindTime:
	case kind == kindPacket || kind == kindLost:
		event.Packet, event.Lost, err = &p.packet, kind == kindLost, p.readPacket()
	case kind == kindOutcome && p.job != nil:
		event.Outcome, p.job = p.job.Run(), nil
	case kind == kindPolicy:
		p.current.sources = new(settings.Sources)
		if err = p.readJSON(p.current.sources); err == nil {
			p.current.policy, err = p.current.sources.Policy()
		}
		event.Policy = p.current.policy
	case kind == kindAmendments:
		p.current.sources.Amendments = settings.Amendments{}
		if err = p.readJSON(&p.current.sources.Amendments); err == nil {
			p.current.policy, err = p.current.sources.Amend(p.current.policy)
		}
		event.Policy, event.Light = p.current.policy, true
	case kind == kindOther:
		var other otherEvent
		err = p.readJSON(&other)
		event.Groups, event.Aliases, event.MKeys, event.Command = other.Groups, other.Aliases, other.MKeys, other.Command
	default:
		err = fmt.Errorf("the record is damaged: unexpected event of kind %d", kind)
	}
	return event, err
}

func (p *player) readPacket() error {
	var head [7]byte
	_, err := io.ReadFull(p.r, head[:])
	p.packet = mad.Datagram{LID: binary.BigEndian.Uint16(head[:]), SL: head[2]}
	for word := 0; word < mad.PacketSize/8 && err == nil; word++ {
		if binary.BigEndian.Uint32(head[3:])&(1<<word) != 0 {
			_, err = io.ReadFull(p.r, p.packet.Packet[8*word:][:8])
		}
	}
	return err
}

func (p *player) readJSON(value any) error {
	line, err := p.r.ReadBytes('\n')
	if err != nil {
		return err
	}
	return json.Unmarshal(line, value)
}
