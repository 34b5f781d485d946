package file

import (
	"hash/crc32"
	"math"

	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/sys"
)

// Representation is how a file holds values.
type Representation struct {
	Name string
	// Size is nil if values are as in memory.
	Size datatype.Sizer
	// Read and Write are nil if bytes need only be copied.
	Read, Write Conversion
}

// Conversion converts count basic elements, from the one at position on, between an
// array of a datatype at addr and consecutive bytes at stored. It runs in a thread of
// the program's, and position is always at the start of an element of the array.
type Conversion func(addr uintptr, t *datatype.Type, count int64, stored uintptr, position int64) error

// The standard's representations.
var (
	Native     = &Representation{Name: "native"}
	Internal   = &Representation{Name: "internal"}
	External32 = &Representation{Name: "external32", Size: datatype.ExternalSizer}
)

// digest tells ranks whether they mean the same one.
func (r *Representation) digest() int64 {
	if r == Native {
		return 0
	}
	return int64(crc32.ChecksumIEEE([]byte(r.Name)))
}

func (r *Representation) imageOf(t *datatype.Type) (*datatype.Type, error) {
	if r.Size == nil {
		return t, nil
	}
	return datatype.NewImage(r.Size).Of(t)
}

// staging is the data of an access in the file's representation.
type staging struct {
	*scratch
	images *datatype.Image
	width  int64 // of an element
}

// stage makes the access work on memory of its own, and converts what is to be written.
func (t *transfer) stage() error {
	r, b := t.view.Representation, &t.Buffer
	images := datatype.NewImage(r.Size)
	image, err := images.Of(b.Type)
	if err != nil {
		return err
	}
	size, flaw := image.PackedSize(b.Count)
	if size == 0 {
		return flaw.Err()
	}
	convert := r.Read
	if t.Write {
		convert = r.Write
	}
	if r != External32 && convert == nil {
		if size != t.size {
			return errs.New(errs.Conversion, "%q has no conversion function, but %d bytes of %v take %d in it", r.Name, t.size, b.Type, size)
		}
		return nil
	}
	room, err := reserveScratch(size)
	if err != nil {
		return err
	}
	t.staging, t.size, t.memory = &staging{room, images, image.Size()}, size, datatype.Bytes(room.addr())
	switch {
	case !t.Write:
		return nil
	case r == External32:
		_, flaw = b.Type.PackExternal(b.Addr, b.Count, room.addr(), size, 0)
		return flaw.Err()
	}
	return t.convert(convert, b.Count*b.Type.ScalarCount())
}

// unstage converts what was read, and returns how many bytes of memory the access moved.
func (t *transfer) unstage() (int64, error) {
	r, b := t.view.Representation, &t.Buffer
	defer t.staging.release()
	scalars := t.staging.images.Scalars(b.Type, t.moved)
	n, err := b.Type.ElementBytes(scalars)
	switch {
	case t.Write || err != nil:
	case r == External32:
		b.Type.Internalize(b.Type.View(b.Addr, b.Count), n, sys.Slice[byte](t.staging.addr(), int(t.size)))
	default:
		err = t.convert(r.Read, scalars)
	}
	return n, err
}

// convert converts the first so many basic elements, in batches that an int can count.
func (t *transfer) convert(convert Conversion, scalars int64) error {
	b := &t.Buffer
	each := b.Type.ScalarCount()
	batch := max(math.MaxInt32/each, 1) * each
	for done := int64(0); done < scalars; done += batch {
		if err := convert(b.Addr, b.Type, min(batch, scalars-done), t.staging.addr()+uintptr(done/each*t.staging.width), done); err != nil {
			return errs.New(errs.Conversion, "converting to or from %q: %v", t.view.Representation.Name, err)
		}
	}
	return nil
}
