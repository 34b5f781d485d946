package mesh

import (
	"crypto/rand"
	"encoding/binary"
	"errors"
	"net"
	"time"
)

// Each end signs both ends' random numbers with the listener's key, which itself never
// travels. The caller says hello, the listener replies, the caller gives its proof,
// and the listener its verdict.

var magic = [8]byte{'w', 'e', 'f', 't', 'm', 'e', 's', 'h'}

type hello struct {
	Magic     [8]byte
	To, From  Name
	Nonce     [16]byte
	Signature Key
}

type reply struct {
	Known     bool // the listener has the name that was called
	Nonce     [16]byte
	Signature Key
}

// What a signature is for, so that none can stand for another.
const (
	forHello uint8 = iota
	forReply
	forProof
	forRank
)

const (
	// helloTimeout is how long a stranger can hold a connection.
	helloTimeout = 5 * time.Second
	// patience is for a peer whose kernel answers, and which may be stopped or starved.
	patience = 10 * time.Minute
)

var errUnknown = errors.New("something else listens there")

func send(conn net.Conn, message any) error { return binary.Write(conn, binary.LittleEndian, message) }

func receive(conn net.Conn, message any) error {
	return binary.Read(conn, binary.LittleEndian, message)
}

func (h *hello) sign(key *Key, purpose uint8, nonce [16]byte) Key {
	return key.sign(purpose, h.To, h.From, h.Nonce, nonce)
}

// greet makes a listener prove itself, and returns the proof that it wants in turn.
func greet(conn net.Conn, from Name, to *Contact) (proof Key, err error) {
	h, r := hello{Magic: magic, To: to.Name, From: from}, reply{}
	_, _ = rand.Read(h.Nonce[:]) // never fails
	h.Signature = h.sign(&to.Key, forHello, r.Nonce)
	if err := errors.Join(conn.SetDeadline(time.Now().Add(patience)), send(conn, &h)); err != nil {
		return proof, err
	}
	if err := receive(conn, &r); err != nil {
		return proof, err
	}
	if !r.Known || !r.Signature.equals(h.sign(&to.Key, forReply, r.Nonce)) {
		return proof, errUnknown
	}
	return h.sign(&to.Key, forProof, r.Nonce), conn.SetDeadline(time.Time{})
}

// hear reads a hello, and returns the key that signed it.
func hear(conn net.Conn, h *hello, keyOf func(Name) (Key, bool)) (Key, bool) {
	if conn.SetDeadline(time.Now().Add(helloTimeout)) != nil || receive(conn, h) != nil || h.Magic != magic {
		return Key{}, false
	}
	key, known := keyOf(h.To)
	if !known || !h.Signature.equals(h.sign(&key, forHello, [16]byte{})) {
		_ = send(conn, new(reply)) // a courtesy
		return Key{}, false
	}
	return key, true
}

// challenge reports whether the sender of a hello holds the key now.
func challenge(conn net.Conn, h *hello, key *Key) bool {
	r, proof := reply{Known: true}, Key{}
	_, _ = rand.Read(r.Nonce[:]) // never fails
	r.Signature = h.sign(key, forReply, r.Nonce)
	return conn.SetDeadline(time.Now().Add(patience)) == nil && send(conn, &r) == nil && receive(conn, &proof) == nil &&
		proof.equals(h.sign(key, forProof, r.Nonce)) && conn.SetDeadline(time.Time{}) == nil
}
