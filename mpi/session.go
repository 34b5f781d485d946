package mpi

import (
	"slices"
	"sync/atomic"

	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/errs"
)

// A Session lets a library use MPI without being handed a communicator, whether or
// not the program calls [Main]. A process can have many, at once or in turn, but
// cannot open one once Main has returned with none open.
type Session struct {
	process *process
	closed  atomic.Bool
}

// The names of the sets of processes.
const (
	WorldSet = comm.WorldSet // all of the job's
	SelfSet  = comm.SelfSet  // the caller alone
)

// ErrSession is the class of errors that a closed session gives, for errors.Is.
var ErrSession error = errs.Session

var errClosedSession = errs.New(errs.Session, "the session has been closed")

// OpenSession joins the job that started this process, unless it has joined already.
// The session must be closed before the process exits.
func OpenSession() (*Session, error) {
	p, err := thisProcess.enter()
	if err != nil {
		return nil, &Error{Undefined, "OpenSession", err}
	}
	return &Session{process: p}, nil
}

// Sets returns the names that [Session.Group] knows.
func (*Session) Sets() []string { return slices.Clone(comm.Sets[:]) }

// Group returns the members of a set of processes.
func (s *Session) Group(set string) (Group, error) {
	members, err := s.process.Set(set)
	return Group{members}, s.report("Group", err)
}

// CreateComm returns the communicator of a group, whose members alone call it, or nil
// outside it. The tag tells apart calls that are under way at once, as other
// libraries' may be: use your package's import path.
func (s *Session) CreateComm(g Group, tag string) (*Comm, error) {
	return s.derive("CreateComm", func() (*comm.Comm, error) { return s.process.FromGroup(g.core(), tag) })
}

// CreateInter returns an intercommunicator between two groups, each of which gives
// itself as local. The remote group and its leader count only at the local leader.
func (s *Session) CreateInter(local Group, leader int, remote Group, remoteLeader int, tag string) (*Comm, error) {
	return s.derive("CreateInter", func() (*comm.Comm, error) {
		return s.process.InterFromGroups(local.core(), leader, remote.members, remoteLeader, tag)
	})
}

func (s *Session) derive(call string, construct func() (*comm.Comm, error)) (*Comm, error) {
	if s.closed.Load() {
		return nil, s.report(call, errClosedSession)
	}
	core, err := construct()
	if core == nil {
		return nil, s.report(call, err)
	}
	return s.process.wrap(core, nil), nil
}

// Close ends the session, without waiting for other ranks. Its communicators must
// not be used afterwards.
func (s *Session) Close() error {
	if s.closed.Swap(true) {
		return s.report("Close", errClosedSession)
	}
	return s.report("Close", thisProcess.leave(false))
}

func (s *Session) report(call string, err error) error {
	if err == nil {
		return nil
	}
	return s.process.self.describe("Session."+call, err)
}
