package main

import (
	"regexp"
	"slices"
	"strings"

	"github.com/weft/weft/capi/table"
)

// meanings are the sets of constants that an integer or a pointer may hold, as patterns
// of their names. Each becomes a pair of C functions, such as rank_in and rank_out.
var meanings = [][2]string{
	{"rank", "ANY_SOURCE|PROC_NULL|ROOT"}, {"tag", "ANY_TAG"}, {"buffer", "IN_PLACE|BUFFER_AUTOMATIC"},
	{"code", "ERR_.*"}, {"tool_code", "T_ERR_.*"}, {"weights", "UNWEIGHTED|WEIGHTS_EMPTY"}, {"level", "THREAD_.*"},
	{"order", "ORDER_.*"}, {"distribution", "DISTRIBUTE_(NONE|BLOCK|CYCLIC)"}, {"combiner", "COMBINER_.*"},
	{"typeclass", "TYPECLASS_.*"}, {"likeness", "IDENT|CONGRUENT|SIMILAR|UNEQUAL"}, {"topology", "CART|GRAPH|DIST_GRAPH"},
	{"split", "COMM_TYPE_.*"}, {"lock", "LOCK_.*"}, {"assertion_bit", "MODE_NO.*"}, {"amode_bit", "MODE_[^N].*"},
	{"whence", "SEEK_.*"}, {"displacement", "DISPLACEMENT_CURRENT"},
	{"predefined_key", "KEYVAL_INVALID|TAG_UB|IO|HOST|WTIME_IS_GLOBAL|APPNUM|LASTUSEDCODE|UNIVERSE_SIZE|WIN_(BASE|DISP_UNIT|SIZE|CREATE_FLAVOR|MODEL)"},
	{"pvar", "T_PVAR_ALL_HANDLES"}, {"safety", "T_CB_.*"}, {"ordering", "T_SOURCE_.*"}, {"verbosity", "T_VERBOSITY_.*"},
	{"bind", "T_BIND_.*"}, {"scope", "T_SCOPE_.*"}, {"pvar_class", "T_PVAR_CLASS_.*"},
}

// permutation pairs an ABI's values of one meaning with the standard's. A number that is a
// constant in only one of them is paired with one that is a constant in only the other. So
// a wrong value stays wrong, and any value survives the way there and back.
func permutation(a table.ABI, pattern string) (theirs, ours []int) {
	names := regexp.MustCompile("^MPIX?_(" + pattern + ")$")
	for _, family := range table.AllConstants() {
		for _, c := range family.Values {
			// Added codes follow the ABI's own last one, so that one needs no translation.
			if names.MatchString(c.Name) && c.Name != "MPI_ERR_LASTCODE" {
				theirs, ours = append(theirs, a.Value(c)), append(ours, c.Value)
			}
		}
	}
	only := func(these, those []int) []int {
		return slices.DeleteFunc(slices.Clone(these), func(value int) bool { return slices.Contains(those, value) })
	}
	return slices.Concat(theirs, only(ours, theirs)), slices.Concat(ours, only(theirs, ours))
}

// parameterMeanings go by the parameter's name, or first by the function's and the parameter's.
var parameterMeanings = func() map[string]string {
	byName := map[string]string{"Abort.errorcode": "", "Comm_rank.rank": "", "Get_address.location": ""}
	for meaning, names := range map[string]string{
		"rank": "dest source root peer rank target_rank rank_source rank_dest ranks1 ranks2 " +
			"Dist_graph_create_adjacent.sources Dist_graph_create_adjacent.destinations Dist_graph_neighbors.sources Dist_graph_neighbors.destinations",
		"tag": "tag sendtag recvtag", "code": "errorcode errorclass error", "level": "required provided",
		"buffer": "buf buffer buffer_addr sendbuf recvbuf inbuf inoutbuf", "weights": "weights sourceweights destweights",
		"order": "order", "distribution": "distribs", "darg": "dargs", "combiner": "combiner", "typeclass": "typeclass",
		"likeness": "result", "topology": "Topo_test.status", "split": "split_type", "lock": "lock_type", "assertion": "assertion",
		"amode": "amode", "whence": "whence", "displacement": "File_set_view.disp", "key": "keyval", "deleter": "delete_fn",
		"pvar": "T_pvar_start.handle T_pvar_stop.handle T_pvar_reset.handle", "safety": "cb_safety", "ordering": "ordering",
		"verbosity": "verbosity", "bind": "bind", "scope": "scope", "pvar_class": "var_class",
	} {
		for name := range strings.FieldsSeq(names) {
			byName[name] = meaning
		}
	}
	return byName
}()

var handleType = regexp.MustCompile(`\bMPI_(Comm|Datatype|Errhandler|File|Group|Info|Message|Op|Request|Session|Win)\b`)

// meaningOf is empty for a parameter that all ABIs pass alike.
func meaningOf(f table.Function, p table.Param) string {
	switch {
	case strings.Contains(p.Kind.C, "MPI_Status"):
		return "status"
	case p.Kind.C == "MPI_Message":
		return "message"
	case p.Kind.C == "MPI_Request":
		return "request"
	case handleType.MatchString(p.Kind.C):
		return "handle"
	}
	if meaning, ok := parameterMeanings[f.Name+"."+p.Name]; ok {
		return meaning
	}
	return parameterMeanings[p.Name]
}

// lengths are those of the arrays that a front translates. The core asks it for the
// datatypes of an all-to-all and the infos of a spawn, whose numbers only the core knows.
var lengths = map[string]string{
	"requests": "count", "statuses": "count", "types": "count", "datatypes": "max_datatypes",
	"array_of_datatypes": "num_elements ? *num_elements : 0",
	"ranks1":             "n", "ranks2": "n", "distribs": "ndims", "dargs": "ndims",
	"Dist_graph_create_adjacent.sources": "indegree", "Dist_graph_create_adjacent.destinations": "outdegree",
	"Dist_graph_neighbors.sources": "maxindegree", "Dist_graph_neighbors.destinations": "maxoutdegree",
}

var readByTheCore = []string{"sendtypes", "recvtypes", "array_of_info"}

func lengthOf(f table.Function, p table.Param) string {
	if length, ok := lengths[f.Name+"."+p.Name]; ok {
		return length
	}
	return lengths[p.Name]
}
