package sm

import (
	"time"

	"github.com/weft/weft/internal/ib/manager/subnet"
	"github.com/weft/weft/internal/ib/plan/partition"
	"github.com/weft/weft/internal/ib/plan/qos"
	"github.com/weft/weft/internal/ib/plan/route"
	"github.com/weft/weft/internal/ib/topo"
)

// PublicKey is OpenSM's default SM_Key, which is no secret.
const PublicKey = 1

// Options are the settings that hold for a manager's whole life.
//
// The manager only compares keys and copies them, so a caller that keeps them
// secret gives it stand-ins, here and in packets.
type Options struct {
	Priority      uint8
	Key           uint64 // SM_Key; zero trusts every manager
	LMC           uint8
	ReassignLIDs  bool
	SweepInterval time.Duration // zero for no periodic sweeps
	HeavySweeps   bool          // periodic sweeps read everything again
	SweepOnTrap   bool
	TrapLimit     int // traps a second from one port; zero for no limit
	Timeout       time.Duration
	Retries       int
	Window        int // most requests in flight; zero for MaxWindow
	Stripe        int // how many switches, at least, take turns with their tables; zero for all
	PacketLife    uint8
	Ports         subnet.PortSettings
	Enforcement   uint8 // mad.EnforceIn | mad.EnforceOut
	AllowBothKeys bool
	Reregister    bool // ask running hosts to join their groups again under a new master

	// A standby outwaits a master that stays silent for PollRetries times
	// PollInterval. It looks every Watch, if that is not zero, whether the master's
	// port has stopped announcing it.
	PollInterval time.Duration
	PollRetries  int
	Watch        time.Duration
	Inactive     bool // wait until a master says to stand by
	Brief        bool // it will soon exit, so it neither asks for the fabric nor gives it away

	MKey       uint64
	MKeyLevel  uint8
	MKeyLease  time.Duration
	MKeyLookup bool // use the keys that ports show or are remembered to have

	Resume bool // the manager that this one replaces was master

	// FirstRelease makes the manager act as the one whose records have format 1:
	// it never hands over, and knows no keys.
	FirstRelease bool
}

// Policy is the part of the configuration that can change in a running manager.
type Policy struct {
	Partitions *partition.Policy
	Quirks     subnet.Quirks
	Routing    route.Options
	QoS        *qos.Settings // nil is off
	Routers    []subnet.PrefixRoute
	Drained    []topo.End // links to keep routes off; port 0 stands for all of a switch's
	Peers      []uint64   // port GUIDs of the other managers; nil if any with the key will do
}
