package mesh

import "time"

// A pair of processes has one connection. The listener says whether a call is welcome,
// and the caller then whether it still wants it. If two call each other at once, the
// lower name's call stands. One that is refused calls again, by when the other may have
// been told of it.

// pairing is how things stand with a peer. It lasts until Disconnected.
type pairing struct {
	calling   bool
	welcoming bool // a call has been welcomed, and its caller has yet to answer
	connected bool
}

// pairingWith needs the lock.
func (m *Mesh) pairingWith(peer int32) *pairing {
	if m.pairings[peer] == nil {
		m.pairings[peer] = new(pairing)
	}
	return m.pairings[peer]
}

func (m *Mesh) locked(fn func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	fn()
}

// Connect returns once there is a connection with a peer. It is called at most once
// between one connection and the next.
func (m *Mesh) Connect(peer int32) error {
	var p *pairing
	m.locked(func() { p = m.pairingWith(peer) })
	contact, err := m.contactOf(peer)
	for pause := time.Millisecond; ; pause = min(2*pause, 100*time.Millisecond) {
		var done, mayCall bool
		m.locked(func() {
			done, mayCall = p.connected, !p.welcoming
			p.calling = err == nil && mayCall
		})
		switch {
		case done:
			return nil
		case err != nil:
			return err
		case mayCall:
			err = m.call(peer, contact, p)
		}
		time.Sleep(pause)
	}
}

func (m *Mesh) call(peer int32, contact *Contact, p *pairing) error {
	c, err := m.Dial(m.closing, contact)
	if err != nil {
		return err
	}
	var welcome, wanted bool
	if err = receive(c, &welcome); err == nil && welcome {
		m.locked(func() { wanted, p.connected = !p.connected, true })
		// If this is lost, so is all that follows.
		_ = send(c, wanted)
	}
	if wanted {
		m.config.Connected(peer, c, true)
	}
	_ = c.Close()
	return err
}

// consider answers a caller that has proved itself.
func (m *Mesh) consider(from Name, c Channel) {
	defer c.Close() //nolint:errcheck // it has been detached, or is not wanted
	var p *pairing
	var peer int32
	var welcome, wanted bool
	m.locked(func() {
		if peer, welcome = m.numberOf(from); welcome && from != m.config.Name {
			p = m.pairingWith(peer)
		}
		if welcome = p != nil && !p.connected && !p.welcoming && (!p.calling || from.Compare(m.config.Name) < 0); welcome {
			p.welcoming = true
		}
	})
	if err := send(c, welcome); !welcome {
		return
	} else if err == nil {
		_ = receive(c, &wanted) // a caller that has gone wants nothing
	}
	if m.locked(func() { p.welcoming, p.connected = false, p.connected || wanted }); wanted {
		m.config.Connected(peer, c, false)
	}
}

// Disconnected allows a new connection with a peer.
func (m *Mesh) Disconnected(peer int32) { m.locked(func() { delete(m.pairings, peer) }) }
