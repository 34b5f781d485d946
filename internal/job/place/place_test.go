package place

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"pgregory.net/rapid"
)

// shape is a made-up host. As on x86, the first threads of all cores are
// numbered before the second ones, unless adjacent is set.
type shape struct {
	sockets, nodes, cores, threads int // each within the one before
	adjacent                       bool
}

func (s shape) machine(allowed List) *Machine {
	cores := s.sockets * s.nodes * s.cores
	span := func(first, count int) (list List) {
		for core := first; core < first+count; core++ {
			for thread := range s.threads {
				if s.adjacent {
					list = append(list, core*s.threads+thread)
				} else {
					list = append(list, core+thread*cores)
				}
			}
		}
		return list.tidy()
	}
	root := fstest.MapFS{}
	write := func(value any, format string, args ...any) {
		root["sys/devices/system/"+fmt.Sprintf(format, args...)] = &fstest.MapFile{Data: fmt.Appendln(nil, value)}
	}
	write(fmt.Sprint("0-", s.sockets*s.nodes-1), "node/has_cpu")
	for core := range cores {
		around := func(count int) List { return span(core/count*count, count) }
		write(around(s.cores), "node/node%d/cpulist", core/s.cores)
		for _, cpu := range around(1) {
			write(around(1), "cpu/cpu%d/topology/thread_siblings_list", cpu)
			write(around(s.nodes*s.cores), "cpu/cpu%d/topology/core_siblings_list", cpu)
			write(3, "cpu/cpu%d/cache/index3/level", cpu)
			write(around(s.cores), "cpu/cpu%d/cache/index3/shared_cpu_list", cpu)
		}
	}
	if allowed == nil {
		allowed = span(0, cores)
	}
	return NewMachine(root, allowed)
}

type memoryLedger map[int]int

func (l memoryLedger) Claim(cpu, most int) int {
	others := l[cpu]
	if others <= most {
		l[cpu]++
	}
	return others
}

func describe(m *Machine, mapBy, bindTo string, ranks int, ledger Ledger) string {
	var p Policy
	mapBy, rankBy, ranked := strings.Cut(mapBy, " ")
	err := p.SetMapBy(mapBy)
	if err == nil {
		err = p.SetBindTo(bindTo)
	}
	if err == nil && ranked {
		err = p.SetRankBy(rankBy)
	}
	var plan Plan
	if err == nil {
		plan, err = Place(m, p, ranks, ledger)
	}
	if err != nil {
		return err.Error()
	}
	text := ""
	for _, spot := range plan.Spots {
		text += fmt.Sprintf("%d[%v] ", spot.Home, spot.Mask)
	}
	return fmt.Sprint(text, "of ", plan.CPUs)
}

func TestPlace(t *testing.T) {
	laptop, server, epyc := shape{1, 1, 2, 2, true}, shape{2, 1, 4, 2, false}, shape{2, 2, 2, 1, false}
	for _, c := range []struct {
		shape                  shape
		allowed, mapBy, bindTo string
		ranks                  int
		want                   string
	}{
		{laptop, "", "", "", 2, "0[0-3] 2[0-3] of 4"},
		{laptop, "", "", "", 3, "0[0-3] 1[0-3] 2[0-3] of 4"},
		{laptop, "0,2", "", "", 4, "0[0,2] 2[0,2] 0[0,2] 2[0,2] of 2"},
		{server, "2-5", "", "", 8, "2[2-3] 3[2-3] 2[2-3] 3[2-3] 4[4-5] 5[4-5] 4[4-5] 5[4-5] of 4"},
		{laptop, "", "hwthread", "hwthread", 2, "0[0] 1[1] of 2"},
		{laptop, "", "slot:PE=2:HWTCPUS", "", 2, "0[0-1] 2[2-3] of 4"},
		{laptop, "", "", "core", 2, "0[0-1] 2[2-3] of 4"},
		{server, "", "", "", 2, "0[0-15] 1[0-15] of 16"},
		{server, "", "", "", 4, "0[0-3,8-11] 1[0-3,8-11] 4[4-7,12-15] 5[4-7,12-15] of 16"},
		{server, "", "", "none", 3, "0[0-15] 1[0-15] 4[0-15] of 16"},
		{server, "1-4", "", "", 4, "1[1-4] 2[1-4] 3[1-4] 4[1-4] of 4"},
		{server, "2-5", "", "", 4, "2[2-3] 3[2-3] 4[4-5] 5[4-5] of 4"},
		{server, "", "core", "core", 3, "0[0,8] 1[1,9] 2[2,10] of 6"},
		{server, "0-7", "socket", "", 3, "0[0-3] 4[4-7] 1[0-3] of 8"},
		{server, "0-7", "package fill", "core", 4, "0[0] 1[1] 4[4] 5[5] of 4"},
		{server, "", "socket:PE=2", "", 3, "0[0-1,8-9] 4[4-5,12-13] 2[2-3,10-11] of 12"},
		{server, "0-7", "slot:pe=3", "core", 2, "0[0-2] 3[3-5] of 6"},
		{server, "0-7", "socket:PE=3", "none", 2, "0[0-7] 4[0-7] of 8"},
		{server, "0-7", "socket:PE=4", "", 3, "0[0-3] 4[4-7] 0[0-3] of 8"},
		{server, "3-7", "socket:PE=2", "", 2, "4[4-5] 6[6-7] of 4"},
		{server, "0-7", "ppr:2:socket:PE=2", "", 4, "0[0-1] 2[2-3] 4[4-5] 6[6-7] of 8"},
		{server, "0-7", "ppr:1:socket", "", 3, "3 ranks do not fit: 1 a socket makes 2"},
		{server, "", "socket:PE=5", "", 1, "PE=5 asks for more cores than this job may use in one socket (CPUs 0-15)"},
		{epyc, "", "", "", 3, "0[0-7] 2[0-7] 4[0-7] of 8"},
		{epyc, "", "", "", 4, "0[0-1] 2[2-3] 4[4-5] 6[6-7] of 8"},
		{epyc, "", "L3cache", "", 2, "0[0-1] 2[2-3] of 4"},
		{epyc, "", "numa", "socket:overload-allowed", 3, "0[0-3] 2[0-3] 4[4-7] of 8"},
	} {
		allowed, _ := ParseList(c.allowed)
		if got := describe(c.shape.machine(allowed), c.mapBy, c.bindTo, c.ranks, memoryLedger{}); got != c.want {
			t.Errorf("%+v\ngot %s", c, got)
		}
	}
	if got := describe(NewMachine(fstest.MapFS{}, List{1, 2}), "socket", "core", 2, memoryLedger{}); got != "1[1] 2[2] of 2" {
		t.Errorf("without sysfs: %s", got)
	}
}

func TestJobsKeepApart(t *testing.T) {
	machine, ledger := shape{2, 1, 4, 1, false}.machine(nil), memoryLedger{}
	for _, want := range []string{"0[0-3] of 4", "4[4-7] of 4", "0[0-3] of 4"} {
		if got := describe(machine, "socket:PE=4", "", 1, ledger); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestDefaultPlacement(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		upTo := func(most int) int { return rapid.IntRange(1, most).Draw(t, "n") }
		s := shape{upTo(2), upTo(3), upTo(4), upTo(3), upTo(2) == 1}
		allowed := List(rapid.SliceOfN(rapid.SampledFrom(s.machine(nil).Allowed), 1, 100).Draw(t, "allowed")).tidy()
		m, ledger, total := s.machine(allowed), memoryLedger{}, 0
		cores := m.partition(Core)
		cpusUsed, coresUsed := map[int]bool{}, map[int]bool{}
		for range upTo(3) {
			ranks := upTo(2 * len(allowed))
			plan, err := Place(m, Policy{}, ranks, ledger)
			if err != nil {
				t.Fatal(err)
			}
			load := map[int]int{}
			for _, spot := range plan.Spots {
				if !spot.Mask.Has(spot.Home) || !slices.Equal(spot.Mask.Intersect(allowed), spot.Mask) {
					t.Fatalf("%+v is outside %v", spot, allowed)
				}
				if len(cores.groups) > 1 && len(spot.Mask) <= len(cores.around(spot.Home)) {
					t.Fatalf("%+v is confined to one core", spot)
				}
				cpusUsed[spot.Home], coresUsed[cores.index[spot.Home]] = true, true
				load[spot.Home]++
			}
			for _, cpu := range allowed {
				if extra := load[cpu] - ranks/len(allowed); extra < 0 || extra > 1 {
					t.Fatalf("uneven load %v", load)
				}
			}
			total += ranks
			if len(cpusUsed) < min(total, len(allowed)) || len(coresUsed) < min(total, len(cores.groups)) {
				t.Fatalf("%d ranks use only CPUs %v of %v", total, cpusUsed, allowed)
			}
		}
	})
}

func TestHostLedger(t *testing.T) {
	cpu := maxCPUs + os.Getpid() // one that no real job uses
	var jobs [3]HostLedger
	claim := func(job, most, want int) {
		t.Helper()
		if got := jobs[job].Claim(cpu, most); got != want {
			t.Fatalf("job %d saw %d others, want %d", job, got, want)
		}
	}
	claim(0, 0, 0)
	claim(1, 0, 1) // refused
	claim(1, 1, 1)
	claim(2, 0, 2)
	jobs[0].Release()
	claim(2, 0, 1) // the second seat is seen behind the free first one
	jobs[1].Release()
	claim(2, 0, 0)
	jobs[2].Release()
}

func TestQuota(t *testing.T) {
	const v2 = "30 20 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw\n"
	for name, c := range map[string]struct {
		files map[string]string
		want  int
	}{
		"none": {nil, math.MaxInt32},
		"v2, on an ancestor": {map[string]string{
			"proc/self/cgroup": "0::/pod/app\n", "proc/self/mountinfo": v2,
			"sys/fs/cgroup/pod/app/cpu.max": "max 100000\n", "sys/fs/cgroup/pod/cpu.max": "250000 100000\n",
		}, 3},
		"v1 beside v2, mounted at the group": {map[string]string{
			"proc/self/cgroup":    "5:cpuset:/x\n4:cpu,cpuacct:/docker/a\n0::/\n",
			"proc/self/mountinfo": v2 + "31 20 0:27 /docker/a /cg/cpu ro - cgroup cgroup rw,cpu,cpuacct\n",

			"cg/cpu/cpu.cfs_quota_us": "50000\n", "cg/cpu/cpu.cfs_period_us": "100000\n",
		}, 1},
	} {
		root := fstest.MapFS{}
		for path, text := range c.files {
			root[path] = &fstest.MapFile{Data: []byte(text)}
		}
		m := NewMachine(root, List{0, 1, 2, 3})
		plan, err := Place(m, Policy{}, 4, memoryLedger{})
		if err != nil || m.Quota() != c.want || plan.CPUs != min(4, c.want) || (Policy{}).Slots(m) != plan.CPUs {
			t.Errorf("%s: quota %d, %d CPUs, %v", name, m.Quota(), plan.CPUs, err)
		}
	}
}

func FuzzList(f *testing.F) {
	f.Add("0-3,8,7\n")
	f.Add("1-9223372036854775807")
	f.Fuzz(func(t *testing.T, text string) {
		if list, err := ParseList(text); err == nil {
			if again, err := ParseList(list.String()); err != nil || !slices.Equal(again, list) {
				t.Errorf("%v came back as %v, %v", list, again, err)
			}
		}
	})
}

func FuzzPolicy(f *testing.F) {
	f.Add("ppr:2:socket:PE=2,hwtcpus fill", "core:overload-allowed", uint8(3))
	f.Add("numa:pe=9223372036854775807", "", uint8(200))
	m := shape{2, 2, 2, 2, false}.machine(List{0, 1, 2, 5, 8, 9, 15})
	f.Fuzz(func(t *testing.T, mapBy, bindTo string, ranks uint8) {
		if got := describe(m, mapBy, bindTo, int(ranks)+1, memoryLedger{}); strings.Contains(got, "[] ") && !strings.HasPrefix(got, "cannot") {
			t.Errorf("a rank has no CPU: %s", got)
		}
	})
}
