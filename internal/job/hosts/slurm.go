package hosts

import (
	"fmt"
	"strconv"
	"strings"
)

// maxHosts is several times the largest cluster.
const maxHosts = 1 << 20

// Allocation returns the hosts of the Slurm job that an environment belongs to, if any.
func Allocation(getenv func(string) string) ([]Host, error) {
	const source = "SLURM_JOB_NODELIST"
	if getenv(source) == "" || getenv("SLURM_JOB_ID") == "" {
		return nil, nil
	}
	names, err := expand(getenv(source))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	// Within a step the count of tasks is the step's, and says nothing of the job.
	slots, each := expandCounts(getenv("SLURM_TASKS_PER_NODE")), 1
	if step, err := strconv.ParseInt(getenv("SLURM_STEP_ID"), 10, 32); len(slots) != len(names) || err == nil && step >= 0 {
		slots = expandCounts(getenv("SLURM_JOB_CPUS_PER_NODE"))
		each, _ = strconv.Atoi(getenv("SLURM_CPUS_PER_TASK"))
	}
	found := make([]Host, len(names))
	for i, name := range names {
		if found[i] = (Host{Name: name, Source: source}); len(slots) == len(names) {
			found[i].Slots = max(1, slots[i]/max(1, each))
		}
		if err := checkName(name, source); err != nil {
			return nil, err
		}
	}
	return found, nil
}

// expand reads a list of hosts in Slurm's notation, such as r[1-2]n[08-10,12],login.
func expand(list string) (all []string, err error) {
	malformed := fmt.Errorf("%.60q is not a list of at most %d hosts, such as node[1-4,7]", list, maxHosts)
	stems := []string{""}
	for rest := list + ","; rest != ""; {
		end := strings.IndexAny(rest, "[],")
		if end < 0 || rest[end] == ']' {
			return nil, malformed
		}
		text, mark, endings := rest[:end], rest[end], []string{""}
		if rest = rest[end+1:]; mark == '[' {
			var ranges string
			ranges, rest, _ = strings.Cut(rest, "]")
			if endings = expandRanges(ranges); endings == nil || rest == "" {
				return nil, malformed
			}
		}
		const longestName = 255
		if len(all)+len(stems)*len(endings) > maxHosts || len(stems[0])+len(text) > longestName {
			return nil, malformed
		}
		var longer []string
		for _, stem := range stems {
			for _, ending := range endings {
				longer = append(longer, stem+text+ending)
			}
		}
		if stems = longer; mark == ',' {
			all, stems = append(all, stems...), []string{""}
		}
	}
	return all, nil
}

// expandRanges reads 08-10,12, and returns nil if it cannot.
func expandRanges(ranges string) (numbers []string) {
	for part := range strings.SplitSeq(ranges, ",") {
		from, to, isRange := strings.Cut(part, "-")
		if !isRange {
			to = from
		}
		first, err1 := strconv.ParseUint(from, 10, 31)
		last, err2 := strconv.ParseUint(to, 10, 31)
		if err1 != nil || err2 != nil || first > last || len(from) > 20 || len(numbers)+int(last-first) >= maxHosts {
			return nil
		}
		for n := first; n <= last; n++ {
			numbers = append(numbers, fmt.Sprintf("%0*d", len(from), n))
		}
	}
	return numbers
}

// expandCounts reads 4(x2),3, and returns nil if it cannot.
func expandCounts(list string) (counts []int) {
	for part := range strings.SplitSeq(list, ",") {
		number, repeat, repeated := strings.Cut(strings.TrimSuffix(part, ")"), "(x")
		if !repeated {
			repeat = "1"
		}
		count, err1 := strconv.ParseUint(number, 10, 20)
		times, err2 := strconv.ParseUint(repeat, 10, 20)
		if err1 != nil || err2 != nil || len(counts)+int(times) > maxHosts {
			return nil
		}
		for range times {
			counts = append(counts, int(count))
		}
	}
	return counts
}
