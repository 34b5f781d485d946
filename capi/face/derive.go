package face

import (
	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/sys"
)

// derive makes a constructor's datatype in new memory.
func (c *call) derive(d *derivation) (handle, error) {
	d.Large = c.large()
	if flaw := d.Check(); flaw.Found() {
		return 0, flaw.Err()
	}
	parts, old := make([]*datatype.Type, 0, mostHotFields), d.old.Get()
	if old != nil {
		parts = append(parts, old.Type)
	} else {
		for _, field := range typesAt(array[handle]{d.fields, "types"}, d.Length) {
			parts = append(parts, field.Type)
		}
	}
	made, err := datatype.New(&d.Recipe, parts...)
	if err != nil {
		return 0, err
	}
	t := newTypeObject(made)
	h := t.share()
	if t.stock(); d.Combiner == datatype.CombinerDup {
		if err = old.attrs.Copy(&t.attrs); err != nil {
			_ = t.attrs.Clear() // the first error is the one to report
			t.release()
		}
	}
	return h, err
}

const mostHotFields = 16

// tryDerive makes a constructor's datatype in the memory of a freed one. Whatever the flaw,
// derive then has its turn. Hot.
func tryDerive(large bool, d *derivation) (handle, errs.Flaw) {
	if d.Large = large; crowded.Load() || d.Check().Found() || !types.hasVacancy() {
		return 0, datatype.NoRoom
	}
	if old := d.old.Get(); old == nil {
		return d.tryStruct()
	} else if d.Combiner != datatype.CombinerDup || old.attrs.Unused() {
		return remake(&d.Recipe, []*datatype.Type{old.Type})
	}
	return 0, datatype.NoRoom
}

func (d *derivation) tryStruct() (handle, errs.Flaw) {
	var fields [mostHotFields]*datatype.Type
	if d.fields == 0 || uint64(d.Length) > mostHotFields {
		return 0, datatype.NoRoom
	}
	for i, h := range sys.Slice[handle](d.fields, int(d.Length)) {
		field := types.get(h)
		if field == nil {
			return 0, datatype.NoRoom
		}
		fields[i%mostHotFields] = field.Type
	}
	return remake(&d.Recipe, fields[:min(uint64(d.Length), mostHotFields)])
}
