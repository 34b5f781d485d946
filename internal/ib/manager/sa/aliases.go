package sa

import (
	"maps"
	"slices"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/manager/subnet"
	"github.com/weft/weft/internal/ib/topo"
)

// aliases are the further GUIDs that ports have, such as for virtual machines.
type aliases struct {
	byAlias   map[uint64]*account
	unwritten map[uint64]*account // whose tables the manager has yet to hear
}

func newAliases() aliases { return aliases{map[uint64]*account{}, map[uint64]*account{}} }

// portOf returns the end port that has a GID, as its own or as an alias, or NoPort.
func (s *Server) portOf(gid mad.GID) topo.PortID {
	if !s.isLocal(gid) {
		return topo.NoPort
	}
	p := s.find(gid.GUID())
	if p == topo.NoPort && s.byAlias[gid.GUID()] != nil {
		return s.byAlias[gid.GUID()].port
	}
	return p
}

// aliasesOf returns a port's aliases by index, with zeros between them.
func (s *Server) aliasesOf(guid uint64) []uint64 {
	if a := s.accounts[guid]; a != nil {
		return a.guids
	}
	return nil
}

// setAlias changes an entry of a port's table. A new alias must be nobody's.
func (s *Server) setAlias(a *account, index int, alias uint64) {
	for len(a.guids) <= index {
		a.guids = append(a.guids, 0)
	}
	old := a.guids[index]
	if old == alias {
		return
	}
	seen := audience{sharing: a.keys}
	if old != 0 {
		s.endMemberships(a.membershipsOf(old))
		delete(s.byAlias, old)
		s.raise(mad.TrapGIDOut, mad.NewGID(s.prefix, old), seen)
	}
	if a.guids[index] = alias; alias != 0 {
		s.byAlias[alias] = a
		s.raise(mad.TrapGIDIn, mad.NewGID(s.prefix, alias), seen)
	}
	s.unwritten[a.guid], s.count.Aliases = a, len(s.byAlias)
	s.changed()
}

func (a *account) membershipsOf(guid uint64) (list []membership) {
	for m := range a.memberships {
		if m.guid == guid {
			list = append(list, m)
		}
	}
	return list
}

// evictAliases takes away the aliases that have turned out to be real ports' GUIDs.
func (s *Server) evictAliases(a *account) {
	for i, alias := range a.guids {
		if s.find(alias) != topo.NoPort {
			s.warnf(a, "loses its alias %#016x, which is the GUID of a port that has come up", alias)
			s.setAlias(a, i, 0)
		}
	}
}

func (s *Server) flushAliases() {
	for _, guid := range slices.Sorted(maps.Keys(s.unwritten)) {
		table := slices.Clone(s.unwritten[guid].guids)
		table[0] = guid
		s.out.Aliases = append(s.out.Aliases, subnet.Aliases{Port: guid, GUIDs: table})
	}
	clear(s.unwritten)
}

func (s *Server) guidCap(p topo.PortID) int { return int(s.Ports[p].Get(mad.PortGUIDCap)) }

func (s *Server) guidRecord(p topo.PortID, block int) mad.Record {
	r, guid := s.recordOf(p), s.Fabric.Ports[p].GUID
	r.Set(mad.GUIDNumber, uint64(block))
	var guids mad.GUIDBlock
	if table := s.aliasesOf(guid); len(table) > block*len(guids) {
		copy(guids[:], table[block*len(guids):])
	}
	if block == 0 {
		guids[0] = guid
	}
	guids.Put(r.From(mad.GUIDTable))
	return r
}

func (s *Server) getGUIDs(q *query) mad.Status {
	q.matchAllBut(mad.RecordLID.Mask)
	for _, p := range s.named(q, mad.RecordLID) {
		if !q.spend() {
			break
		}
		entries := s.guidCap(p)
		if q.copying {
			entries = len(s.aliasesOf(s.Fabric.Ports[p].GUID))
		}
		for block, end := q.span(mad.GUIDNumber, (entries+mad.GUIDBlockSize-1)/mad.GUIDBlockSize); block < end && s.sees(q, p); block++ {
			r := s.guidRecord(p, block)
			q.offer(&r)
		}
	}
	return mad.StatusOK
}

// changeOfGUIDs returns the port and the indexes that a request is to change. A
// port may change only its own, unless it is an operator with the SA_Key.
func (s *Server) changeOfGUIDs(q *query) (a *account, indexes []int, status mad.Status) {
	if !q.mask.HasAll(mad.MaskOf(mad.RecordLID, mad.GUIDNumber)) {
		return nil, nil, mad.StatusFewComponents
	}
	a, first := s.accountAt(uint16(q.want.Get(mad.RecordLID))), int(q.want.Get(mad.GUIDNumber))*mad.GUIDBlockSize
	switch {
	case !s.mayName(q, a) || first >= s.guidCap(a.port):
		return nil, nil, mad.StatusNoRecords
	case first == 0 && q.mask.Has(mad.GUIDAt(0)):
		return nil, nil, mad.StatusInvalid
	case a != q.asker && (!q.trusted || !q.operator):
		s.warnf(q.asker, "may not change the alias GUIDs of %s", s.name(a))
		return nil, nil, mad.StatusDenied
	}
	for i := range min(mad.GUIDBlockSize, s.guidCap(a.port)-first) {
		if q.mask.Has(mad.GUIDAt(i)) {
			indexes = append(indexes, first+i)
		}
	}
	return a, indexes, mad.StatusOK
}

func (a *account) aliasAt(index int) uint64 {
	if index < len(a.guids) {
		return a.guids[index]
	}
	return 0
}

func (s *Server) inUse(guid uint64) bool {
	return s.byAlias[guid] != nil || s.find(guid) != topo.NoPort
}

// setGUIDs answers with the block as it then is, which shows what was refused.
func (s *Server) setGUIDs(q *query) mad.Status {
	a, indexes, status := s.changeOfGUIDs(q)
	if status != mad.StatusOK {
		return status
	}
	for _, index := range indexes {
		switch alias := q.want.Get(mad.GUIDAt(index % mad.GUIDBlockSize)); {
		case alias == 0 && a.aliasAt(index) == 0:
			s.setAlias(a, index, s.assign(a, index))
		case alias == 0 || alias == a.aliasAt(index):
		case s.inUse(alias):
			s.warnf(a, "is refused the alias %#016x, which is in use", alias)
		default:
			s.setAlias(a, index, alias)
		}
	}
	r := s.guidRecord(a.port, int(q.want.Get(mad.GUIDNumber)))
	q.add(&r)
	return mad.StatusOK
}

// assign makes up an alias from the port's GUID and the index, so that a virtual
// machine keeps its address across restarts of its host and of the manager.
func (s *Server) assign(a *account, index int) uint64 {
	const openFabrics = 0x001405
	for seed := (a.guid^a.guid>>29)*0xBF58476D1CE4E5B9 + uint64(index); ; seed += 1 << 8 {
		if alias := openFabrics<<40 | uint64(s.opt.AssignedGUIDTag)<<32 | seed*0x9E3779B97F4A7C15>>32; !s.inUse(alias) {
			return alias
		}
	}
}

func (s *Server) deleteGUIDs(q *query) mad.Status {
	a, indexes, status := s.changeOfGUIDs(q)
	if status != mad.StatusOK {
		return status
	}
	if slices.ContainsFunc(indexes, func(i int) bool { return a.aliasAt(i) != 0 && a.membershipsOf(a.aliasAt(i)) != nil }) {
		return mad.StatusDenied
	}
	for _, index := range indexes {
		s.setAlias(a, index, 0)
	}
	r := s.guidRecord(a.port, int(q.want.Get(mad.GUIDNumber)))
	q.add(&r)
	return mad.StatusOK
}
