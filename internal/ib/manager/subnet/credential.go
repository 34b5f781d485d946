package subnet

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"

	"github.com/weft/weft/internal/ib/mad"
)

// Credential is the payload of a Get of SMInfo, which other managers leave empty.
// It says who asks whom. On the wire it holds no key, but a seal that only a
// holder of the key can make, and that is of no use towards any other manager.
type Credential struct {
	From, To uint64 // port GUIDs
	Key      uint64
}

// From and Key are where SMInfo has its GUID and key. The rest is in reserved bytes.
const (
	credentialKey  = 8
	credentialTo   = 24
	credentialSeal = 32
)

// ParseCredential decodes d.
func ParseCredential(d *mad.Data) Credential {
	be := binary.BigEndian
	return Credential{From: be.Uint64(d[:]), To: be.Uint64(d[credentialTo:]), Key: be.Uint64(d[credentialKey:])}
}

// Put encodes c into d, with its key in the clear.
func (c Credential) Put(d *mad.Data) {
	*d = mad.Data{}
	binary.BigEndian.PutUint64(d[:], c.From)
	binary.BigEndian.PutUint64(d[credentialKey:], c.Key)
	binary.BigEndian.PutUint64(d[credentialTo:], c.To)
}

func (c Credential) seal() []byte {
	var d mad.Data
	Credential{From: c.From, To: c.To}.Put(&d)
	mac := hmac.New(sha256.New, binary.BigEndian.AppendUint64(nil, c.Key))
	mac.Write(d[:])
	return mac.Sum(nil)
}

// PutSealed encodes c into d, with a seal in place of its key.
func (c Credential) PutSealed(d *mad.Data) {
	Credential{From: c.From, To: c.To}.Put(d)
	copy(d[credentialSeal:], c.seal())
}

// Sealed reports whether d was sealed with the given key.
func Sealed(d *mad.Data, key uint64) bool {
	c := ParseCredential(d)
	c.Key = key
	return hmac.Equal(c.seal(), d[credentialSeal:])
}
