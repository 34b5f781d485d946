package face

import (
	"math"
	"time"
	"unsafe"

	"github.com/weft/weft/internal/msg/engine"
	"github.com/weft/weft/internal/msg/info"
	"github.com/weft/weft/internal/msg/tool"
	"github.com/weft/weft/internal/sys"
)

// sources holds the name and the help of each source of events.
var sources = [][2]string{{"rank", "Everything that happens in this rank, timed by the clock of MPI_Wtime."}}

func sourceCount() int { return len(sources) }

func sourceInfo(index int, name textSpace, nameLength maybe[int32], help textSpace, helpLength, order maybe[int32], rate, most maybe[int64], hints maybe[handle]) {
	source := item(sources, index)
	name.tell(source[0], nameLength)
	help.tell(source[1], helpLength)
	order.set(MPI_T_SOURCE_ORDERED)
	rate.set(int64(time.Second))
	most.set(math.MaxInt64)
	giveNoHints(hints)
}

func giveNoHints(hints maybe[handle]) {
	if hints.cell != nil {
		hints.set(infos.add(new(info.Info)))
	}
}

func sourceTime(index int) int64 {
	item(sources, index)
	return int64(sys.Now())
}

// eventData is how an event lies in memory. Each has its first so many elements.
type eventData struct {
	amount    int64
	context   uint64
	peer, tag int32
}

type eventElement struct {
	name         string
	datatype     handle
	offset, size uintptr
}

func elementsOf(e *tool.Event) []eventElement {
	var d eventData
	all := []eventElement{
		{e.Amount, MPI_COUNT, unsafe.Offsetof(d.amount), unsafe.Sizeof(d.amount)},
		{"context", MPI_UNSIGNED_LONG_LONG, unsafe.Offsetof(d.context), unsafe.Sizeof(d.context)},
		{"peer", MPI_INT, unsafe.Offsetof(d.peer), unsafe.Sizeof(d.peer)},
		{"tag", MPI_INT, unsafe.Offsetof(d.tag), unsafe.Sizeof(d.tag)},
	}
	switch {
	case e.Envelope:
		return all
	case e.Amount != "":
		return all[:1]
	}
	return nil
}

func eventCount() int { return len(tool.Events) }

func eventIndex(name string) int {
	return indexWhere(tool.Events[:], func(e tool.Event) bool { return e.Name == name })
}

func eventInfo(index int, name textSpace, nameLength, verbosity maybe[int32], datatypes maybe[handle], offsets maybe[int64], count maybe[int32],
	enumeration, hints maybe[handle], help textSpace, helpLength, bind maybe[int32],
) {
	e := item(tool.Events[:], index)
	name.tell(e.Name, nameLength)
	help.tell(e.Help, helpLength)
	verbosity.set(MPI_T_VERBOSITY_TUNER_DETAIL)
	bind.set(MPI_T_BIND_NO_OBJECT)
	giveNoHints(hints)
	var names []string
	for i, element := range elementsOf(&e) {
		if names = append(names, element.name); count.cell != nil && i < int(*count.cell) {
			datatypes.at(i).set(element.datatype)
			offsets.at(i).set(int64(element.offset))
		}
	}
	count.set(int32(len(names)))
	enumeration.set(enumerationOf(e.Name, names...))
}

// at treats m as an array.
func (m maybe[T]) at(i int) maybe[T] {
	if m.cell == nil {
		return m
	}
	return maybe[T]{&unsafe.Slice(m.cell, i+1)[i]}
}

// instances holds an event for as long as a callback is looking at it.
var instances toolTable[engine.Record]

func dataOf(r *engine.Record) []byte {
	d := &eventData{r.Amount, r.Context, r.Peer, r.Tag}
	return unsafe.Slice((*byte)(unsafe.Pointer(d)), unsafe.Sizeof(*d))
}

func instanceRead(r *engine.Record, index int, buffer uintptr) {
	e := item(elementsOf(&tool.Events[r.What]), index)
	copy(array[byte]{buffer, "buffer"}.first(int64(e.size)), dataOf(r)[e.offset:])
}

func instanceCopy(r *engine.Record, buffer uintptr) {
	if elements := elementsOf(&tool.Events[r.What]); len(elements) > 0 {
		last := elements[len(elements)-1]
		copy(array[byte]{buffer, "buffer"}.first(int64(last.offset+last.size)), dataOf(r))
	}
}

func instanceTime(r *engine.Record) int64 { return int64(r.Time) }

func instanceSource(*engine.Record) int { return 0 }
