package daemon

import (
	"context"
	"fmt"
	"log/slog"
	"slices"

	"github.com/weft/weft/internal/ib/manager/settings"
	"github.com/weft/weft/internal/ib/manager/sm"
	"github.com/weft/weft/internal/ib/manager/subnet"
	"github.com/weft/weft/internal/ib/plan/partition"
	"github.com/weft/weft/internal/ib/topo"
)

// configuration is a policy with what it was made from. Nothing changes it.
type configuration struct {
	sources *settings.Sources
	policy  *sm.Policy
}

// configure reads the files that s names, and applies the amendments that they
// have not overtaken. It returns what the operator should be told.
func (d *daemon) configure(s *settings.Settings, amendments settings.Amendments) (c configuration, warnings []string, err error) {
	if c.sources, err = s.Sources(); err != nil {
		return c, nil, err
	}
	inFile, err := c.sources.FilePartitions()
	if err != nil {
		return c, nil, err
	}
	var overtaken []partition.Change
	amendments.Changes, overtaken = inFile.Current(amendments.Changes)
	c.sources.Amendments = amendments
	if c.policy, err = c.sources.Policy(); err != nil {
		return c, nil, err
	}
	warnings = slices.Clone(s.Ignored)
	for _, change := range overtaken {
		warnings = append(warnings, fmt.Sprintf("the partitions file has changed for P_Key %#04x, which undoes the change made at run time", change.Key))
	}
	if q := c.policy.QoS; q != nil && q.Policy != nil {
		warnings = append(warnings, q.Policy.Warnings...)
	}
	return c, warnings, nil
}

// report logs what is worth knowing of a configuration that has been loaded, and
// forgets the amendments that it has overtaken.
func (d *daemon) report(c configuration, stored settings.Amendments, warnings []string) {
	for _, line := range warnings {
		d.log.print(slog.LevelWarn, line)
	}
	a := c.sources.Amendments
	if len(a.Changes)+len(a.Drained) > 0 {
		d.log.print(slog.LevelInfo, fmt.Sprintf("set at run time, and still in force: %d partitions and %d drains", len(a.Changes), len(a.Drained)))
	}
	if len(a.Changes) != len(stored.Changes) {
		if err := d.store.writeState(a); err != nil {
			d.log.print(slog.LevelError, err.Error())
		}
	}
}

// change makes a new configuration from the last, on the caller's goroutine so
// that the disk never holds up the loop, and waits until it has had its effect.
func (d *daemon) change(ctx context.Context, light bool, edit func(configuration) (configuration, error)) error {
	d.changing.Lock()
	next, err := edit(d.latest)
	var done <-chan error
	if err == nil {
		d.latest = next
		done = d.post(order{event: sm.Event{Policy: next.policy, Light: light}, sources: next.sources})
	}
	d.changing.Unlock()
	if err != nil {
		return err
	}
	if err = d.await(ctx, done); err != nil {
		return fmt.Errorf("the change stands, but the fabric does not have it yet: %w", err)
	}
	return nil
}

// Reload applies the configuration files again, unless anything is wrong with them.
func (d *daemon) Reload(ctx context.Context) error {
	return d.change(ctx, false, func(old configuration) (next configuration, err error) {
		var warnings []string
		s, err := d.Load()
		if err == nil {
			next, warnings, err = d.configure(s, old.sources.Amendments)
		}
		var legend *settings.Legend
		if err == nil {
			legend, err = s.Legend()
		}
		if err == nil {
			err = next.sources.CheckAfter(old.sources)
		}
		if err != nil {
			err = fmt.Errorf("keeping the present configuration: %w", err)
			d.log.print(slog.LevelError, err.Error(), slog.String("event", "reload"))
			return next, err
		}
		d.legend.Store(legend)
		d.log.print(slog.LevelInfo, "loaded the configuration; reading the whole fabric again", slog.String("event", "reload"))
		if names := s.NeedRestart(d.settings); len(names) > 0 {
			warnings = append(warnings, fmt.Sprintf("changes to %v take effect at the next start", names))
		}
		d.report(next, old.sources.Amendments, warnings)
		return next, nil
	})
}

// amend stores a change and applies it. If it cannot be stored, nothing changes.
func (d *daemon) amend(ctx context.Context, what string, edit func(*settings.Sources) error) error {
	return d.change(ctx, true, func(old configuration) (next configuration, err error) {
		next.sources = new(*old.sources)
		if err = edit(next.sources); err != nil {
			return next, err
		}
		if next.policy, err = next.sources.Amend(old.policy); err != nil {
			return next, err
		}
		if err = d.store.writeState(next.sources.Amendments); err != nil {
			return next, fmt.Errorf("nothing was changed, as the change could not be stored: %w", err)
		}
		d.log.print(slog.LevelInfo, "an operator "+what, slog.String("event", "change"))
		return next, nil
	})
}

// SetPartition adds or replaces one partition, given in the grammar of partitions.conf.
func (d *daemon) SetPartition(ctx context.Context, definition string) error {
	return d.amend(ctx, fmt.Sprintf("defines the partition %.100q", definition), func(s *settings.Sources) error {
		inFile, err := s.FilePartitions()
		if err == nil {
			s.Changes, err = inFile.Define(s.Changes, definition)
		}
		return err
	})
}

// DeletePartition removes the partition with a name or P_Key.
func (d *daemon) DeletePartition(ctx context.Context, nameOrKey string) error {
	return d.amend(ctx, fmt.Sprintf("removes the partition %.100q", nameOrKey), func(s *settings.Sources) error {
		inFile, err := s.FilePartitions()
		if err == nil {
			s.Changes, err = inFile.Remove(s.Changes, nameOrKey)
		}
		return err
	})
}

// Drain moves all routes off the link at a switch's port, or with port 0 off the
// switch, or else lets them back. The link stays up. Either end names it.
func (d *daemon) Drain(ctx context.Context, end topo.End, drain bool) error {
	snapshot, name, ends := d.Snapshot(), fmt.Sprintf("%#016x[%d]", end.Node, end.Port), []topo.End{end}
	if snapshot != nil && snapshot.Find(end) != topo.NoPort {
		f, p := snapshot.Fabric, snapshot.Find(end)
		if name = f.PortName(p); f.Ports[p].Peer != topo.NoPort {
			far := f.Ports[f.Ports[p].Peer]
			ends = append(ends, topo.End{Node: f.Nodes[far.Node].GUID, Port: far.Num})
		}
	}
	what := map[bool]string{true: "drains ", false: "ends the drain of "}[drain] + name
	return d.amend(ctx, what, func(s *settings.Sources) error {
		others := slices.DeleteFunc(slices.Clone(s.Drained), func(e topo.End) bool { return slices.Contains(ends, e) })
		if !drain && len(others) == len(s.Drained) {
			return fmt.Errorf("%s is not drained", name)
		}
		if s.Drained = others; !drain {
			return nil
		}
		if s.Drained = append(others, end); snapshot == nil {
			return nil
		}
		return checkDrain(snapshot, others, end)
	})
}

func checkDrain(s *subnet.Snapshot, others []topo.End, end topo.End) error {
	f, p := s.Fabric, s.Find(end)
	if p == topo.NoPort {
		return fmt.Errorf("the subnet has no port %d on a node with GUID %#016x", end.Port, end.Node)
	}
	switch node, far := f.Ports[p].Node, f.PeerNode(p); {
	case !f.IsSwitch(node) || far != topo.NoNode && !f.IsSwitch(far):
		return fmt.Errorf("%s is on a host's link, which no route can go round; only links between switches can be drained", f.PortName(p))
	case end.Port == 0 && subnet.HasHosts(f, node):
		return fmt.Errorf("%s has hosts, which no route can reach without it; drain its links one by one", f.NodeName(node))
	}
	_, before := subnet.Drain(f, others)
	_, after := subnet.Drain(f, append(slices.Clone(others), end))
	if len(after) > len(before) || subnet.StillCarries(f, p, after) {
		return fmt.Errorf("%s cannot be drained: no other link can take its routes", f.PortName(p))
	}
	return nil
}
