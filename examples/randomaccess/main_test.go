package main

import (
	"testing"

	"github.com/weft/weft/shmem"
)

func TestNoUpdateIsLost(t *testing.T) {
	if err := shmem.Local(4, func(pe *shmem.PE) error {
		_, err := run(pe, 10000)
		return err
	}); err != nil {
		t.Error(err)
	}
}
