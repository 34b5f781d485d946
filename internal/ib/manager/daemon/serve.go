package daemon

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"strings"

	"github.com/weft/weft/internal/ib/manager/api"
)

// listen opens the API's sockets. A single run has none, and --sim uses none of
// this host's default paths.
func (d *daemon) listen() (*api.Server, error) {
	config := d.settings.API
	if d.Once {
		config = api.Config{Socket: api.Off}
	} else if d.Sim != "" && config.Socket == "" && os.Getenv(api.DirVariable) == "" {
		config.Socket = api.Off
	}
	server, err := api.Listen(config, api.GUID(d.localGUID()).String())
	if err == nil && server.NoSocket != nil {
		d.log.print(slog.LevelWarn, "weft sm status and the like will not work, as the API has no socket: "+server.NoSocket.Error())
	}
	return server, err
}

func (d *daemon) localGUID() uint64 {
	if l, simulated := d.link.(*simLink); simulated {
		return l.net.Fabric().Ports[l.port].GUID
	}
	return d.link.(*realLink).GUID
}

// serve starts all that watches a manager that has begun. The function that it
// returns waits for that to end, which it does once the loop has stopped.
func (d *daemon) serve(server *api.Server) (wait func()) {
	if d.Once {
		return func() {}
	}
	b := &backend{d, d.startCounters(), d.localGUID()}
	addresses := server.Serve(b, func(what, to string) {
		d.log.print(slog.LevelInfo, fmt.Sprintf("%s has the token, and asks to %s", to, what), slog.String("event", "api"))
	})
	if len(addresses) > 0 {
		d.log.print(slog.LevelInfo, "the API is at "+strings.Join(addresses, " and "), slog.String("event", "api"))
	}
	notified := make(chan struct{})
	go func() {
		defer close(notified)
		d.notifySystemd()
	}()
	return func() { _, _ = <-b.counters.done, <-notified }
}

// backend is the daemon as the API sees it.
type backend struct {
	*daemon
	counters *counters
	guid     uint64
}

func (b *backend) ReadCounters(ctx context.Context) error { return b.counters.read(ctx) }

func (b *backend) State() api.State {
	s, admin := b.Status(), b.admin.count()
	state := api.State{
		Version: b.Version, Started: b.started, Role: s.Own.State, GUID: b.guid, Leader: s.Leader.GUID, Trouble: s.Trouble,
		Snapshot: s.Snapshot, Partitions: s.Policy.Partitions, Drains: s.Policy.Drained, Names: b.legend.Load().Names,
	}
	if s.Snapshot != nil {
		state.Counters = b.counters.report.Load()
	}
	total := func(name, help string, value int) api.Count {
		return api.Count{Name: name, Help: help, Value: uint64(value)}
	}
	held := func(name, help string, value int) api.Count {
		return api.Count{Name: name, Help: help, Value: uint64(value), Gauge: true}
	}
	state.Counts = []api.Count{
		total("sweeps", "Sweeps begun.", s.Counters.Sweeps),
		total("packets_sent", "Subnet management packets sent.", s.Counters.Sent),
		total("sets", "Of those, writes.", s.Counters.Sets),
		total("retries", "Requests repeated for want of a response.", s.Counters.Retries),
		total("table_blocks", "Blocks of unicast forwarding tables written.", s.Counters.Blocks),
		total("multicast_blocks", "Blocks of multicast forwarding tables written.", s.Counters.MulticastBlocks),
		total("traps", "Traps received.", s.Counters.Traps),
		total("traps_over_limit", "Traps dropped, as their port sent too many.", s.Counters.Flooded),
		total("packets_ignored", "Packets that were malformed, or that nobody waited for.", s.Counters.Stray+s.Counters.Malformed),
		total("sa_requests", "Administration requests answered.", admin.Requests),
		total("sa_refused", "Of those, answered with an error.", admin.Refused),
		total("sa_dropped", "Administration requests dropped, as malformed or over a limit.", admin.Dropped),
		total("sa_bad_keys", "Administration requests with a wrong SA_Key.", admin.BadKeys),
		total("sa_reports", "Event reports sent.", admin.Reports),
		held("multicast_groups", "Multicast groups.", admin.Groups),
		held("multicast_members", "Memberships of multicast groups.", admin.Members),
		held("services", "Registered services.", admin.Services),
		held("subscriptions", "Subscriptions to events.", admin.Subscriptions),
		held("alias_guids", "Alias GUIDs.", admin.Aliases),
	}
	return state
}
