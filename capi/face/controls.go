package face

import (
	"math"
	"strconv"
	"sync"
	"time"

	"github.com/weft/weft/internal/msg/tool"
	"github.com/weft/weft/internal/param"
)

// control is a handle of a control variable.
type control struct {
	tool.Control
	count int // of its elements
}

var (
	controls toolTable[control]
	tunables = sync.OnceValue(param.All)

	truths   = []string{"false", "true"}
	switches = []string{"false", "true", "auto"}
)

// valueOf returns a tunable's value in the Go type that matches its datatype, and the
// names of its values if it has any.
func valueOf(info *param.Info) (value any, datatype handle, names []string) {
	switch value := tools.params.Parsed(info).(type) {
	case bool:
		var cell flagCell
		cell.set(value)
		return int32(cell), MPI_INT, truths
	case param.Switch:
		return [...]int32{param.Off: 0, param.On: 1, param.Auto: 2}[value], MPI_INT, switches
	case int:
		return int32(min(value, math.MaxInt32)), MPI_INT, nil
	case int64:
		return uint64(value), MPI_UNSIGNED_LONG_LONG, nil
	case time.Duration:
		return value.Seconds(), MPI_DOUBLE, nil
	}
	text, _ := tools.params.Value(info)
	return text, MPI_CHAR, nil
}

func controlCount() int { return len(tunables()) }

// controlIndex knows Open MPI's names too.
func controlIndex(name string) int {
	wanted, _ := param.Lookup(name)
	return indexWhere(tunables(), func(info *param.Info) bool { return info == wanted })
}

func controlInfo(index int, name textSpace, nameLength, verbosity maybe[int32], datatype, enumeration maybe[handle], help textSpace, helpLength, bind, scope maybe[int32]) {
	c := tool.ControlOf(item(tunables(), index))
	_, t, names := valueOf(c.Info)
	name.tell(c.Name, nameLength)
	help.tell(c.Help, helpLength)
	datatype.set(t)
	enumeration.set(enumerationOf(c.Type, names...))
	bind.set(MPI_T_BIND_NO_OBJECT)
	if verbosity.set(MPI_T_VERBOSITY_TUNER_BASIC); c.Category == tool.Job {
		verbosity.set(MPI_T_VERBOSITY_USER_BASIC)
	}
	if scope.set(MPI_T_SCOPE_LOCAL); c.Timing == tool.AtLaunch || c.Timing == tool.AtStart && tools.late {
		scope.set(MPI_T_SCOPE_READONLY)
	}
}

func controlCreate(index int, _ uintptr) (h handle, count int) {
	c := &control{tool.ControlOf(item(tunables(), index)), 1}
	if value, datatype, _ := valueOf(c.Info); datatype == MPI_CHAR {
		c.count = len(value.(string)) + 1
	}
	return controls.add(c), c.count
}

func controlFree(v variable[control]) { v.free() }

func controlRead(c *control, buf uintptr) {
	switch value, _, _ := valueOf(c.Info); value := value.(type) {
	case int32:
		*nonNull[int32](buf, "buf") = value
	case uint64:
		*nonNull[uint64](buf, "buf") = value
	case float64:
		*nonNull[float64](buf, "buf") = value
	case string:
		textSpace{buf, "buf"}.write(value, c.count)
	}
}

func controlWrite(c *control, buf uintptr) error {
	if c.Timing == tool.AtLaunch || c.Timing == tool.AtStart && tools.started {
		refuse(MPI_T_ERR_CVAR_SET_NEVER)
	}
	text := spell(c.Info, buf)
	if tools.started {
		return tools.observer.Tune(c.Control, text)
	}
	if err := tools.params.Assign(c.Name, text, tool.Source); err != nil {
		return err
	}
	if tools.written == nil {
		tools.written = map[*param.Info]string{}
	}
	tools.written[c.Info] = text
	return nil
}

// spell returns the value in a buffer as a user would write it.
func spell(info *param.Info, buf uintptr) string {
	switch _, datatype, names := valueOf(info); datatype {
	case MPI_INT:
		n := int(*nonNull[int32](buf, "buf"))
		if names == nil {
			return strconv.Itoa(n)
		}
		if n < 0 || n >= len(names) {
			refuse(MPI_T_ERR_INVALID)
		}
		return names[n]
	case MPI_UNSIGNED_LONG_LONG:
		return strconv.FormatUint(*nonNull[uint64](buf, "buf"), 10)
	case MPI_DOUBLE:
		return strconv.FormatFloat(*nonNull[float64](buf, "buf"), 'f', -1, 64)
	default:
		return texts.in(buf, "buf")
	}
}
