package sa

import "time"

// The limits for one port.
const (
	maxWaiting       = 1024 // requests; more are dropped
	maxMemberships   = 16384
	maxServices      = 1024
	maxSubscriptions = 64

	// A port earns a second of credit each second, and can save up creditBurst.
	// Small queries are free.
	creditBurst = 4 * time.Second
	recordPrice = time.Microsecond // for each record that a large query looks at
	changePrice = 500 * time.Microsecond

	portWarningPause, portWarningBurst = 10 * time.Second, 30 * time.Second
)

// The limits for one request.
const (
	smallQuery   = 256 // records looked at
	largeQuery   = 4 << 20
	pathWork     = 4        // a path counts as so many records
	maxReply     = 64 << 20 // bytes
	maxRequest   = 16 << 10
	maxQueueTime = 10 * time.Second // its sender has given up by then
)

// The limits for all ports together.
const (
	// Past crowded waiting requests, a port may have only fewWaiting.
	crowded, fewWaiting = 1 << 16, 4

	// A request from a LID that the snapshot lacks waits for the next snapshot.
	maxHeld, maxHeldPerLID, holdTime = 1 << 15, 4, 2 * time.Second

	stepRequests, stepReports = 64, 64

	flushPause, flushPausePerMember = 20 * time.Millisecond, 5 * time.Microsecond
	warningPause, warningBurst      = 100 * time.Millisecond, 10 * time.Second

	// A port's services and subscriptions outlast its absence for this long.
	absenceGrace = 10 * time.Minute
)

// bucket limits a rate. It is the time at which all that was spent is earned back.
type bucket time.Duration

// readyAt returns the time from which more may be spent.
func (b bucket) readyAt(burst time.Duration) time.Duration { return time.Duration(b) - burst }

func (b bucket) allows(now, burst time.Duration) bool { return now >= b.readyAt(burst) }

func (b *bucket) spend(now, price time.Duration) { *b = bucket(max(time.Duration(*b), now) + price) }
