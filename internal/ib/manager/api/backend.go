// Package api serves a running subnet manager over HTTP, as JSON and as
// Prometheus metrics, and holds the client for that.
package api

import (
	"context"
	"errors"
	"time"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/manager/perf"
	"github.com/weft/weft/internal/ib/manager/subnet"
	"github.com/weft/weft/internal/ib/names"
	"github.com/weft/weft/internal/ib/plan/partition"
	"github.com/weft/weft/internal/ib/topo"
)

// Backend is a running manager. Any goroutine may call it. A change returns once
// the fabric has it, or with the reason why it was refused.
type Backend interface {
	State() State
	Sweep(context.Context) error
	Reroute(context.Context) error
	Reload(context.Context) error
	ReadCounters(context.Context) error
	// Drain takes routes off a link, or a switch for port 0, or allows them again.
	Drain(ctx context.Context, end topo.End, drained bool) error
	// SetPartition takes a definition as in partitions.conf.
	SetPartition(ctx context.Context, definition string) error
	DeletePartition(ctx context.Context, nameOrKey string) error
}

// ErrNotMaster is in the error of what only a master that is up can do.
var ErrNotMaster = errors.New("this subnet manager is not the master, or has no subnet up")

// State is a manager at one moment. It holds no secret but the partitions' keys.
type State struct {
	Version      string
	Started      time.Time
	Role         mad.SMState
	GUID, Leader uint64 // of ports; the leader is whom a standby polls
	Trouble      string // why there is no subnet
	Counts       []Count

	Snapshot   *subnet.Snapshot // nil unless master
	Partitions *partition.Policy
	Drains     []topo.End
	Names      names.Map
	Counters   *perf.Report // nil before the first pass; its times count from Started
}

// Count is a number of things that the manager has done, or holds.
type Count struct {
	Name, Help string
	Value      uint64
	Gauge      bool // it can fall
}
