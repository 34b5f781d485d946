// Command hashtable counts keys in a hash table that is spread over all PEs. A PE claims
// a slot and adds to it with atomic operations, so the slot's owner does nothing.
//
//	oshrun -n 4 hashtable -keys 100000
package main

import (
	"errors"
	"flag"
	"fmt"

	"github.com/weft/weft/shmem"
)

// table maps keys other than 0 to counts, with linear probing.
type table struct {
	pes          int
	keys, counts *shmem.Array[uint64]
}

func newTable(pe *shmem.PE, slots int) (*table, error) {
	keys, err := shmem.Make[uint64](pe, slots/pe.Size()+1)
	if err != nil {
		return nil, err
	}
	counts, err := shmem.Make[uint64](pe, keys.Len())
	return &table{pe.Size(), keys, counts}, err
}

// probe returns the nth place where a key may be.
func (t *table) probe(key uint64, n int) (pe, i int) {
	slot := (int(key*0x9e3779b97f4a7c15>>16) + n) % (t.pes * t.keys.Len())
	return slot / t.keys.Len(), slot % t.keys.Len()
}

func (t *table) add(key, count uint64) error {
	for n := range t.pes * t.keys.Len() {
		pe, i := t.probe(key, n)
		if old := shmem.CompareAndSwap(t.keys, pe, i, 0, key); old == 0 || old == key {
			shmem.Add(t.counts, pe, i, count)
			return nil
		}
	}
	return errors.New("the table is full")
}

func (t *table) count(key uint64) uint64 {
	for n := range t.pes * t.keys.Len() {
		if pe, i := t.probe(key, n); shmem.Load(t.keys, pe, i) == key {
			return shmem.Load(t.counts, pe, i)
		} else if shmem.Load(t.keys, pe, i) == 0 {
			break
		}
	}
	return 0
}

// run has every PE add each key that many times, and then checks the counts.
func run(pe *shmem.PE, keys int) error {
	t, err := newTable(pe, 2*keys)
	for key := 1; key <= keys && err == nil; key++ {
		err = t.add(uint64(key), uint64(key))
	}
	if err != nil {
		return err
	}
	pe.Barrier()
	for key := 1 + pe.Me(); key <= keys; key += pe.Size() {
		if got, absent := t.count(uint64(key)), t.count(uint64(keys+key)); got != uint64(key*pe.Size()) || absent != 0 {
			return fmt.Errorf("key %d has the count %d, and an absent key %d", key, got, absent)
		}
	}
	if pe.Barrier(); pe.Me() == 0 {
		fmt.Printf("%d PEs counted %d keys\n", pe.Size(), keys)
	}
	return nil
}

func main() {
	keys := flag.Int("keys", 100000, "how many different keys")
	flag.Parse()
	shmem.Main(func(pe *shmem.PE) error { return run(pe, *keys) })
}
