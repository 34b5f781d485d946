package comm

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/group"
	"github.com/weft/weft/internal/msg/transport/mesh"
)

// A liaison sends a message to the other group's leader, and returns the one that it sends.
type liaison func(mine []byte) ([]byte, error)

// introduction is what the leaders of two groups tell each other first. The ranks of its
// members follow it, which mean something only if they are all of one job.
type introduction struct {
	Protocol uint32
	Job      uint64
	Context  uint64
	Random   uint64 // the context if there are several jobs
	Machine  [12]byte
	Mixed    bool // the group has members of another job than its leader's
	Spread   bool // or on another machine
}

// unite makes an intercommunicator of c's group and another, whose ranks call it too.
// Only the leader uses the liaison.
func (c *Comm) unite(leader int, swap liaison) (*Comm, error) {
	message, err := c.announce(leader, func() ([]byte, error) { return c.introduce(swap) })
	if err != nil {
		return nil, err
	}
	var both introduction
	n, _ := binary.Decode(message, binary.LittleEndian, &both) // the leader wrote it
	processes := make([]int32, (len(message)-n)/4)
	if _, _ = binary.Decode(message[n:], binary.LittleEndian, processes); both.Mixed {
		if processes, err = c.swapContacts(leader, swap, both.Spread); err != nil {
			return nil, err
		}
	}
	if i := slices.IndexFunc(processes, c.local.Contains); i >= 0 {
		return nil, errs.New(errs.Comm, "the two groups overlap: both have rank %d of a job", c.process.nameOf(processes[i]).Rank)
	}
	// Unless two of them are connected, neither job would learn of the other's death.
	if c.rank == 0 && c.process.foreign(processes[0]) {
		c.engine.Lock()
		_, err = c.engine.Wire(processes[0])
		if c.engine.Unlock(); err != nil {
			return nil, err
		}
	}
	return c.process.newComm(c.subset(c.local, group.Of(processes)), both.Context), nil
}

// introduce returns an introduction that describes both groups, and the other's ranks.
func (c *Comm) introduce(swap liaison) ([]byte, error) {
	p := c.process
	mine := introduction{Protocol: mesh.Protocol, Job: p.site.Job, Random: randomContext(), Mixed: anyOf(c.local, p.foreign)}
	copy(mine.Machine[:], mesh.Machine())
	mine.Spread = anyOf(c.local, func(process int32) bool {
		return p.foreign(process) && p.site.network.Load().Elsewhere(process) || !p.foreign(process) && !p.site.onHost(process)
	})
	c.engine.Lock()
	mine.Context = p.newContext()
	c.engine.Unlock()
	message, err := swap(appendNumbers(appendNumbers(nil, &mine), c.local.Members()))
	if err != nil {
		return nil, err
	}
	var theirs introduction
	n, err := binary.Decode(message, binary.LittleEndian, &theirs)
	if err != nil || theirs.Protocol != mine.Protocol {
		return nil, errs.New(errs.Other, "the other group runs a release of Weft whose protocol is %d and not %d", theirs.Protocol, mine.Protocol)
	}
	both := introduction{
		Context: min(mine.Context, theirs.Context),
		Mixed:   mine.Mixed || theirs.Mixed || mine.Job != theirs.Job,
		Spread:  mine.Spread || theirs.Spread || mine.Machine != theirs.Machine,
	}
	if both.Mixed {
		both.Context = min(mine.Random, theirs.Random)
	}
	return append(appendNumbers(nil, &both), message[n:]...), nil
}

func appendNumbers(message []byte, numbers any) []byte {
	message, _ = binary.Append(message, binary.LittleEndian, numbers) // their size is fixed
	return message
}

// maxContact is the room for one member's contact, or for why it has none.
const maxContact = 1 << 10

// swapContacts makes the members of two groups known to each other, and returns the
// numbers that this rank has for the other's.
func (c *Comm) swapContacts(leader int, swap liaison, wide bool) ([]int32, error) {
	mine := make([]byte, maxContact)
	n, failure := c.process.listen(wide)
	if failure != nil {
		copy(mine, "!"+strings.ReplaceAll(failure.Error(), "\n", " "))
	} else {
		copy(mine, n.Contact().Encode())
	}
	k := Collective{Kind: Gather, Root: leader, Send: bufferOf(mine)}
	var all []byte
	if c.rank == leader {
		all = make([]byte, c.Size()*maxContact)
		k.Recv = bufferOf(all[:maxContact])
	}
	if err := c.Run(&k); err != nil {
		return nil, err
	}
	theirs, err := c.announce(leader, func() ([]byte, error) {
		var lines []byte
		for contact := range slices.Chunk(all, maxContact) {
			lines = append(append(lines, bytes.TrimRight(contact, "\x00")...), '\n')
		}
		theirs, err := swap(lines)
		for line := range strings.Lines(string(lines) + string(theirs)) {
			if why, failed := strings.CutPrefix(line, "!"); failed {
				return nil, errs.New(errs.Other, "a rank cannot take connections: %s", strings.TrimSpace(why))
			}
		}
		return theirs, err
	})
	if err != nil {
		return nil, err
	}
	return c.process.learn(string(theirs))
}

// learn takes in contacts, a line each, and returns their processes' numbers.
func (p *Process) learn(lines string) (processes []int32, err error) {
	n := p.site.network.Load()
	// The lock keeps their connections out until the engine has room for them.
	p.engine.Lock()
	defer p.engine.Unlock()
	p.connected = true
	for line := range strings.FieldsSeq(lines) {
		var number int32
		contact, err := mesh.ParseContact(line)
		if err == nil {
			number, err = n.Introduce(&contact)
		}
		if err != nil {
			return nil, errs.New(errs.Other, "cannot connect to a rank of the other group: %v", err)
		}
		p.engine.Grow(int(number) + 1)
		n.Welcome(number)
		processes = append(processes, number)
	}
	if len(processes) == 0 {
		return nil, errs.New(errs.Other, "the other group is empty")
	}
	return processes, nil
}

// announce has the leader do something, and gives all ranks its result or its error.
func (c *Comm) announce(leader int, do func() ([]byte, error)) (result []byte, err error) {
	head := make([]int, 2) // a size, and the class of an error
	if c.rank == leader {
		if result, err = do(); err != nil {
			result, head[1] = []byte(err.Error()), int(errs.ClassOf(err))
		}
		head[0] = len(result)
	}
	lost := c.Run(&Collective{Kind: Bcast, Root: leader, Recv: bufferOf(head)})
	if lost == nil {
		result = slices.Grow(result, head[0]-len(result))[:head[0]]
		lost = c.Run(&Collective{Kind: Bcast, Root: leader, Recv: bufferOf(result)})
	}
	switch {
	case err != nil || lost != nil:
		return nil, cmp.Or(err, lost)
	case head[1] != 0:
		return nil, errs.New(errs.Class(head[1]), "at rank %d, %s", leader, result)
	}
	return result, nil
}
