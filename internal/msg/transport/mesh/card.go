// Package mesh makes the connections between ranks: on demand, one for each pair, and
// only between those that prove to each other that they hold a key.
package mesh

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"os"
	"strconv"
	"strings"
	"sync"
)

// Protocol changes whenever ranks of two releases cannot talk over a network.
const Protocol = 2

// Name identifies a process among those of all jobs.
type Name struct {
	Job  uint64
	Rank int32 // negative for a port
}

// Compare orders names alike on every rank.
func (n Name) Compare(other Name) int {
	return cmp.Or(cmp.Compare(n.Job, other.Job), cmp.Compare(n.Rank, other.Rank))
}

// Key opens a process's or a port's listener.
type Key [sha256.Size]byte

func (k *Key) sign(parts ...any) (signature Key) {
	mac := hmac.New(sha256.New, k[:])
	for _, part := range parts {
		_ = binary.Write(mac, binary.LittleEndian, part) // a hash takes all, and parts have fixed sizes
	}
	return Key(mac.Sum(nil))
}

func (k Key) equals(other Key) bool { return hmac.Equal(k[:], other[:]) }

// Card says how to reach a process. It holds no secret.
type Card struct {
	Protocol  int
	Release   string
	Host      string
	Machine   string // the same where loopback and abstract sockets are
	Socket    string // an abstract Unix socket, if it has one
	Port      uint16 // for TCP, if it has one
	Addresses []netip.Prefix
}

// Contact is all that a process of another job needs to connect.
type Contact struct {
	Name
	Key Key
	Card
}

// Machine identifies this kernel and network namespace.
var Machine = sync.OnceValue(func() string {
	// Each only makes the answer more particular.
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	namespace, _ := os.Readlink("/proc/self/ns/net")
	host, _ := os.Hostname()
	sum := sha256.Sum256(fmt.Append(boot, namespace, host))
	return base64.RawURLEncoding.EncodeToString(sum[:9])
})

func (c *Card) values() url.Values {
	v := url.Values{
		"v": {strconv.Itoa(c.Protocol)}, "w": {c.Release}, "h": {c.Host}, "m": {c.Machine},
		"s": {c.Socket}, "p": {strconv.Itoa(int(c.Port))},
	}
	for _, address := range c.Addresses {
		v.Add("a", address.String())
	}
	return v
}

// Encode returns the card as text without spaces.
func (c *Card) Encode() string { return c.values().Encode() }

// Encode returns the contact as text without spaces.
func (c *Contact) Encode() string {
	v := c.values()
	v.Set("j", strconv.FormatUint(c.Job, 36))
	v.Set("r", strconv.Itoa(int(c.Rank)))
	v.Set("k", base64.RawURLEncoding.EncodeToString(c.Key[:]))
	return v.Encode()
}

var errMalformed = errors.New("its address is malformed")

func parseCard(text string) (c Card, v url.Values, err error) {
	v, err = url.ParseQuery(text)
	c = Card{Release: printable(v.Get("w")), Host: printable(v.Get("h")), Machine: v.Get("m"), Socket: v.Get("s")}
	var badVersion error
	if c.Protocol, badVersion = strconv.Atoi(v.Get("v")); err != nil || badVersion != nil {
		return c, v, errMalformed
	}
	if c.Protocol != Protocol {
		return c, v, fmt.Errorf("it runs Weft %s, whose protocol is %d and not %d; use one release everywhere", c.Release, c.Protocol, Protocol)
	}
	port, err := strconv.ParseUint(v.Get("p"), 10, 16)
	if c.Port = uint16(port); err != nil || c.Socket != "" && !strings.HasPrefix(c.Socket, socketPrefix) {
		return c, v, errMalformed
	}
	for _, text := range v["a"] {
		address, err := netip.ParsePrefix(text)
		if err != nil {
			return c, v, errMalformed
		}
		c.Addresses = append(c.Addresses, address)
	}
	return c, v, nil
}

// ParseContact is the inverse of Contact.Encode. It refuses another protocol by name.
func ParseContact(text string) (c Contact, err error) {
	var v url.Values
	if c.Card, v, err = parseCard(text); err != nil {
		return c, err
	}
	job, badJob := strconv.ParseUint(v.Get("j"), 36, 64)
	rank, badRank := strconv.ParseInt(v.Get("r"), 10, 32)
	key, badKey := base64.RawURLEncoding.DecodeString(v.Get("k"))
	if badJob != nil || badRank != nil || badKey != nil || len(key) != len(c.Key) {
		return c, errMalformed
	}
	c.Name, c.Key = Name{job, int32(rank)}, Key(key)
	return c, nil
}

func printable(text string) string {
	quoted := strconv.Quote(text)
	return quoted[1 : len(quoted)-1]
}
