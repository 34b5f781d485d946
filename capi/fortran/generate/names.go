package main

import (
	"slices"
	"strings"
)

// keyword is the standard's name for a parameter, which Fortran programs may spell out.
func (r routine) keyword(name string) string {
	object, _, _ := strings.Cut(strings.ToLower(r.Name), "_")
	lists := "addresses blocklengths dargs datatypes displacements distribs gsizes indices integers large_counts psizes requests sizes starts statuses subsizes types"
	switch {
	case slices.Contains(strings.Fields(lists), name), name == "partitions" && r.Name == "Pready_list":
		return "array_of_" + name
	case (name == "copy_fn" || name == "delete_fn") && !r.mpi1():
		return object + "_" + strings.Replace(name, "_fn", "_attr_fn", 1)
	case name == "keyval" && !r.mpi1(), name == "errhandler_fn":
		return object + "_" + name
	case name == "rdispls" && !r.has("sdispls"), name == "sdispls" && !r.has("rdispls"):
		return "displs"
	case (name == "lb" || name == "extent") && strings.Contains(r.Name, "_true_"):
		return "true_" + name
	case name == "count" && r.has("outcount"):
		return "incount"
	case name == "comm" && r.has("reorder"):
		return "comm_old"
	case name == "newcomm" && r.has("reorder"):
		topology, _, _ := strings.Cut(strings.ToLower(r.Name), "_create")
		return "comm_" + topology
	case name == "newcomm" && r.Name == "Intercomm_merge":
		return "newintracomm"
	case name == "newcomm" && object == "intercomm":
		return "newintercomm"
	case name == "peer" && r.Name == "Psend_init":
		return "dest"
	case name == "peer":
		return "source"
	case name == "assertion":
		return "assert"
	case name == "indx":
		return "index"
	}
	return name
}
