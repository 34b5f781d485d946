package perf

import (
	"math"
	"strings"

	"github.com/weft/weft/internal/ib/conf"
	"github.com/weft/weft/internal/ib/mad"
)

// Thresholds holds the most that each counter may rise in an hour, or Unlimited.
type Thresholds mad.Counters

// Unlimited is the threshold of a counter that raises no alarm.
const Unlimited = math.MaxUint64

// DefaultThresholds are those that infiniband-diags suggests, taken by the hour.
// Symbol errors get the 120 that a bit error rate of 1e-12 allows a QDR link.
var DefaultThresholds = Thresholds{
	mad.SymbolErrors: 120, mad.LinkRecoveries: 10, mad.LinkDowned: 10, mad.RcvErrors: 10,
	mad.LinkIntegrityErrors: 10, mad.BufferOverruns: 10,
	mad.RcvRemotePhysicalErrors: 100, mad.RcvSwitchRelayErrors: 100, mad.XmitDiscards: 100,
	mad.XmitConstraintErrors: 100, mad.RcvConstraintErrors: 100, mad.VL15Dropped: 100,
	mad.XmitWait: Unlimited, mad.XmitData: Unlimited, mad.RcvData: Unlimited, mad.XmitPackets: Unlimited, mad.RcvPackets: Unlimited,
}

// cableCounters count faults of the port's own link. The others count what
// happened further away, or congestion, or misuse.
const cableCounters mad.CounterSet = 1<<mad.SymbolErrors | 1<<mad.LinkRecoveries | 1<<mad.LinkDowned |
	1<<mad.RcvErrors | 1<<mad.LinkIntegrityErrors | 1<<mad.BufferOverruns

// ParseThresholds reads the file of ibqueryerrors: lines such as
// SymbolErrorCounter=10. Counters that it does not name keep their defaults.
func ParseThresholds(file, text string) (Thresholds, error) {
	t := DefaultThresholds
	for line := range conf.Lines(file, text) {
		name, value, found := strings.Cut(line.Text, "=")
		if !found {
			return t, line.Errorf("%.40q is not of the form SymbolErrorCounter=10", line.Text)
		}
		counter, err := mad.ParseCounter(strings.TrimSpace(name))
		if err != nil {
			return t, line.Errorf("%w", err)
		}
		if value = strings.Trim(value, " \t\"'"); strings.EqualFold(value, "off") {
			t[counter] = Unlimited
		} else if t[counter], err = conf.Number(value, 0, math.MaxUint32); err != nil {
			return t, line.Errorf("%w, or off", err)
		}
	}
	return t, nil
}
