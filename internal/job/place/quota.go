package place

import (
	"math"
	"path"
	"slices"
	"strconv"
	"strings"
)

// Quota returns how many CPUs this process's cgroups let it keep busy, rounded
// up. Without a quota it is very large.
func (m *Machine) Quota() int {
	if m.quota == 0 {
		m.quota = m.readQuota()
	}
	return m.quota
}

func (m *Machine) readQuota() int {
	quota := math.MaxInt32
	mount, group, v1 := m.cpuCgroup()
	// A limit on any ancestor applies too.
	for ; mount != ""; group = path.Dir(group) {
		dir := path.Join(mount, group)[1:]
		var limit, period string
		if v1 {
			limit, period = m.read(dir+"/cpu.cfs_quota_us"), m.read(dir+"/cpu.cfs_period_us")
		} else {
			limit, period, _ = strings.Cut(m.read(dir+"/cpu.max"), " ")
		}
		runtime, _ := strconv.Atoi(limit) // "max" and -1 mean none
		if every, _ := strconv.Atoi(period); runtime > 0 && every > 0 {
			quota = min(quota, (runtime+every-1)/every)
		}
		if group == "/" {
			break
		}
	}
	return quota
}

// cpuCgroup returns where the CPU controller is mounted, and this process's group below that.
func (m *Machine) cpuCgroup() (mount, group string, v1 bool) {
	hasCPU := func(list string) bool { return slices.Contains(strings.Split(list, ","), "cpu") }
	for line := range strings.SplitSeq(m.read("proc/self/cgroup"), "\n") {
		if fields := strings.SplitN(line, ":", 3); len(fields) == 3 && !v1 && (fields[1] == "" || hasCPU(fields[1])) {
			group, v1 = fields[2], fields[1] != ""
		}
	}
	for line := range strings.SplitSeq(m.read("proc/self/mountinfo"), "\n") {
		before, after, _ := strings.Cut(line, " - ")
		where, what := strings.Fields(before), strings.Fields(after)
		if len(where) < 5 || len(what) < 3 {
			continue
		}
		if v1 && what[0] == "cgroup" && hasCPU(what[2]) || !v1 && what[0] == "cgroup2" {
			if below, ok := strings.CutPrefix(group, where[3]); ok {
				return where[4], path.Clean("/" + below), v1
			}
		}
	}
	return "", "", false
}
