// Command core is libweft.so, which holds the process's one Go runtime. Each C
// front loads it on first use. This file is all the cgo in Weft.
package main

/*
#include <stdint.h>

static int call_through(uintptr_t gate, uintptr_t function, uintptr_t words) {
	return ((int (*)(uintptr_t, uintptr_t))gate)(function, words);
}
*/
import "C"

import "github.com/weft/weft/capi/face"

func init() {
	face.CallC = func(gate, function, words uintptr) int32 {
		return int32(C.call_through(C.uintptr_t(gate), C.uintptr_t(function), C.uintptr_t(words)))
	}
}

//export weft_core_call
func weft_core_call(entry int, words uintptr, token uint32, notice uintptr) int32 {
	return face.Call(entry, words, token, notice)
}

func main() {}
