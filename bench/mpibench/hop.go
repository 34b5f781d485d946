package main

import (
	"fmt"
	"os"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

func (j *job) mapHopLine(name string) error {
	if name == "" || j.size != 2 {
		return nil
	}
	file, err := os.OpenFile(name, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	line, err := unix.Mmap(int(file.Fd()), 0, 64, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return err
	}
	j.hopLine = (*uint32)(unsafe.Pointer(&line[0]))
	return file.Close()
}

// hop returns a column with the microseconds that a cache line takes between the two ranks.
func (j *job) hop() string {
	if j.hopLine == nil {
		return ""
	}
	best := time.Hour
	for range 4 {
		start := time.Now()
		for trips := 0; trips < 100; {
			if turn := atomic.LoadUint32(j.hopLine); int(turn%2) == j.rank {
				atomic.StoreUint32(j.hopLine, turn+1)
				trips++
			}
		}
		best = min(best, time.Since(start))
	}
	return fmt.Sprintf("\t%.4f", best.Seconds()*1e6/200)
}
