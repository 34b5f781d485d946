//go:build !amd64 || race

package sys

import "sync/atomic"

// StoreRelease writes a shared word after every earlier load and store. Hot.
func StoreRelease(p *uint32, v uint32) { atomic.StoreUint32(p, v) }

// LoadRelaxed reads a word that another thread may write, and orders nothing. Hot.
func LoadRelaxed(p *uint32) uint32 { return atomic.LoadUint32(p) }
