package hosts

import (
	"fmt"
	"strings"
	"testing"

	"github.com/weft/weft/internal/param"
)

func describe(hosts []Host, err error) string {
	if err != nil {
		return err.Error()
	}
	var words []string
	for _, host := range hosts {
		words = append(words, fmt.Sprint(host.Name, ":", host.Slots))
	}
	return strings.Join(words, " ")
}

func allocation(variables ...string) ([]Host, error) {
	return Allocation(func(name string) string {
		for _, variable := range append(variables, "JOB_ID=7") {
			if value, ok := strings.CutPrefix("SLURM_"+variable, name+"="); ok {
				return value
			}
		}
		return ""
	})
}

func TestAllocation(t *testing.T) {
	for want, variables := range map[string][]string{
		"":                                    {},
		"n08:4 n09:4 n10:4 n12:3 login:1":     {"JOB_NODELIST=n[08-10,12],login", "TASKS_PER_NODE=4(x3),3,1"},
		"r1n1.x:0 r1n2.x:0 r2n1.x:0 r2n2.x:0": {"JOB_NODELIST=r[1-2]n[1-2].x"},
		"a1:4 a2:4":                           {"JOB_NODELIST=a[1-2]", "TASKS_PER_NODE=1", "JOB_CPUS_PER_NODE=8(x2)", "CPUS_PER_TASK=2"},
		"a:8":                                 {"JOB_NODELIST=a", "TASKS_PER_NODE=1", "JOB_CPUS_PER_NODE=8", "STEP_ID=0"},
		"b:2":                                 {"JOB_NODELIST=b", "TASKS_PER_NODE=2", "JOB_CPUS_PER_NODE=8", "STEP_ID=4294967290"},
	} {
		if got := describe(allocation(variables...)); got != want {
			t.Errorf("%v gives %q, want %q", variables, got, want)
		}
	}
	for _, list := range []string{"a[", "a[1", "a]", "a[2-1]", "a[]", "a,,b", "a[0-9999][0-9999]", "-a"} {
		if got, err := allocation("JOB_NODELIST=" + list); err == nil || !strings.HasPrefix(err.Error(), "SLURM_JOB_NODELIST: ") {
			t.Errorf("%q gives %v, %v", list, got, err)
		}
	}
}

func FuzzAllocation(f *testing.F) {
	f.Add("r[1-2]n[08-10,12],login", "4(x8),1")
	f.Fuzz(func(t *testing.T, list, tasks string) {
		found, _ := allocation("JOB_NODELIST="+list, "TASKS_PER_NODE="+tasks)
		for _, host := range found {
			if host.Name == "" || host.Slots < 0 || host.Slots > maxSlots {
				t.Errorf("got %+v", host)
			}
		}
	})
}

func TestPoolWithinAllocation(t *testing.T) {
	t.Setenv("SLURM_JOB_ID", "7")
	t.Setenv("SLURM_JOB_NODELIST", "n[1-2]")
	t.Setenv("SLURM_TASKS_PER_NODE", "3,2")
	for list, want := range map[string]string{
		"":                 "n1:3 n2:2",
		"N2.example.org:5": "n2:5",
		"n1,n2,N1,me@n1:2": "n1:4 n2:1",
		"n3":               `-H: "n3" is not in this Slurm job (n[1-2]); set launch_method to ssh to use it anyway`,
	} {
		listed, _ := ParseList(list, "-H") // none for ""
		pool, err := NewPool(listed, param.Defaults())
		if got := describe(pool.Hosts, err); got != want || !pool.Slurm {
			t.Errorf("%q gives %q, want %q", list, got, want)
		}
	}
}
