package face

import (
	"strconv"
	"strings"
	"sync"

	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/group"
	"github.com/weft/weft/internal/msg/info"
)

// session is one user of this rank, beside the world and other sessions.
type session struct {
	handled
	threadLevel int
	memoryKinds string
	sendBuffer  *comm.SendBuffer
}

var sessions table[session]

func predefineSessions() { sessions.handleKind = handleKind{"session", MPI_SESSION_NULL, errs.Session} }

func sessionInit(hints *info.Info, handler *errhandler) (handle, error) {
	s := &session{handled: handled{handle: MPI_SESSION_NULL}, threadLevel: MPI_THREAD_MULTIPLE}
	setErrhandler(onSessions, s, handler)
	if name, ok := hints.Get("thread_level"); ok {
		s.threadLevel = threadLevelNamed(name)
	}
	lifetime.Lock()
	defer lifetime.Unlock()
	// Whatever their levels, different sessions may be used by different threads.
	if err := enter(comm.Threads); err != nil {
		return 0, err
	}
	requested, ok := hints.Get(memoryKindsKey)
	if s.memoryKinds = worldsMemoryKinds(); ok {
		s.memoryKinds = grantMemoryKinds(requested)
	}
	s.sendBuffer = process.NewSendBuffer()
	return sessions.share(s, &s.handle), nil
}

func threadLevelNamed(name string) int {
	for level, known := range threadLevels {
		if strings.EqualFold(strings.TrimSpace(name), known) {
			return level
		}
	}
	panic(rejection{errs.New(errs.InfoValue, "thread_level is %q, which is none of the MPI_THREAD_ levels", name)})
}

func sessionFinalize(v variable[session]) error {
	if _, _, err := v.object.sendBuffer.Detach(); err != nil {
		return err
	}
	v.free()
	return leave(false)
}

func sessionInfo(s *session) handle {
	return infos.add(setFacts(new(info.Info), "thread_level", threadLevels[s.threadLevel], memoryKindsKey, s.memoryKinds))
}

func sessionSetCount(*session, *info.Info) int { return len(comm.Sets) }

func sessionSetName(_ *session, _ *info.Info, n int, size *intCell, space textSpace) error {
	switch {
	case n < 0 || n >= len(comm.Sets):
		return errs.New(errs.Arg, "n is %d, and the process sets are 0 to %d", n, len(comm.Sets)-1)
	case *size < 0:
		return errs.New(errs.Arg, "pset_len %d is negative", *size)
	case *size > 0:
		space.write(comm.Sets[n], int(*size))
	}
	size.set(len(comm.Sets[n]) + 1)
	return nil
}

func sessionSetInfo(_ *session, name string) handle {
	return infos.add(setFacts(new(info.Info), "mpi_size", strconv.Itoa(must(process.Set(name)).Size())))
}

func sessionGroup(s *session, name string) handle { return s.addGroup(must(process.Set(name))) }

// groupSessions has the session of each group that was derived from one, for the
// communicators that are made of it.
var groupSessions sync.Map

func sessionOf(g *group.Group) *session {
	found, _ := groupSessions.Load(g)
	s, _ := found.(*session)
	return s
}

// addGroup gives a handle to a group that is derived from s, which may be nil.
func (s *session) addGroup(g *group.Group) handle {
	if s != nil && g.Size() > 0 {
		g = group.Of(g.Members()) // other handles may have the same one
		groupSessions.Store(g, s)
	}
	return addGroup(g)
}

func sessionAttachBuffer(s *session, address uintptr, size int64) error {
	return attach(s.sendBuffer, address, size)
}

func sessionDetachBuffer(s *session) (uintptr, int64, error) { return detach(s.sendBuffer) }

func sessionFlushBuffer(s *session) error { return flush(s.sendBuffer) }

func sessionIflushBuffer(s *session) (handle, error) { return requestHandle(s.sendBuffer.Iflush()) }
