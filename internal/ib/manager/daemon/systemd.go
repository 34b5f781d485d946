package daemon

import (
	"cmp"
	"fmt"
	"time"

	systemd "github.com/coreos/go-systemd/v22/daemon"

	"github.com/weft/weft/internal/ib/mad"
)

// notifySystemd reports to the service manager, if there is one, until the loop stops.
func (d *daemon) notifySystemd() {
	// A service manager that does not hear from us knows best what to do.
	notify := func(state string) bool { sent, _ := systemd.SdNotify(false, state); return sent }
	if !notify("STATUS=starting") {
		return
	}
	defer notify(systemd.SdNotifyStopping)
	const usualPatience = 30 * time.Second
	watchdog, _ := systemd.SdWatchdogEnabled(false)
	patience := cmp.Or(watchdog, usualPatience)
	ticks := time.NewTicker(max(min(patience/8, 100*time.Millisecond), time.Millisecond))
	defer ticks.Stop()
	var said string
	var fed time.Time
	for ready := false; ; {
		s := d.Status()
		text, settled := s.describe()
		if text != said {
			said = text
			notify("STATUS=" + text)
		}
		if settled && !ready {
			ready = notify(systemd.SdNotifyReady)
		}
		// Only a manager and an administrator that both go round count as alive.
		if alive := max(time.Since(s.Turn), d.admin.stalled()) < patience/2; alive && time.Since(fed) >= patience/4 {
			if fed = time.Now(); !ready {
				notify(fmt.Sprintf("EXTEND_TIMEOUT_USEC=%d", patience.Microseconds())) // a lossy fabric can take minutes
			}
			if watchdog > 0 {
				notify(systemd.SdNotifyWatchdog)
			}
		}
		select {
		case <-d.stopped:
			return
		case <-ticks.C:
		}
	}
}

// describe sums the status up in a line, and reports whether the manager has
// done all that it can: a restart would not bring up a link that is down.
func (s *status) describe() (text string, settled bool) {
	switch {
	case s.Snapshot != nil && s.Trouble == "":
		f := s.Snapshot.Fabric
		return fmt.Sprintf("master of %d switches and %d hosts; %d left out", f.Switches, len(f.Nodes)-f.Switches, len(s.Snapshot.Problems)), true
	case s.Own.State == mad.SMStandby:
		return "standing by for " + s.LeaderName, true
	case s.Own.State == mad.SMNotActive:
		return "inactive", true
	case s.Trouble != "":
		return s.Trouble, true
	}
	return "discovering the fabric", false
}
