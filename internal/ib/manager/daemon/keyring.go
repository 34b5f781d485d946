package daemon

import (
	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/manager/sm"
	"github.com/weft/weft/internal/ib/manager/subnet"
)

// keyring keeps M_Keys and SM_Keys out of the state machine, and so out of all
// that comes from it: logs, snapshots, metrics and event records. Keys become
// small numbers as packets come in, and keys again as they go out.
type keyring struct {
	smKey    uint64
	secrets  []uint64 // by stand-in
	standIns map[uint64]uint64
}

const (
	// foreignKey stands for any key that there is no reason to keep.
	foreignKey = sm.PublicKey + 1
	// maxSecrets leaves room for a key of its own on every port of a subnet.
	maxSecrets = 1 << 16
)

func newKeyring(options sm.Options) *keyring {
	k := &keyring{
		smKey: options.Key, secrets: []uint64{0, sm.PublicKey, foreignKey: 0},
		standIns: map[uint64]uint64{0: 0, sm.PublicKey: sm.PublicKey},
	}
	k.hideOptions(options)
	return k
}

// standIn returns the number for a key, which is foreignKey for a new one unless it is kept.
func (k *keyring) standIn(key uint64, keep bool) uint64 {
	if key == 0 {
		return 0
	}
	number, known := k.standIns[key]
	switch {
	case known:
		return number
	case !keep || len(k.secrets) == maxSecrets:
		return foreignKey
	}
	k.standIns[key], k.secrets = uint64(len(k.secrets)), append(k.secrets, key)
	return k.standIns[key]
}

func (k *keyring) secret(standIn uint64) uint64 {
	if standIn >= uint64(len(k.secrets)) {
		return 0
	}
	return k.secrets[standIn]
}

func (k *keyring) hideOptions(options sm.Options) sm.Options {
	options.Key, options.MKey = k.standIn(options.Key, true), k.standIn(options.MKey, true)
	return options
}

func (k *keyring) hideBook(book subnet.KeyBook) subnet.KeyBook {
	return mapKeys(book, func(key uint64) uint64 { return k.standIn(key, true) })
}

func (k *keyring) revealBook(book subnet.KeyBook) subnet.KeyBook { return mapKeys(book, k.secret) }

func mapKeys(book subnet.KeyBook, convert func(uint64) uint64) subnet.KeyBook {
	converted := make(subnet.KeyBook, len(book))
	for guid, key := range book {
		converted[guid] = convert(key)
	}
	return converted
}

// hide replaces the keys in a packet that has come in.
func (k *keyring) hide(p *mad.Packet) {
	p.SetMKey(k.standIn(p.MKey(), false))
	switch data := p.Data(); p.Attr() {
	case mad.AttrPortInfo:
		info := (*mad.PortInfo)(data)
		info.SetMKey(k.standIn(info.MKey(), p.Method() == mad.GetResp))
	case mad.AttrNotice:
		details := mad.ParseNotice(data).WithoutKeys().Details
		copy(data[len(data)-len(details):], details[:])
	case mad.AttrSMInfo:
		if p.Method() != mad.Get {
			info := mad.ParseSMInfo(data)
			info.Key = k.standIn(info.Key, false)
			info.Put(data)
			return
		}
		// A bare key in a query proves nothing, or anyone could try one after another.
		credential := subnet.ParseCredential(data)
		if credential.Key = 0; subnet.Sealed(data, k.smKey) {
			credential.Key = k.standIn(k.smKey, false)
		}
		credential.Put(data)
	}
}

// reveal puts the keys into a packet that is about to leave.
func (k *keyring) reveal(p *mad.Packet) {
	p.SetMKey(k.secret(p.MKey()))
	switch data := p.Data(); {
	case p.Attr() == mad.AttrPortInfo && p.Method() == mad.Set:
		info := (*mad.PortInfo)(data)
		info.SetMKey(k.secret(info.MKey()))
	case p.Attr() != mad.AttrSMInfo:
	case p.Method() != mad.Get:
		info := mad.ParseSMInfo(data)
		info.Key = k.secret(info.Key)
		info.Put(data)
	default:
		if credential := subnet.ParseCredential(data); credential.Key != 0 {
			credential.Key = k.secret(credential.Key)
			credential.PutSealed(data)
		}
	}
}
