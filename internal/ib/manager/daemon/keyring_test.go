package daemon

import (
	"reflect"
	"testing"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/manager/sm"
	"github.com/weft/weft/internal/ib/manager/subnet"
)

const testMKey, testSMKey = 0x1111222233334444, 0x5555666677778888

// Whatever comes in, no field for a key keeps one, and nobody who lacks a key is taken to have it.
func FuzzKeyring(f *testing.F) {
	for _, attr := range []mad.Attr{mad.AttrPortInfo, mad.AttrSMInfo, mad.AttrNotice} {
		for _, method := range []mad.Method{mad.Get, mad.Set, mad.GetResp} {
			for _, key := range []uint64{3, 4, testMKey, testSMKey, 1 << 60} {
				f.Add(uint16(attr), uint8(method), key, []byte{0x80, 0, 0, 0, 1})
			}
		}
	}
	options := sm.Options{Key: testSMKey, MKey: testMKey}
	f.Fuzz(func(t *testing.T, attr uint16, method uint8, key uint64, data []byte) {
		k := newKeyring(options)
		own := k.hideOptions(options)
		var p mad.Packet
		p.Init(mad.ClassDirected, mad.Method(method), mad.Attr(attr), 0, 1)
		copy(p.Data()[:], data)
		p.SetMKey(key)
		inside := func() uint64 { return p.MKey() }
		switch p.Attr() {
		case mad.AttrPortInfo:
			(*mad.PortInfo)(p.Data()).SetMKey(key)
			inside = (*mad.PortInfo)(p.Data()).MKey
		case mad.AttrSMInfo:
			subnet.Credential{From: 1, To: 2, Key: key}.Put(p.Data())
			inside = func() uint64 { return mad.ParseSMInfo(p.Data()).Key }
		}
		k.hide(&p)
		for _, got := range []uint64{p.MKey(), inside()} {
			if got > maxSecrets || got == own.MKey && key != testMKey || got == own.Key && key != testSMKey {
				t.Errorf("%#x became %#x", key, got)
			}
		}
		if p.Attr() == mad.AttrSMInfo && p.Method() == mad.Get && inside() != 0 {
			t.Error("a query without a seal proves a key")
		}
	})
}

func FuzzState(f *testing.F) {
	f.Add(`{"version": 1, "partitions": [{"pkey": 16, "definition": "a: ALL;", "replaces": "a=0x10: 0x1;"}, {"pkey": 2, "definition": "", "replaces": "b=2: ALL;"}],
		"drained": [{"node_guid": "0x0002000000000001", "port": 5}]}`)
	s := &store{statePath: f.TempDir() + "/state"}
	f.Fuzz(func(t *testing.T, text string) {
		first, err := parseState(text)
		if err != nil {
			return
		}
		if err := s.writeState(first); err != nil {
			t.Fatal(err)
		}
		if second, err := s.readState(); err != nil || !reflect.DeepEqual(first, second) {
			t.Errorf("%+v was read back as %+v: %v", first, second, err)
		}
	})
}
