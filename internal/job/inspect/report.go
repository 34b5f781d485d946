package inspect

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// screen is the lines that a report has for its ranks, so that with the rest it fits 24.
const screen = 18

// Report explains a verdict, from the looks that led to it.
func (j *Judge) Report(verdict Verdict, looks []Look) []string {
	g := j.newGraph(looks)
	var stories []story
	for i := range looks {
		l := &looks[i]
		if stories = append(stories, g.waits(l)...); len(l.Waits) == 0 {
			stories = append(stories, story{who: l.Who, verb: "wait outside MPI, where threads or goroutines wait for each other"})
		}
	}
	lines := []string{"deadlock: no rank can ever go on"}
	if verdict == Overdue {
		lines = []string{fmt.Sprintf("all ranks have been waiting for %v, which may be a deadlock", time.Duration(looks[0].Patience))}
	}
	lines = slices.Concat(lines, j.fit(fold(stories), screen), g.cycle(), g.ended())
	if verdict == Overdue {
		at := slices.IndexFunc(looks, func(l Look) bool { return l.Doubt != "" })
		lines = append(lines, fmt.Sprintf("the job runs on, since %s %s", j.Name([]Who{looks[at].Who}), looks[at].Doubt))
	}
	return lines
}

// Operations says what ranks wait for, what else they have under way, and what they have yet to receive.
func (j *Judge) Operations(looks []Look) []string {
	j.arrange(looks)
	g := j.newGraph(looks)
	var stories []story
	for i := range looks {
		l := &looks[i]
		stories = append(stories, g.waits(l)...)
		for k, ops := range [][]Op{l.Pending, l.Early} {
			s := story{who: l.Who, size: l.Size, verb: [...]string{"have under way", "have yet to receive"}[k]}
			for _, op := range ops {
				g.describe(&s, "", &op)
			}
			if len(ops) > 0 {
				stories = append(stories, s)
			}
		}
		if l.Omitted > 0 {
			stories = append(stories, story{who: l.Who, verb: "have more operations or messages than are listed"})
		}
	}
	const room = 200
	return j.fit(fold(stories), room)
}

// graph is who waits for whom.
type graph struct {
	*Judge
	looks   []Look
	byWho   map[Who]*Look
	members map[int][]member // by a communicator's key
	holders map[place][]Who  // of locks
	strays  map[place]Who    // who holds a message that may have been meant for another
	absent  map[absence]absentees
	next    map[Who]Who
	sends   map[Who]bool // it waits for a send that a buffer would have let go
}

type place struct {
	comm int
	peer Who
	tag  int
}

func (j *Judge) newGraph(looks []Look) *graph {
	g := &graph{Judge: j, looks: looks, byWho: map[Who]*Look{}, members: map[int][]member{}, holders: map[place][]Who{},
		strays: map[place]Who{}, absent: map[absence]absentees{}, next: map[Who]Who{}, sends: map[Who]bool{}}
	for i := range looks {
		l := &looks[i]
		g.byWho[l.Who] = l
		for _, p := range l.Comms {
			g.members[p.Key] = append(g.members[p.Key], member{l, p})
		}
		for _, op := range l.Locks {
			at := place{comm: op.Comm.Key, peer: op.Peer}
			g.holders[at] = append(g.holders[at], l.Who)
		}
		for _, op := range l.Early {
			g.strays[place{op.Comm.Key, op.Peer, op.Tag}] = l.Who
		}
	}
	return g
}

func (g *graph) waits(l *Look) (stories []story) {
	for _, w := range l.Waits {
		s := story{who: l.Who, size: l.Size, verb: "wait in " + w.Call}
		more := "and "
		if w.Any {
			more = "or "
		}
		for i := range w.Ops {
			g.await(&s, l, strings.Repeat(more, min(i, 1))+"for ", &w, &w.Ops[i])
		}
		if w.Omitted > 0 {
			s.line(more + "for more")
		}
		stories = append(stories, s)
	}
	return stories
}

// await adds the lines about one operation that a rank waits for.
func (g *graph) await(s *story, l *Look, lead string, w *Wait, op *Op) {
	next := op.Peer
	switch op.Kind {
	case Collective, NonblockingCollective:
		if absent := g.absentees(l, op); absent.names != "" {
			s.line(lead + absent.names + " to begin this collective on " + op.Comm.Name)
			next = absent.first
		} else {
			g.describe(s, lead, op)
		}
	case Lock:
		g.describe(s, lead, op)
		if holders := g.holders[place{comm: op.Comm.Key, peer: op.Peer}]; len(holders) > 0 {
			s.line("which is held by " + g.Name(holders))
			next = holders[0]
		}
	default:
		g.describe(s, lead, op)
	}
	// Under --check every send is synchronous, and only the call's name tells one that is meant to be.
	call, _, _ := strings.Cut(strings.ToLower(w.Call), " ")
	if op.Kind == Send || op.Kind == SynchronousSend && l.Unbuffered && !strings.Contains(call, "ssend") {
		g.sends[l.Who] = true
	}
	if _, known := g.next[l.Who]; !known && g.byWho[next] != nil {
		g.next[l.Who] = next
	}
	for _, near := range op.Near {
		g.describe(s, "near miss: it holds ", &near)
	}
	if holder, ok := g.strays[place{op.Comm.Key, op.Peer, op.Tag}]; ok && op.Kind == Receive && len(op.Near) == 0 && holder != l.Who {
		words, values := g.peer(holder)
		s.line("near miss: such a message has gone to "+words, values...)
	}
}

// peer returns the words for a process, and the value of their slot if they have one.
func (g *graph) peer(who Who) (string, []value) {
	if who.Rank == AnyRank {
		return "any rank", nil
	}
	words := slot + g.suffix(who.Job)
	if g.Jobs[who.Job] != 0 && g.byWho[who] == nil {
		words += " (which has ended)"
	}
	return words, []value{{"rank", who.Rank}}
}

// describe adds a line that names an operation.
func (g *graph) describe(s *story, lead string, op *Op) {
	peer, values := g.peer(op.Peer)
	tag, on := " with any tag", " on "+op.Comm.Name
	if op.Kind <= SynchronousSend && op.Tag != AnyTag {
		tag, values = " with "+slot, append(values, value{"tag", op.Tag})
	}
	switch op.Kind {
	case Receive:
		s.line(lead+"a message from "+peer+tag+on, values...)
	case Send, SynchronousSend:
		s.line(lead+"a send of "+slot+" to "+peer+tag+on, append([]value{{"bytes", op.Bytes}}, values...)...)
	case Lock:
		s.line(lead+"the lock on "+peer+" of "+op.Comm.Name, values...)
	case Collective, NonblockingCollective:
		s.line(lead + "a collective" + on)
	default:
		if !strings.Contains(op.What, "%r") {
			values = nil
		}
		if op.Comm.Name == "" {
			on = ""
		}
		s.line(lead+strings.Replace(op.What, "%r", peer, 1)+on, values...)
	}
}

// ended names the ranks that are gone from the first job that has lost any, since a collective may wait for them.
func (g *graph) ended() []string {
	for i := range g.looks {
		l := &g.looks[i]
		if i > 0 && l.Job == g.looks[i-1].Job {
			continue
		}
		var gone []Who
		for rank := range l.Size {
			if who := (Who{l.Job, rank}); g.byWho[who] == nil {
				gone = append(gone, who)
			}
		}
		if len(gone) == 1 {
			return []string{g.Name(gone) + " has ended"}
		} else if len(gone) > 1 {
			return []string{g.Name(gone) + " have ended"}
		}
	}
	return nil
}

// cycle follows each rank to the first that it waits for, until one comes round again.
func (g *graph) cycle() (lines []string) {
	walks := map[Who]int{}
	for i := range g.looks {
		var path []Who
		who, more := g.looks[i].Who, true
		for ; more && walks[who] == 0; who, more = g.next[who] {
			walks[who], path = i+1, append(path, who)
		}
		if more && walks[who] == i+1 {
			return g.explainCycle(path[slices.Index(path, who):])
		}
	}
	return nil
}

func (g *graph) explainCycle(cycle []Who) (lines []string) {
	var names []string
	for _, who := range append(cycle, cycle[0]) {
		names = append(names, strconv.Itoa(who.Rank)+g.suffix(who.Job))
	}
	const shown = 8
	if len(names) > shown {
		names = slices.Concat(names[:shown/2], []string{"..."}, names[len(names)-2:])
	}
	lines = []string{fmt.Sprintf("cycle of %s: %s", count(len(cycle), "rank"), strings.Join(names, " -> "))}
	switch at := slices.IndexFunc(cycle, func(who Who) bool { return g.sends[who] }); {
	case at < 0:
	case g.byWho[cycle[at]].Unbuffered:
		lines = append(lines, "--check buffers no message: a program that runs without it depends on buffering, which MPI does not promise")
	default:
		lines = append(lines, "a send may wait until its message is received: MPI does not promise to buffer it")
	}
	return lines
}
