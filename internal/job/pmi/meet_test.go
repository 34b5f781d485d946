package pmi

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/job/pmi/release"
	"github.com/weft/weft/internal/job/pmi/wire"
)

// table is a launcher that says nothing of hosts.
type table struct {
	size   int
	values sync.Map
	fences [2]sync.WaitGroup
}

type seat struct {
	*table
	rank, fenced int
}

func (s *seat) describe() (wire.Place, int, error) { return wire.Place{Rank: s.rank}, s.size, nil }
func (*seat) finalize() error                      { return nil }
func (*seat) abort(int)                            {}

func (s *seat) put(key string, value []byte) error {
	s.values.Store(fmt.Sprint(key, s.rank), value)
	return nil
}

func (s *seat) get(rank int, key string) ([]byte, error) {
	value, _ := s.values.Load(fmt.Sprint(key, rank))
	return value.([]byte), nil
}

func (s *seat) fence() error {
	s.fences[s.fenced].Done()
	s.fences[s.fenced].Wait()
	s.fenced++
	return nil
}

func TestRanksMeetWithoutAMap(t *testing.T) {
	launcher := &table{size: 3}
	launcher.fences[0].Add(launcher.size)
	launcher.fences[1].Add(launcher.size)
	clients, failures := make([]*Client, launcher.size), make([]error, launcher.size)
	var ranks sync.WaitGroup
	for rank := range clients {
		ranks.Go(func() { clients[rank], failures[rank] = meet(&seat{table: launcher, rank: rank}) })
	}
	ranks.Wait()
	var first, segment unix.Stat_t
	for rank, c := range clients {
		if failures[rank] != nil {
			t.Fatal(failures[rank])
		}
		if err := errors.Join(unix.Fstat(clients[0].Segment, &first), unix.Fstat(c.Segment, &segment), c.Finalize()); err != nil {
			t.Fatal(err)
		}
		if c.Rank != rank || c.Hosts.Count() != 1 || c.Secret != clients[0].Secret || c.Secret == [32]byte{} || segment.Ino != first.Ino {
			t.Errorf("rank %d is %+v", rank, c)
		}
	}

	value, _ := launcher.values.Load(jobKey + "0")
	ours := fmt.Sprint(release.Name(), " ", wire.Version)
	launcher.values.Store(jobKey+"0", bytes.Replace(value.([]byte), []byte(ours), []byte("v9.0.0 99"), 1))
	if err := readJob(&seat{table: launcher}, &wire.Place{Rank: 2}); err == nil || !strings.Contains(err.Error(), "and rank 0 has Weft v9.0.0") {
		t.Errorf("another release gives %v", err)
	}
}
