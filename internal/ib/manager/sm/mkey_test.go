package sm_test

import (
	"testing"
	"time"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/manager/sm"
)

func (r *rig) checkMKeys() {
	r.t.Helper()
	for p := range r.Fabric().EndPorts() {
		if info := r.info(p); info.MKey() != r.options.MKey || r.options.MKey != 0 && info.Get(mad.PortMKeyProtect) != uint32(r.options.MKeyLevel) {
			r.fatalf("%s has M_Key %d at level %d", r.Fabric().PortName(p), info.MKey(), info.Get(mad.PortMKeyProtect))
		}
	}
	for _, info := range r.snapshot.Ports {
		if info.MKey() != 0 {
			r.fatalf("the snapshot holds an M_Key")
		}
	}
}

func protected(t *testing.T, level uint8) *rig {
	t.Helper()
	r := newRig(t, tree, 1)
	r.options.MKey, r.options.MKeyLevel = 70, level
	r.start(r.origin, nil)
	r.settle()
	r.checkMKeys()
	return r
}

func TestMKeysAreSetChangedAndRemovedWithoutATimeout(t *testing.T) {
	for level := range uint8(4) {
		r := protected(t, level)
		r.Reboot(r.node("S9"))
		r.Reboot(r.node("H7"))
		r.settle()
		r.checkMKeys()
		for _, key := range []uint64{80, 0, 90} {
			book := r.keyBook
			r.options.MKey = key
			r.restart()
			r.step(r.manager, sm.Event{MKeys: book})
			r.settle()
			// Only the local port, which is asked before its GUID is known, may cost one.
			if r.checkMKeys(); r.Counters().Retries > 1 || (len(r.keyBook) == 0) != (key == 0) {
				r.fatalf("level %d, key %d: %d retries, %d keys stored", level, key, r.Counters().Retries, len(r.keyBook))
			}
		}
	}
}

func TestAKeyThatPortsShowIsUsedWithoutTheBook(t *testing.T) {
	r := protected(t, 0)
	r.options.MKey = 80
	r.restart()
	r.settle()
	r.checkMKeys()
	r.warned("not m_key; replacing it")
}

func TestAPortWithAnotherKeyIsNamedAndLeftOut(t *testing.T) {
	r := newRig(t, tree, 1)
	r.options.MKey = 70
	locked := r.info(r.at("H5", 1))
	locked.SetMKey(71)
	locked.Set(mad.PortMKeyProtect, 1)
	r.start(r.origin, nil)
	r.settle(r.at("H5", 1))
	r.warned(`"H5"[1]`, "protected by an M_Key")
}

func TestSMInfoIsGuardedByTheMKey(t *testing.T) {
	if answer := protected(t, 1).ask(mad.Get, 0, mad.SMInfo{}, 0); answer == nil || mad.ParseSMInfo(answer.Data()).Key != 0 {
		t.Errorf("at level 1: %v", answer)
	}
	if answer := protected(t, 2).ask(mad.Get, 0, mad.SMInfo{}, 0); answer != nil {
		t.Errorf("at level 2: %v", answer)
	}
}

func TestALeaseNeverRunsOutUnderALiveManager(t *testing.T) {
	r := newRig(t, tree, 1)
	r.options.MKey, r.options.MKeyLevel, r.options.MKeyLease = 70, 2, 20*time.Second
	r.start(r.origin, nil)
	r.settle()
	r.onReceive = func(d *mad.Datagram) {
		if d.Method() == mad.Trap {
			*d = mad.Datagram{}
		}
	}
	intrude := func() {
		d := mad.Datagram{LID: r.info(r.at("H5", 1)).LID()}
		d.Init(mad.ClassLIDRouted, mad.Get, mad.AttrPortInfo, 1, 1)
		r.Send(r.at("H9", 1), &d)
		r.run(time.Minute)
	}
	intrude()
	intrude()
	r.checkMKeys()
	r.kill(r.manager)
	intrude()
	if intrude(); r.info(r.at("H5", 1)).Get(mad.PortMKeyProtect) != 0 {
		t.Error("the lease does not run out even without a manager")
	}
}
