package param

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// inert lists common Open MPI settings that choose or tune parts which Weft
// does not have.
var inert = []string{
	"pml", "mtl", "osc", "coll", "io", "oob", "ras", "smsc", "spml", "memory", "routed",
	"oob_tcp_if_include", "oob_tcp_if_exclude",
	"btl_openib_allow_ib", "btl_base_warn_component_unused",
	"btl_vader_single_copy_mechanism", "coll_hcoll_enable", "coll_ucc_enable",
	"mpi_leave_pinned", "mpi_warn_on_fork", "opal_warn_on_missing_libcuda",
	"orte_base_help_aggregate", "orte_keep_fqdn_hostnames", "orte_tmpdir_base",
	"rmaps_base_oversubscribe",
}

// frameworks are the first words of Open MPI's thousands of other settings.
var frameworks = []string{
	"accelerator", "atomic", "bml", "btl", "coll", "ess", "fbtl", "fcoll", "fs", "gds", "grpcomm", "hwloc", "io", "iof",
	"mca", "memheap", "memory", "mpi", "mpool", "mtl", "odls", "ompi", "oob", "op", "opal", "orte", "osc", "oshmem",
	"plm", "pmix", "pml", "prte", "psec", "ptl", "ras", "rcache", "rmaps", "routed", "scoll", "sharedfp", "shmem", //nolint:misspell // scoll is a name
	"smsc", "spml", "sshmem", "state", "topo",
	"allocator", "backtrace", "compress", "crcp", "crs", "dl", "errmgr", "event", "filem", "hook", "if", "memchecker",
	"memcpy", "part", "patcher", "pstat", "reachable", "regx", "rml", "rtc", "rte", "schizo", "snapc", "sstore",
	"common", "threads", "timer", "vprotocol",
}

// Inert returns the Open MPI settings that are accepted in silence and have no effect.
func Inert() []string { return slices.Clone(inert) }

func canonical(name string) string { return strings.ReplaceAll(strings.ToLower(name), "-", "_") }

func find(name string) *Info {
	for _, info := range declared {
		if info.Name == name || slices.Contains(info.OpenMPI, name) {
			return info
		}
	}
	return nil
}

// Lookup returns the tunable with that name, ours or Open MPI's.
func Lookup(name string) (*Info, error) {
	name = canonical(name)
	if info := find(name); info != nil {
		return info, nil
	} else if isPortsName(name) {
		return TCPPorts.Info, nil
	}
	if slices.Contains(inert, name) {
		return nil, fmt.Errorf("%s is a setting of Open MPI that has no effect in Weft", name)
	}
	if meant := nearest(name, len(name)/3); meant != "" {
		return nil, fmt.Errorf("no tunable is named %.60q; did you mean %s?", name, meant)
	}
	return nil, fmt.Errorf("no tunable is named %.60q; `weft info` lists them", name)
}

// nearest returns the known name that is fewest edits away, if that is at most limit.
func nearest(name string, limit int) (best string) {
	if len(name) > 100 {
		return ""
	}
	var known []string
	for _, info := range declared {
		known = append(append(known, info.Name), info.OpenMPI...)
	}
	for _, candidate := range append(known, inert...) {
		if apart := len(name) - len(candidate); max(apart, -apart) > limit {
			continue
		}
		if edits := levenshtein.ComputeDistance(name, candidate); edits <= limit {
			best, limit = candidate, edits-1
		}
	}
	return best
}

// slip returns the known name that name is most likely a typing error for.
func slip(name string) string {
	// These are close to known names, and are settings of Open MPI all the same.
	if slices.Contains(frameworks, name) || slices.Contains([]string{"btl_openib_if_exclude", "ptl_tcp_if_include", "ptl_tcp_if_exclude"}, name) {
		return ""
	}
	return nearest(name, min(2, len(name)/4))
}

// isOpenMPIs reports whether name looks like one of Open MPI's settings.
func isOpenMPIs(name string) bool {
	framework, _, _ := strings.Cut(name, "_")
	return slices.Contains(inert, name) || slices.Contains(frameworks, framework) && slip(name) == ""
}
