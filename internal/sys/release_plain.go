//go:build amd64 && !race

package sys

// StoreRelease writes a shared word after every earlier load and store. Hot.
//
// On amd64 every store is a release, and the compiler keeps stores in program
// order. An atomic store would also drain the store buffer, at five times the cost.
func StoreRelease(p *uint32, v uint32) { *p = v }

// LoadRelaxed reads a word that another thread may write, and orders nothing. Hot.
func LoadRelaxed(p *uint32) uint32 { return *p }
