package verbs

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"
	"unsafe"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/sys"
)

// address is what one end of a connection tells the other.
type address struct {
	GID      [16]byte
	QP, PSN  uint32
	Peer     int32 // the sender's number for the receiver
	LID      uint16
	MTU      uint8
	Reads    uint8
	Ethernet bool
}

// A packet is sent again after 4.096 µs times two to the power of a timeout, and
// given up after retries. With 7 retries, some drivers never give up.
const (
	usualTimeout = 18 // 1.1 s
	trialTimeout = 16
	retries      = 6
	endlessRNR   = 7
	rnrTimer     = 8 // 0.16 ms
)

// Swap sends a message to the other end, and returns the one that it sends.
type Swap func(mine []byte) ([]byte, error)

// Agree tells the other end how a step went here, with its result. It returns the
// other's result, or the failure of either.
func (swap Swap) Agree(result []byte, err error) ([]byte, error) {
	message := append([]byte{1}, result...)
	if err != nil {
		message = append([]byte{0}, err.Error()...)
	}
	theirs, lost := swap(message)
	switch {
	case err != nil || lost != nil:
		return nil, cmp.Or(err, lost)
	case len(theirs) == 0 || theirs[0] == 0:
		return nil, fmt.Errorf("at the other end, %s", theirs[min(len(theirs), 1):])
	}
	return theirs[1:], nil
}

// Connect makes a connection with a peer that calls it too. Both ends fail or neither.
func (p *Port) Connect(peer int32, swap Swap) (*Conn, error) {
	c, err := p.pair(peer, p.cq, usualTimeout, swap)
	if err != nil {
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.conns[c] = true
	return c, nil
}

// Disconnect releases a connection, unless work on it has yet to complete or fail.
func (p *Port) Disconnect(c *Conn) bool {
	if c.posted != c.completed {
		return false
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.c.release(p.c.destroyQP, c.qp)
	delete(p.conns, c)
	return true
}

// Try finds out whether packets get through to a peer that calls it too. Two ports can
// be active on fabrics that have nothing to do with each other.
func (p *Port) Try(swap Swap) error {
	cq, err := p.c.create("making a completion queue", p.c.createCQ, p.context, 4, 0, 0, 0)
	defer p.c.release(p.c.destroyCQ, cq)
	if _, err := swap.Agree(nil, err); err != nil {
		return err
	}
	c, err := p.pair(0, cq, trialTimeout, swap)
	if err != nil {
		return err
	}
	defer p.c.release(p.c.destroyQP, c.qp)
	var bad uintptr
	var done ibvWC
	// A write of nothing needs no key.
	err = p.c.do("sending", p.ops().postSend, c.qp, uintptr(unsafe.Pointer(&ibvSendWR{opcode: opWrite})), uintptr(unsafe.Pointer(&bad)))
	for pause := 20 * time.Microsecond; err == nil; pause += pause / 4 {
		time.Sleep(pause)
		if n, _, _ := purego.SyscallN(p.ops().pollCQ, cq, 1, uintptr(unsafe.Pointer(&done))); int32(n) == 1 && done.status == 0 {
			break
		} else if int32(n) != 0 || pause > time.Second {
			err = fmt.Errorf("packets from %s do not get through; check verbs_device and verbs_gid_index", p.Device)
		}
	}
	_, err = swap.Agree(nil, err)
	return err
}

func (p *Port) pair(peer int32, cq uintptr, timeout uint8, swap Swap) (*Conn, error) {
	c, mine := &Conn{credits: window}, p.address
	err := p.makeQP(c, cq)
	if err == nil {
		mine.QP, mine.PSN, mine.Peer = sys.At[ibvQP](c.qp).number, rand.Uint32N(1<<24), peer
	}
	message, _ := binary.Append(nil, binary.LittleEndian, &mine) // its size is fixed
	if message, err = swap.Agree(message, err); err == nil {
		var theirs address
		if _, err = binary.Decode(message, binary.LittleEndian, &theirs); err == nil {
			c.knownAs, err = uint32(theirs.Peer), p.aim(c, &mine, &theirs, timeout)
		}
		_, err = swap.Agree(nil, err)
	}
	if err != nil {
		p.c.release(p.c.destroyQP, c.qp)
		return nil, err
	}
	return c, nil
}

func (p *Port) makeQP(c *Conn, cq uintptr) (err error) {
	// No call tells how much a device takes inline.
	for _, inline := range []uint32{188, 60, 0} {
		attr := &ibvQPInitAttr{sendCQ: cq, recvCQ: cq, srq: p.srq, sendWR: depth, sendSGE: 1, inline: inline, kind: reliableConnection, signalAll: 1}
		if c.qp, err = p.c.create("making a queue pair", p.c.createQP, p.pd, uintptr(unsafe.Pointer(attr))); err == nil {
			c.inline = attr.inline
			break
		}
	}
	return err
}

// aim takes a queue pair through its states, until it is ready to send.
func (p *Port) aim(c *Conn, mine, theirs *address, timeout uint8) error {
	if mine.Ethernet != theirs.Ethernet {
		return errors.New("one port is InfiniBand and the other Ethernet")
	}
	reads := min(mine.Reads, theirs.Reads)
	attr := &ibvQPAttr{
		mtu: int32(min(mine.MTU, theirs.MTU)), receivePSN: theirs.PSN, sendPSN: mine.PSN, remote: theirs.QP,
		access: accessRemoteWrite | accessRemoteRead, lid: theirs.LID, serviceLevel: uint8(p.choice.ServiceLevel),
		pathPort: uint8(p.Port), port: uint8(p.Port), pkeyIndex: p.pkeyIndex, reads: reads, servedReads: reads,
		rnrTimer: rnrTimer, timeout: timeout, retries: retries, rnrRetries: endlessRNR,
	}
	if p.Atomics {
		attr.access |= accessRemoteAtomic
	}
	if p.Ethernet || p.choice.GIDIndex >= 0 {
		attr.global, attr.gid, attr.gidIndex, attr.hopLimit = 1, theirs.GID, uint8(p.GIDIndex), 64
		attr.trafficClass = uint8(p.choice.TrafficClass)
	}
	for _, step := range []struct{ state, fields int32 }{
		{stateInit, attrPKeyIndex | attrPort | attrAccess},
		{stateReadyToReceive, attrPath | attrMTU | attrRemote | attrReceivePSN | attrServedReads | attrRNRTimer},
		{stateReadyToSend, attrTimeout | attrRetries | attrRNRRetries | attrSendPSN | attrReads},
	} {
		attr.state = step.state
		if err := p.c.do("connecting from "+p.String(), p.c.modifyQP, c.qp, uintptr(unsafe.Pointer(attr)), uintptr(attrState|step.fields)); err != nil {
			return err
		}
	}
	return nil
}

// Failure says why a connection has failed, or is nil.
func (p *Port) Failure(c *Conn) error {
	switch {
	case c.status == 0:
		return nil
	case c.status < 0:
		return explain("posting to "+p.String(), unix.Errno(-c.status))
	}
	return fmt.Errorf("%s reports %q", p.Device, p.c.text(p.c.statusText, uintptr(c.status)))
}
