package mpi

import (
	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/reduce"
)

// form is how a collective is run.
type form uint8

const (
	blocking form = iota
	nonblocking
	persistent
)

// call is a public collective: its name for errors, what it does, and how.
type call struct {
	name string
	kind comm.Kind
	form form
}

// launch runs k, unless converting its arguments has failed.
func (c *Comm) launch(call call, k *comm.Collective, err error) (Request, error) {
	var id comm.Request
	switch k.Kind = call.kind; {
	case err != nil:
	case call.form == blocking:
		err = c.core.Run(k)
	case call.form == nonblocking:
		id, err = c.core.Irun(k)
	default:
		id, err = c.core.RunInit(k)
	}
	return c.started(call.name, 0, id, err)
}

func finished(_ Request, err error) error { return err }

func (c *Comm) isInter() bool { return c.core.RemoteGroup() != nil }

// roles says whether this rank is the root of a collective, and whether it gives or
// takes a block of its own. Where there is no root, it is both.
func (c *Comm) roles(kind comm.Kind, root int) (isRoot, isMember bool) {
	switch {
	case kind != comm.Bcast && kind != comm.Gather && kind != comm.Scatter && kind != comm.Reduce:
		return true, true
	case c.isInter():
		return root == Root, root >= 0
	}
	return root == c.Rank(), true
}

func (c *Comm) barrier(call call) (Request, error) {
	if c.absent() {
		return Request{}, c.fail(call.name, errNilComm)
	}
	return c.launch(call, &comm.Collective{}, nil)
}

func (c *Comm) bcast(call call, buf memory, root int) (Request, error) {
	return c.launch(call, &comm.Collective{Root: root, Recv: buf.buffer()}, c.admit(buf.element))
}

// blocks runs a gather or a scatter, between a rank's own block and a buffer with
// one for every rank.
func (c *Comm) blocks(call call, own, all memory, root int) (Request, error) {
	k := comm.Collective{Root: root}
	err := c.admit(own.element)
	if err == nil {
		if isRoot, isMember := c.roles(call.kind, root); isRoot {
			all.count, k.InPlace, err = c.divide(call.kind, own, all, isMember)
		}
	}
	if k.Send, k.Recv = own.buffer(), all.buffer(); call.kind == comm.Scatter {
		k.Send, k.Recv = k.Recv, k.Send
	}
	return c.launch(call, &k, err)
}

// divide returns the length of each rank's block of all, and whether own is one of them.
func (c *Comm) divide(kind comm.Kind, own, all memory, isMember bool) (block int, inPlace bool, err error) {
	peers, block, inter := c.core.Peers(), own.count, c.isInter()
	if inter {
		block = all.count / peers
	}
	switch {
	case all.count != block*peers && kind == comm.Scatter:
		err = errLength("send", all.count, block, peers)
	case all.count != block*peers:
		err = errLength("recv", all.count, block, peers)
	case !inter && own.is(all, c.Rank()*block):
		inPlace = true
	case isMember && own.overlaps(all):
		err = errOverlap
	}
	return block, inPlace, err
}

func errLength(name string, length, block, ranks int) error {
	return errs.New(errs.Count, "len(%s) is %d, not %d for each of %d ranks", name, length, block, ranks)
}

func (c *Comm) alltoall(call call, send, recv memory) (Request, error) {
	var k comm.Collective
	err := c.admit(send.element)
	if err == nil {
		k.InPlace, err = c.pair(send, recv, !c.isInter())
	}
	if err == nil {
		peers := c.core.Peers()
		if send.count%peers != 0 || recv.count%peers != 0 {
			err = errs.New(errs.Count, "len(send) is %d and len(recv) %d, which do not divide among %d ranks", send.count, recv.count, peers)
		}
		send.count, recv.count = send.count/peers, recv.count/peers
		k.Send, k.Recv = send.buffer(), recv.buffer()
	}
	return c.launch(call, &k, err)
}

// pair checks two buffers that are either the same or apart.
func (c *Comm) pair(send, recv memory, sameLength bool) (inPlace bool, err error) {
	switch {
	case sameLength && send.count != recv.count:
		return false, errs.New(errs.Count, "len(send) is %d, but len(recv) is %d", send.count, recv.count)
	case !send.overlaps(recv):
		return false, nil
	case send == recv && !c.isInter():
		return true, nil
	}
	return false, errOverlap
}

func (c *Comm) reduction(call call, send, recv memory, op *reduce.Op, root int) (Request, error) {
	k := comm.Collective{Root: root, Op: op}
	err := c.admit(send.element)
	if err == nil {
		switch isRoot, isMember := c.roles(call.kind, root); {
		case isRoot && isMember:
			k.InPlace, err = c.pair(send, recv, true)
		case isRoot:
			send.count = recv.count
		default:
			recv.count = send.count
		}
	}
	k.Send, k.Recv = send.buffer(), recv.buffer()
	return c.launch(call, &k, err)
}

// reduceScatter takes counts only if the blocks vary.
func (c *Comm) reduceScatter(call call, send, recv memory, op *reduce.Op, varying bool, counts []int) (Request, error) {
	k := comm.Collective{Op: op}
	err := c.admit(send.element)
	switch {
	case err != nil:
	case varying:
		list := partLists.Get().(*partList)
		defer list.release()
		k.RecvParts, err = list.side(comm.Parts{Counts: comm.NumbersOf(counts)}), c.checkCounts(counts, send, recv)
	case send.count != recv.count*c.Size():
		err = errLength("send", send.count, recv.count, c.Size())
	}
	if err == nil && send.overlaps(recv) {
		if k.InPlace = recv.is(send, 0) && !c.isInter(); !k.InPlace {
			err = errOverlap
		}
	}
	send.count = recv.count
	k.Send, k.Recv = send.buffer(), recv.buffer()
	return c.launch(call, &k, err)
}

func (c *Comm) checkCounts(counts []int, send, recv memory) error {
	if len(counts) != c.Size() {
		return errs.New(errs.Count, "len(counts) is %d, for %d ranks", len(counts), c.Size())
	}
	left := send.count
	for rank, count := range counts {
		if count < 0 || count > left || rank == len(counts)-1 && count < left {
			return errs.New(errs.Count, "counts are negative, or do not add up to len(send), which is %d", send.count)
		}
		left -= count
	}
	if recv.count != counts[c.Rank()] {
		return errs.New(errs.Count, "len(recv) is %d, but counts[%d] is %d", recv.count, c.Rank(), counts[c.Rank()])
	}
	return nil
}
