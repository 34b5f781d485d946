package face

import (
	"slices"
	"sync"

	"github.com/weft/weft/internal/msg/tool"
	"github.com/weft/weft/internal/param"
	"github.com/weft/weft/internal/sys"
)

// tools is the state of MPI_T. The thunk of each of its functions holds the mutex.
var tools struct {
	sync.Mutex
	users    int
	observer tool.Observer
	params   *param.Set
	// written is what the program has set before MPI started.
	written map[*param.Info]string
	started bool // MPI has read its tunables
	// late says that it had when MPI_T was first used, so that some can never be written.
	late, used bool
}

func init() {
	whenStarted = append(whenStarted, func() error {
		tools.observer.Attach(process)
		tools.Lock()
		defer tools.Unlock()
		tools.params, tools.started = process.Params(), true
		return nil
	})
}

// loadParams is param.Load, and then what the program has written through MPI_T.
func loadParams() (*param.Set, error) {
	tools.Lock()
	defer tools.Unlock()
	params, err := param.Load()
	for info, value := range tools.written {
		if err == nil {
			err = params.Assign(info.Name, value, tool.Source)
		}
	}
	return params, err
}

func refuse(code toolError) { panic(rejection{code}) }

func requireTools() {
	if tools.users == 0 {
		refuse(MPI_T_ERR_NOT_INITIALIZED)
	}
}

// leaveTools ends a call of MPI_T.
func leaveTools() {
	due := takeFarewells()
	tools.Unlock()
	for _, f := range due {
		f.call()
	}
}

func startTools(required int) (provided int) {
	if threadLevels[required] == "" {
		refuse(MPI_T_ERR_INVALID)
	}
	if tools.params == nil {
		adoptEnvironment()
		params, err := param.Load()
		if err != nil {
			refuse(MPI_T_ERR_CANNOT_INIT)
		}
		tools.params = params
	}
	if !tools.used {
		tools.used, tools.late = true, tools.started
	}
	// A tool's own thread may then look on, whatever MPI's level is.
	if required != MPI_THREAD_SINGLE {
		tools.observer.Foreign.Store(true)
	}
	tools.users++
	return required
}

func finishTools() {
	if tools.users--; tools.users > 0 {
		return
	}
	for h, s := range meterSessions.all {
		s.free(h)
	}
	for h := range controls.all {
		controls.release(h)
	}
	for _, r := range registrations.all {
		registrationFree(r, 0, 0)
	}
}

// toolTable is a table of MPI_T's objects, whose null handle is zero.
type toolTable[T any] struct {
	table[T]
	invalid toolError
}

func (t *toolTable[T]) in(word uintptr, _ string) *T {
	object := t.get(handle(word))
	if object == nil {
		refuse(t.invalid)
	}
	return object
}

func (t *toolTable[T]) inout(word uintptr, name string) variable[T] {
	t.in(*nonNull[uintptr](word, name), name)
	return t.table.inout(word, name)
}

// all yields the objects that the program has made.
func (t *toolTable[T]) all(yield func(handle, *T) bool) {
	for index := range t.made {
		if s := t.slot(index); s.object != nil && !yield(handle(s.handle), s.object) {
			return
		}
	}
}

func init() {
	whenLinked = append(whenLinked, func() {
		const invalid = MPI_T_ERR_INVALID_HANDLE
		enumerations.invalid, controls.invalid, meters.invalid, registrations.invalid, instances.invalid = invalid, invalid, invalid, invalid, invalid
		meterSessions.invalid = MPI_T_ERR_INVALID_SESSION
	})
}

// maybe points to a result that the program may not want.
type maybe[T any] struct{ cell *T }

func (m maybe[T]) set(value T) {
	if m.cell != nil {
		*m.cell = value
	}
}

type maybeCodec[T any] struct{}

func (maybeCodec[T]) in(word uintptr, _ string) maybe[T] { return maybe[T]{sys.At[T](word)} }

var (
	maybeInts    maybeCodec[int32]
	maybeLongs   maybeCodec[int64]
	maybeHandles maybeCodec[handle]
)

// tell returns a string as MPI_T does: the length counts the final zero, and is that
// of the whole string if there is no room for any of it.
func (t textSpace) tell(s string, length maybe[int32]) {
	if length.cell == nil {
		return
	}
	n := len(s)
	if t.address != 0 && *length.cell > 0 {
		n = t.write(s, int(*length.cell))
	}
	length.set(int32(n + 1))
}

func item[T any](list []T, index int) T {
	if index < 0 || index >= len(list) {
		refuse(MPI_T_ERR_INVALID_INDEX)
	}
	return list[index]
}

func indexWhere[T any](list []T, matches func(T) bool) int {
	index := slices.IndexFunc(list, matches)
	if index < 0 {
		refuse(MPI_T_ERR_INVALID_NAME)
	}
	return index
}

// enumeration names the numbers from zero.
type enumeration struct {
	name  string
	items []string
}

var (
	enumerations       toolTable[enumeration]
	enumerationHandles = map[string]handle{}
)

// enumerationOf returns the same handle whenever it is given the same name.
func enumerationOf(name string, items ...string) handle {
	if len(items) > 0 && enumerationHandles[name] == MPI_T_ENUM_NULL {
		enumerationHandles[name] = enumerations.add(&enumeration{name, items})
	}
	return enumerationHandles[name]
}

func enumerationInfo(e *enumeration, count maybe[int32], name textSpace, nameLength maybe[int32]) {
	count.set(int32(len(e.items)))
	name.tell(e.name, nameLength)
}

func enumerationItem(e *enumeration, index int, value maybe[int32], name textSpace, nameLength maybe[int32]) {
	name.tell(item(e.items, index), nameLength)
	value.set(int32(index))
}

func categories() (all []tool.Category) {
	for c := range tool.Categories {
		all = append(all, c)
	}
	return all
}

func categoryCount() int { return int(tool.Categories) }

// categoryStamp never changes, as the categories do not.
func categoryStamp() int { return 1 }

func categoryIndex(name string) int {
	return indexWhere(categories(), func(c tool.Category) bool { return c.Name() == name })
}

func categoryInfo(index int, name textSpace, nameLength maybe[int32], help textSpace, helpLength, controls, variables, children maybe[int32]) {
	c := item(categories(), index)
	name.tell(c.Name(), nameLength)
	help.tell(c.Help(), helpLength)
	controls.set(int32(len(controlsIn(c))))
	variables.set(int32(len(variablesIn(c))))
	children.set(int32(len(categoriesIn(c))))
}

func categoryEventCount(index int) int { return len(eventsIn(item(categories(), index))) }

func categoryMembers(members func(tool.Category) []int32, index, length int, indexes array[int32]) {
	found := members(item(categories(), index))
	copy(indexes.first(int64(min(length, len(found)))), found)
}

func indexesWhere[T any](list []T, matches func(T) bool) (indexes []int32) {
	for i, member := range list {
		if matches(member) {
			indexes = append(indexes, int32(i))
		}
	}
	return indexes
}

func controlsIn(c tool.Category) []int32 {
	return indexesWhere(tunables(), func(info *param.Info) bool { return tool.ControlOf(info).Category == c })
}

func variablesIn(c tool.Category) []int32 {
	return indexesWhere(tool.Variables, func(v *tool.Variable) bool { return v.Category == c })
}

func eventsIn(c tool.Category) []int32 {
	return indexesWhere(tool.Events[:], func(e tool.Event) bool { return e.Category == c })
}

func categoriesIn(c tool.Category) []int32 {
	return indexesWhere(categories(), func(child tool.Category) bool { return c == tool.All && child != c })
}
