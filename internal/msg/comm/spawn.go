package comm

import (
	"encoding/binary"

	"github.com/weft/weft/internal/job/pmi"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/info"
)

// Command is one of the programs that Spawn starts.
type Command struct {
	Args  []string // with the program's name first
	Ranks int
	Env   []string // NAME=VALUE
	Info  *info.Info
}

// Spawned is how many ranks a command asked for, and how many it got.
type Spawned struct{ Asked, Started int32 }

// Spawn starts a job, and returns an intercommunicator with it. Only the root calls
// commands. If they were valid, all ranks learn what became of each, even with an error.
func (c *Comm) Spawn(root int, commands func() ([]Command, error)) (*Comm, []Spawned, error) {
	if err := c.checkIntra(0); err != nil {
		return nil, nil, err
	} else if uint(root) >= uint(c.Size()) {
		return nil, nil, c.explain(flawRoot, root)
	}
	var wanted []pmi.Command
	asked, err := c.announce(root, func() (asked []byte, err error) {
		if wanted, err = checkCommands(commands()); err != nil {
			return nil, err
		}
		for _, command := range wanted {
			asked = binary.LittleEndian.AppendUint32(asked, uint32(command.Ranks))
		}
		return asked, nil
	})
	if err != nil {
		return nil, nil, err
	}
	p, port := c.process, ""
	started, err := c.announce(root, func() ([]byte, error) {
		// On the caller's thread, whose signal mask a new launcher should inherit.
		spawner, err := p.job.Spawner(p.params)
		if err != nil {
			return nil, errs.New(errs.Spawn, "%v", err)
		}
		if port, err = p.openPort(spawner.Cluster); err != nil {
			return nil, err
		}
		return p.aside(func([]byte) (started []byte, err error) {
			counts, err := spawner.Spawn(port, wanted)
			if err != nil {
				return nil, errs.New(errs.Spawn, "%v", err)
			}
			for _, count := range counts {
				started = binary.LittleEndian.AppendUint32(started, uint32(count))
			}
			return started, nil
		})(nil)
	})
	var children *Comm
	if err == nil {
		children, err = c.Accept(port, root, 0)
	}
	if port != "" {
		_ = p.ClosePort(port) // it is open
	}
	outcome := make([]Spawned, len(asked)/4)
	for i := range outcome {
		if outcome[i].Asked = int32(binary.LittleEndian.Uint32(asked[4*i:])); err == nil {
			outcome[i].Started = int32(binary.LittleEndian.Uint32(started[4*i:]))
		}
	}
	return children, outcome, err
}

// checkCommands leaves a command that asks for no ranks in its place, so that the others keep their numbers.
func checkCommands(commands []Command, err error) (checked []pmi.Command, _ error) {
	if err != nil {
		return nil, err
	}
	total := 0
	for i, command := range commands {
		switch {
		case command.Ranks < 0 || command.Ranks > pmi.MaxRanks:
			return nil, errs.New(errs.Arg, "command %d asks for %d processes, which is not from 0 to %d", i, command.Ranks, pmi.MaxRanks)
		case len(command.Args) == 0 || command.Args[0] == "":
			return nil, errs.New(errs.Arg, "command %d names no program", i)
		}
		next := pmi.Command{Args: command.Args, Ranks: command.Ranks}
		for _, variable := range command.Env {
			next.Info = append(next.Info, [2]string{pmi.VariableKey, variable})
		}
		for _, key := range command.Info.Keys() {
			value, _ := command.Info.Get(key)
			next.Info = append(next.Info, [2]string{key, value})
		}
		checked, total = append(checked, next), total+command.Ranks
	}
	if total < 1 || total > pmi.MaxRanks {
		return nil, errs.New(errs.Arg, "the commands ask for %d processes, which is not from 1 to %d", total, pmi.MaxRanks)
	}
	return checked, nil
}

// meetParent connects a job that was spawned to the ranks that spawned it.
func (p *Process) meetParent() (err error) {
	if p.job.Parent != "" {
		p.parent, err = p.World.Connect(p.job.Parent, 0, 0)
	}
	return err
}

// Parent returns the intercommunicator with the ranks that spawned this job, or nil.
func (p *Process) Parent() *Comm { return p.parent }

// Universe returns how many processes the hosts have slots for, this job's included.
func (p *Process) Universe() int {
	if p.job.Size != p.World.Size() { // a rank of NewJob
		return max(p.job.Universe, p.World.Size())
	}
	return p.job.Universe
}

// AppNum returns which of its job's programs this rank runs.
func (p *Process) AppNum() int { return p.job.AppNum }
