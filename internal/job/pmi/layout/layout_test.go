package layout

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestMapAgreesWithItsSource(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		hostOf := rapid.SliceOfN(rapid.IntRange(3, 6), 1, 40).Draw(t, "hosts")
		built, hosts := New(hostOf)
		m, err := FromNumbers(built.Numbers())
		if err != nil || m.Size() != len(hostOf) || m.Count() != len(hosts) {
			t.Fatalf("%v, %v for hosts %v", m, err, hosts)
		}
		want := make([][]int32, len(hosts))
		for rank, host := range hostOf {
			if hosts[m.Of(rank)] != host {
				t.Fatalf("%v has rank %d on host %d", m, rank, m.Of(rank))
			}
			want[m.Of(rank)] = append(want[m.Of(rank)], int32(rank))
		}
		for host := range hosts {
			if got := m.Ranks(host); !slices.Equal(got, want[host]) {
				t.Fatalf("host %d has %v, want %v", host, got, want[host])
			}
		}
	})
}

func TestRegularJobsNeedOneBlock(t *testing.T) {
	for name, host := range map[string]func(int) int{
		"by slot": func(rank int) int { return rank / 60 },
		"by node": func(rank int) int { return rank % 1000 },
	} {
		hostOf := make([]int, 65536)
		for rank := range hostOf {
			hostOf[rank] = host(rank)
		}
		if m, _ := New(hostOf); len(m) != 1 {
			t.Errorf("%s: %d blocks", name, len(m))
		}
	}
}
