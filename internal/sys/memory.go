package sys

import (
	"math"
	"os"
	"path"
	"strconv"
	"strings"
)

// FreeMemory is how many more bytes this process can fill before the kernel kills
// something, by the machine's memory and the limits of its cgroups.
func FreeMemory() int64 {
	free := int64(math.MaxInt64)
	if available, ok := figure("/proc/meminfo", "MemAvailable:"); ok {
		swap, _ := figure("/proc/meminfo", "SwapFree:")
		free = (available + swap) << 10
	}
	groups, _ := os.ReadFile("/proc/self/cgroup") // without it, no limit is known
	for line := range strings.Lines(string(groups)) {
		_, line, _ = strings.Cut(strings.TrimSpace(line), ":")
		switch controller, group, _ := strings.Cut(line, ":"); controller {
		case "":
			free = min(free, roomInGroup("/sys/fs/cgroup", group, "memory.max", "anon ", "shmem "))
		case "memory":
			free = min(free, roomInGroup("/sys/fs/cgroup/memory", group, "memory.limit_in_bytes", "total_rss ", "total_shmem "))
		}
	}
	return max(free, 0)
}

// roomInGroup is the least that a cgroup or one above it has left. Cached files give
// way, so only the uses that are named count.
func roomInGroup(root, group, limitFile string, uses ...string) int64 {
	room := int64(math.MaxInt64)
	for group = path.Join("/", group); ; group = path.Dir(group) {
		if left, ok := figure(path.Join(root, group, limitFile), ""); ok {
			for _, use := range uses {
				used, _ := figure(path.Join(root, group, "memory.stat"), use)
				left -= used
			}
			room = min(room, left)
		}
		if group == "/" {
			return room
		}
	}
}

// figure returns the number after a label that starts a line of a file.
func figure(file, label string) (int64, bool) {
	text, _ := os.ReadFile(file) // a missing file has no such line
	for line := range strings.Lines(string(text)) {
		if rest, ok := strings.CutPrefix(line, label); ok {
			n, err := strconv.ParseInt(strings.TrimSuffix(strings.TrimSpace(rest), " kB"), 10, 64)
			return n, err == nil
		}
	}
	return 0, false
}
