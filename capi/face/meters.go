package face

import (
	"time"

	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/tool"
)

// meter is a handle of a performance variable.
type meter struct {
	*tool.Meter
	session *meterSession
}

type meterSession struct{ members map[handle]*meter }

var (
	meters        toolTable[meter]
	meterSessions toolTable[meterSession]
)

func variableCount() int { return len(tool.Variables) }

func variableIndex(name string, class int) int {
	return indexWhere(tool.Variables, func(v *tool.Variable) bool { return v.Name == name && int(v.Class) == class })
}

func variableInfo(index int, name textSpace, nameLength, verbosity, class maybe[int32], datatype, enumeration maybe[handle],
	help textSpace, helpLength, bind, readonly, continuous, atomic maybe[int32],
) {
	v := item(tool.Variables, index)
	name.tell(v.Name, nameLength)
	help.tell(v.Help, helpLength)
	verbosity.set(MPI_T_VERBOSITY_TUNER_BASIC)
	class.set(int32(v.Class))
	switch v.Class {
	case tool.State:
		datatype.set(MPI_INT)
	case tool.Timer:
		datatype.set(MPI_DOUBLE)
	default:
		datatype.set(MPI_UNSIGNED_LONG_LONG)
	}
	enumeration.set(enumerationOf(v.Name, v.States...))
	if bind.set(MPI_T_BIND_NO_OBJECT); v.OfComm {
		bind.set(MPI_T_BIND_MPI_COMM)
	}
	var fixed flagCell
	fixed.set(v.Continuous())
	readonly.set(int32(fixed))
	continuous.set(int32(fixed))
	atomic.set(int32(1 - fixed))
}

func meterSessionCreate() handle { return meterSessions.add(&meterSession{map[handle]*meter{}}) }

func meterSessionFree(v variable[meterSession]) {
	v.object.free(v.handle)
	*v.cell = MPI_T_PVAR_SESSION_NULL
}

func (s *meterSession) free(own handle) {
	for h, m := range s.members {
		m.Run(false)
		meters.release(h)
	}
	meterSessions.release(own)
}

func meterCreate(s *meterSession, index int, object uintptr) (h handle, count int) {
	v := item(tool.Variables, index)
	var c *comm.Comm
	if v.OfComm {
		c = comms.in(uintptr(untranslatedHandles(array[handle]{object, "obj_handle"}, 1)[0]), "obj_handle").Comm
	}
	m := &meter{tools.observer.Meter(v, c), s}
	h = meters.add(m)
	s.members[h] = m
	return h, 1
}

func meterFree(s *meterSession, v variable[meter]) {
	s.own(v.object).Run(false)
	delete(s.members, v.handle)
	v.free()
}

func (s *meterSession) own(m *meter) *meter {
	if m.session != s {
		refuse(MPI_T_ERR_INVALID_HANDLE)
	}
	return m
}

// adjustable refuses a continuous meter with a code.
func (m *meter) adjustable(code toolError) *meter {
	if m.Continuous() {
		refuse(code)
	}
	return m
}

// each acts on one meter, or on all of a session's that are adjustable.
func (s *meterSession) each(word uintptr, code toolError, act func(*meter)) {
	if word != MPI_T_PVAR_ALL_HANDLES {
		act(s.own(meters.in(word, "handle")).adjustable(code))
		return
	}
	for _, m := range s.members {
		if !m.Continuous() {
			act(m)
		}
	}
}

func meterRun(on bool, s *meterSession, word uintptr) {
	s.each(word, MPI_T_ERR_PVAR_NO_STARTSTOP, func(m *meter) { m.Run(on) })
}

func meterReset(s *meterSession, word uintptr) {
	s.each(word, MPI_T_ERR_PVAR_NO_WRITE, func(m *meter) { m.Reset() })
}

// report stores what read returns, which is called only if there is a buffer.
func (m *meter) report(buf uintptr, read func() int64) {
	switch m.Class {
	case tool.State:
		cell := nonNull[int32](buf, "buf")
		*cell = int32(read())
	case tool.Timer:
		cell := nonNull[float64](buf, "buf")
		*cell = time.Duration(read()).Seconds()
	default:
		cell := nonNull[int64](buf, "buf")
		*cell = read()
	}
}

func meterRead(s *meterSession, m *meter, buf uintptr) { s.own(m).report(buf, m.Read) }

func meterReadReset(s *meterSession, m *meter, buf uintptr) {
	s.own(m).adjustable(MPI_T_ERR_PVAR_NO_WRITE).report(buf, m.Reset)
}

func meterWrite(s *meterSession, m *meter, buf uintptr) {
	if s.own(m).adjustable(MPI_T_ERR_PVAR_NO_WRITE).Class == tool.Timer {
		m.Set(int64(*nonNull[float64](buf, "buf") * float64(time.Second)))
	} else {
		m.Set(*nonNull[int64](buf, "buf"))
	}
}
