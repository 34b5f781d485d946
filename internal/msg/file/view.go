package file

import (
	"cmp"
	"math"

	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/info"
)

// AtSharedPointer is the displacement that starts a view where the shared pointer is.
const AtSharedPointer = -1

// View is the part of a file that a rank sees: from Displacement bytes on, the data
// of Filetype over and over. Offsets count Etypes.
type View struct {
	Displacement    int64
	Etype, Filetype *datatype.Type
	Representation  *Representation
}

// view is a View with what accesses need to know of it. It never changes.
type view struct {
	View
	unit    int64          // bytes of an etype in the file
	tile    *datatype.Type // the filetype as it is in the file
	ascends bool           // within a tile
	dense   bool
}

func plainView() *view {
	return &view{View{0, datatype.Byte, datatype.Byte, Native}, 1, datatype.Byte, true, true}
}

func newView(given View, mode Mode) (*view, error) {
	switch {
	case given.Representation == nil:
		return nil, errs.New(errs.UnsupportedDatarep, "the data representation is not native, internal or external32, and has not been registered")
	case given.Etype == nil || !given.Etype.Committed():
		return nil, errs.New(errs.Type, "etype is not a committed datatype")
	case given.Filetype == nil || !given.Filetype.Committed():
		return nil, errs.New(errs.Type, "filetype is not a committed datatype")
	}
	etype, err := given.Representation.imageOf(given.Etype)
	if err != nil {
		return nil, err
	}
	tile, err := given.Representation.imageOf(given.Filetype)
	switch {
	case err != nil:
		return nil, err
	case etype.Size() == 0:
		return nil, errs.New(errs.Type, "etype is empty")
	case tile.Size()%etype.Size() != 0:
		return nil, errs.New(errs.Type, "filetype has %d bytes, and so is not made of etypes of %d", tile.Size(), etype.Size())
	}
	trend := trendOf(tile)
	if err := cmp.Or(checkOrder("etype", etype, trendOf(etype), mode), checkOrder("filetype", tile, trend, mode)); err != nil {
		return nil, err
	}
	return &view{given, etype.Size(), tile, trend == datatype.Ascending, tile.Size() > 0 && tile.Tiles(0).Dense()}, nil
}

func trendOf(t *datatype.Type) datatype.Trend {
	if t.View(0, 1).Dense() {
		return datatype.Ascending
	}
	return t.Trend()
}

// checkOrder checks what the standard requires of displacements, with the class of
// error that programs know from other libraries.
func checkOrder(role string, t *datatype.Type, trend datatype.Trend, mode Mode) error {
	switch {
	case t.TrueLowerBound() < 0 || t.Extent() < 0:
		return errs.New(errs.IO, "%s has a negative displacement or extent", role)
	case t.Extent() == 0 && t.Size() > 0:
		return errs.New(errs.Type, "%s has data but an extent of zero, so that all its copies would lie in one place", role)
	case trend == datatype.Descending:
		return errs.New(errs.IO, "the displacements of %s decrease; sort them, and put the order in the buffer's datatype", role)
	case trend == datatype.Overlapping && !mode.has(ReadOnly):
		return errs.New(errs.IO, "%s has parts that overlap, and the file is open for writing", role)
	}
	return nil
}

// SetView changes what this rank sees of the file, and sets the pointers to zero. It
// is collective.
func (f *File) SetView(given View, hints *info.Info) error {
	if err := f.settle(); err != nil {
		return err
	}
	v, err := newView(given, f.mode)
	var common int64
	if err == nil {
		common = v.unit + v.Representation.digest()<<32
	}
	switch sequential := f.mode.has(Sequential); {
	case sequential && given.Displacement != AtSharedPointer:
		err = errs.New(errs.Arg, "the view of a sequential file starts at MPI_DISPLACEMENT_CURRENT, not at %d", given.Displacement)
	case !sequential && given.Displacement < 0:
		err = errs.New(errs.Arg, "the displacement %d is negative", given.Displacement)
	}
	// If no rank has hints, and the shared pointer is at zero already, one vote is all.
	votes := []int64{common, ^common, int64(flag(hints != nil || f.shared.moved.Load()))}
	if err := f.greatest(direct{f}, err, votes); err != nil {
		return err
	} else if votes[0] != ^votes[1] {
		return errNotSame("the data representation or the size of etype")
	}
	if f.mode.has(Sequential) {
		position, err := f.shared.add(f, 0)
		if err == nil {
			v.Displacement, err = f.view.Load().locateChecked(position)
		}
		if err := f.agree(err); err != nil {
			return err
		}
	}
	f.position.Store(0)
	if f.view.Store(v); votes[2] == 0 {
		return nil
	}
	f.shared.set(f, 0)
	// The others hear from rank 0 only now, so none can use the pointer too early.
	return f.tune(*f.tuning.Load(), hints)
}

// View returns what SetView gave, with the displacement in bytes.
func (f *File) View() View { return f.view.Load().View }

// ByteOffset returns where in the file an offset of the view is.
func (f *File) ByteOffset(offset int64) (int64, error) {
	v := f.view.Load()
	position, err := v.bytes(offset)
	if err != nil {
		return 0, err
	}
	return v.locateChecked(position)
}

// Extent is the extent that a datatype has in the file.
func (f *File) Extent(t *datatype.Type) (int64, error) {
	image, err := f.view.Load().Representation.imageOf(t)
	if err != nil {
		return 0, err
	}
	return image.Extent(), nil
}

var errTooFar = errs.New(errs.Arg, "the offset is beyond what a file of 2^63 bytes holds")

// bytes turns an offset in etypes into one in the stream.
func (v *view) bytes(offset int64) (int64, error) {
	if offset < 0 {
		return 0, errs.New(errs.Arg, "the offset %d is negative", offset)
	}
	if offset >= 1<<31 || v.unit >= 1<<31 {
		if offset > math.MaxInt64/v.unit {
			return 0, errTooFar
		}
	}
	return offset * v.unit, nil
}

// etypes is the reverse of bytes, and rounds up.
func (v *view) etypes(position int64) int64 {
	return position/v.unit + int64(flag(position%v.unit != 0))
}

// locate returns where in the file a byte of the stream is, and the length of its run. Hot.
func (v *view) locate(position int64) (at, run int64) {
	at, run = v.tile.Locate(position)
	return v.Displacement + at, run
}

func (v *view) locateChecked(position int64) (int64, error) {
	if v.tile.Size() == 0 {
		return v.Displacement, nil
	}
	if _, _, _, err := v.bounds(position, 1); err != nil {
		return 0, err
	}
	at, _ := v.locate(position)
	return at, nil
}

// bounds returns the range of the file in which n bytes of the stream lie, for a
// positive n, and whether each lies above the one before.
func (v *view) bounds(position, n int64) (low, high int64, ascends bool, err error) {
	tile, room := v.tile, math.MaxInt64-v.Displacement-v.tile.TrueLowerBound()-v.tile.TrueExtent()
	switch {
	case tile.Size() == 0:
		return 0, 0, false, errs.New(errs.Type, "the view's filetype is empty, so nothing can be accessed through it")
	case position < 0 || room < 0 || position > room-n:
		return 0, 0, false, errTooFar
	case v.dense:
		low = v.Displacement + tile.TrueLowerBound() + position
		return low, low + n, true, nil
	}
	first, last := position/tile.Size(), (position+n-1)/tile.Size()
	if last > room/max(tile.Extent(), 1) {
		return 0, 0, false, errTooFar
	}
	if v.ascends && (first == last || tile.Extent() >= tile.TrueExtent()) {
		low, _ = v.locate(position)
		high, _ = v.locate(position + n - 1)
		return low, high + 1, true, nil
	}
	start := v.Displacement + tile.TrueLowerBound()
	return start + first*tile.Extent(), start + last*tile.Extent() + tile.TrueExtent(), false, nil
}

// end returns the position in the stream at which a file of some size ends.
func (v *view) end(size int64) int64 {
	tile := v.tile
	if size -= v.Displacement; size <= tile.TrueLowerBound() || tile.Size() == 0 {
		return 0
	}
	tiles := (size-tile.TrueLowerBound()-1)/cmp.Or(tile.Extent(), math.MaxInt64) + 1
	return tile.Below(size, 0, min(tiles, math.MaxInt64/tile.Size())*tile.Size())
}
