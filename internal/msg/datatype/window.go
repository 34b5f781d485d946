package datatype

import "unsafe"

type window struct{ least int64 }

func newWindow(*layout) *window { return nil }

func (w *window) move(uintptr, unsafe.Pointer, int64, direction) {}
