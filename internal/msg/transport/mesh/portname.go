package mesh

import (
	"encoding/binary"
	"net/netip"
	"strings"
)

// A port's name holds its contact packed, since MPICH's ABI has only 255 bytes for it.
// The first byte tells that from the text which earlier releases wrote.
const packedForm = 1

// packedHead is followed by the card's strings and addresses, each after a byte with its length.
type packedHead struct {
	Form, Protocol uint8
	Name
	Key  Key
	Port uint16
}

func (c *Contact) pack() []byte {
	packed, _ := binary.Append(nil, binary.LittleEndian, packedHead{packedForm, uint8(c.Protocol), c.Name, c.Key, c.Port}) // sizes are fixed
	// Only messages quote the release and the host.
	release, _, _ := strings.Cut(c.Release, "-")
	host, _, _ := strings.Cut(c.Host, ".")
	fields := []string{release, host, c.Machine, c.Socket}
	for _, address := range c.Addresses {
		field, _ := address.MarshalBinary() // never fails
		fields = append(fields, string(field))
	}
	for _, field := range fields {
		field = field[:min(len(field), 255)]
		packed = append(append(packed, byte(len(field))), field...)
	}
	return packed
}

// unpack returns the text of a contact, for ParseContact to check.
func unpack(packed []byte) string {
	var head packedHead
	n, err := binary.Decode(packed, binary.LittleEndian, &head)
	if err != nil || head.Form != packedForm {
		return string(packed)
	}
	c := Contact{Name: head.Name, Key: head.Key, Card: Card{Protocol: int(head.Protocol), Port: head.Port}}
	texts := []*string{&c.Release, &c.Host, &c.Machine, &c.Socket}
	for rest := packed[n:]; len(rest) > 0 || len(texts) > 0; {
		if len(rest) == 0 || int(rest[0]) >= len(rest) {
			return ""
		}
		end := 1 + int(rest[0])
		var address netip.Prefix
		switch {
		case len(texts) > 0:
			*texts[0], texts = string(rest[1:end]), texts[1:]
		case address.UnmarshalBinary(rest[1:end]) != nil:
			return ""
		default:
			c.Addresses = append(c.Addresses, address)
		}
		rest = rest[end:]
	}
	return c.Encode()
}
