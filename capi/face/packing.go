package face

import "github.com/weft/weft/internal/msg/errs"

// advance stores the position that packing or unpacking has reached. Hot.
func (n number) advance(position int64, flaw errs.Flaw) errs.Flaw {
	if !flaw.Found() {
		n.set(position)
	}
	return flaw
}

func pack(from uintptr, count int64, t *typeObject, to uintptr, size int64, position number, _ *communicator) errs.Flaw {
	return position.advance(t.Pack(from, count, to, size, position.get()))
}

func unpack(from uintptr, size int64, position number, to uintptr, count int64, t *typeObject, _ *communicator) errs.Flaw {
	return position.advance(t.Unpack(to, count, from, size, position.get()))
}

func packSize(count int64, t *typeObject, _ *communicator) (int64, errs.Flaw) {
	return t.PackedSize(count)
}

func requireExternal32(representation string) {
	if representation != "external32" {
		reject(errs.UnsupportedDatarep, "datarep is %q, and not \"external32\"", representation)
	}
}

func packExternal(representation string, from uintptr, count int64, t *typeObject, to uintptr, size int64, position number) errs.Flaw {
	requireExternal32(representation)
	return position.advance(t.PackExternal(from, count, to, size, position.get()))
}

func unpackExternal(representation string, from uintptr, size int64, position number, to uintptr, count int64, t *typeObject) errs.Flaw {
	requireExternal32(representation)
	return position.advance(t.UnpackExternal(to, count, from, size, position.get()))
}

func packExternalSize(representation string, count int64, t *typeObject) (int64, errs.Flaw) {
	requireExternal32(representation)
	return t.ExternalSize(count)
}
