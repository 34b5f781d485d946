package face

import (
	"github.com/weft/weft/internal/msg/datatype"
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

// tryDerive makes a constructor's datatype in the memory of a freed one, or else gives 0. Hot.
func tryDerive(large bool, d *derivation) handle {
	d.Large = large
	switch old := d.old.Get(); {
	case d.Check().Found():
		return 0
	case old == nil:
		return d.tryStruct()
	case d.Combiner == datatype.CombinerDup && !old.attrs.Unused():
		return 0
	default:
		return remake(&d.Recipe, []*datatype.Type{old.Type})
	}
}

func (d *derivation) tryStruct() handle {
	var fields [mostHotFields]*datatype.Type
	if d.fields == 0 || uint64(d.Length) > mostHotFields {
		return 0
	}
	for i, h := range sys.Slice[handle](d.fields, int(d.Length)) {
		field := types.get(h)
		if field == nil {
			return 0
		}
		fields[i%mostHotFields] = field.Type
	}
	return remake(&d.Recipe, fields[:min(uint64(d.Length), mostHotFields)])
}
