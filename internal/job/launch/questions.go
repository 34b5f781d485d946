package launch

import (
	"errors"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/job/pmi/wire"
)

// answer serves a rank's question, now or later.
func (h *head) answer(q question) {
	reply := func(m wire.Message, err error) {
		if m.Kind = wire.Answer; err != nil {
			m = wire.Message{Kind: wire.Refuse, Text: err.Error()}
		}
		h.node.obey(answer{q.Node, q.Ticket, m})
	}
	j, m := h.jobs[q.Job], q.Message
	switch {
	case j == nil:
		reply(wire.Message{}, errors.New("the job has ended"))
	case m.Kind == wire.HostName:
		if len(m.Numbers) != 1 || j.Nodes.At(m.Numbers[0]) < 0 {
			reply(wire.Message{}, errors.New("no such host"))
			return
		}
		reply(wire.Message{Text: h.byNode[j.Nodes.At(m.Numbers[0])].Name}, nil)
	case m.Kind == wire.Spawn:
		r, err := h.readSpawn(m, &j.Apps[q.App])
		if err != nil {
			reply(wire.Message{}, err)
			return
		}
		r.spawned = func(apps []App, err error) {
			var started wire.Message
			for _, app := range apps {
				started.Numbers = append(started.Numbers, app.Ranks)
			}
			reply(started, err)
		}
		h.submit(r)
	default:
		// Names are files, and a file server may take its time.
		go func() {
			service, port, _ := strings.Cut(m.Text, "\x00")
			port, err := h.names.Do(m.Kind, q.Job, service, port)
			h.node.post(func() { reply(wire.Message{Text: port}, err) })
		}()
	}
}

// adoptSpawner makes a job of the process that started this launcher in order to spawn.
func (h *head) adoptSpawner() {
	here := h.byNode[0]
	j := h.newRecord(&request{}, h.Apps, []*site{here}, map[*site]int{here: 1})
	unix.CloseOnExec(h.Spawner)
	if err := errors.Join(unix.SetNonblock(h.Spawner, true), h.node.watch(h.Spawner)); err != nil {
		h.giveUp(1, "cannot hear the process that spawns: "+err.Error())
		return
	}
	place := j.Place
	place.Home = -1
	_ = wire.Send(h.Spawner, place.Message()) // if it has died, the socket tells
	h.node.attach(h.node.newJob(j.jobSpec).ranks[0], h.Spawner, os.Getppid())
}

// dismissSpawner tells that process, if there is one, that the run has failed.
func (h *head) dismissSpawner(status int) {
	if r := h.node.bySocket[h.Spawner]; h.Spawner != 0 && r != nil && r.address == "" && status != 0 {
		_ = wire.Send(h.Spawner, wire.Message{Kind: wire.Abort, Numbers: []int{status}}) // it may have just ended
	}
}
