package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/capi/shmem/face"
	"github.com/weft/weft/internal/msg/pgas"
	"github.com/weft/weft/internal/msg/reduce"
)

// family is an operation for some types or sizes. In its C, TYPE, WIDTH, SIGNED and SCALAR
// stand for facts of the type, CTX for the context, and NAME for the routine's name.
// @entry(words) calls an entry of package face.
type family struct {
	result, name, params, body string
	types, sizes               []scalar // with neither, it is one routine
	context                    bool     // it has a form that takes a context
}

func one(result, name, params, body string) family {
	return family{result: result, name: name, params: params, body: body}
}

func families() []family {
	return slices.Concat(setup(), memory(), teams(), transfers(), atomicOperations(), watches(), collectives())
}

func setup() []family {
	all := []family{
		one("void", "shmem_init", "void", "start(NAME, SHMEM_THREAD_SERIALIZED);"),
		one("int", "shmem_init_thread", "int requested, int *provided", "start(NAME, requested); if (provided) *provided = shared.threads; return 0;"),
		one("void", "start_pes", "int npes", "(void)npes; if (!shared.depth) start(NAME, SHMEM_THREAD_SERIALIZED);"),
		one("void", "shmem_query_thread", "int *provided", "*provided = shared.threads;"),
		one("void", "shmem_finalize", "void", "finish(NAME);"),
		one("WEFT_SHMEM_NORETURN void", "shmem_global_exit", "int status", "end_job(NAME, status);"),
		one("int", "shmem_my_pe", "void", "return shared.me;"),
		one("int", "_my_pe", "void", "return shared.me;"),
		one("int", "shmem_n_pes", "void", "return shared.count;"),
		one("int", "_num_pes", "void", "return shared.count;"),
		one("int", "shmem_pe_accessible", "int pe", "return pe >= 0 && pe < shared.count;"),
		one("int", "shmem_addr_accessible", "const void *addr, int pe", "return @addr_accessible(addr, pe);"),
		one("void *", "shmem_ptr", "const void *dest, int pe", "return (void *)@ptr(dest, pe);"),
		one("void", "shmem_info_get_version", "int *major, int *minor", "*major = SHMEM_MAJOR_VERSION; *minor = SHMEM_MINOR_VERSION;"),
		one("void", "shmem_info_get_name", "char *name", "strcpy(name, SHMEM_VENDOR_STRING);"),
		// It is there for profilers to replace.
		one("void", "shmem_pcontrol", "int level, ...", "(void)level;"),
		{result: "void", name: "shmem_quiet", params: "void", body: "if (!shared.core || (CTX) != SHMEM_CTX_DEFAULT || !shared.quiet(shared.core)) @quiet(CTX);", context: true},
		{result: "void", name: "shmem_fence", params: "void", body: "@fence(CTX);", context: true},
		one("void", "shmem_set_lock", "long *lock", "@set_lock(lock);"),
		one("int", "shmem_test_lock", "long *lock", "return @test_lock(lock);"),
		one("void", "shmem_clear_lock", "long *lock", "@clear_lock(lock);"),
	}
	// Caches are coherent, so the routines that once managed them have nothing to do.
	for _, name := range [][2]string{{"clear_cache_inv", "clear_cache_line_inv"}, {"set_cache_inv", "set_cache_line_inv"}, {"udcflush", "udcflush_line"}} {
		all = append(all, one("void", "shmem_"+name[0], "void", ""), one("void", "shmem_"+name[1], "void *dest", "(void)dest;"))
	}
	return all
}

func memory() (all []family) {
	const malloc = "return (void *)@allocate(size, 1, 1, 0);"
	for _, name := range [][4]string{{"shmem_malloc", "shmem_align", "shmem_realloc", "shmem_free"}, {"shmalloc", "shmemalign", "shrealloc", "shfree"}} {
		all = append(all,
			one("void *", name[0], "size_t size", malloc),
			one("void *", name[1], "size_t alignment, size_t size", "return (void *)@allocate(size, 1, alignment, 0);"),
			one("void *", name[2], "void *ptr, size_t size", "return (void *)@reallocate(ptr, size);"),
			one("void", name[3], "void *ptr", "@free(ptr);"))
	}
	return append(all,
		one("void *", "shmem_malloc_with_hints", "size_t size, long hints", "(void)hints; "+malloc),
		one("void *", "shmem_calloc", "size_t count, size_t size", "return (void *)@allocate(count, size, 1, 1);"))
}

func teams() []family {
	const config = "const shmem_team_config_t *"
	return []family{
		one("int", "shmem_team_my_pe", "shmem_team_t team", "return @team_my_pe(team);"),
		one("int", "shmem_team_n_pes", "shmem_team_t team", "return @team_n_pes(team);"),
		one("int", "shmem_team_get_config", "shmem_team_t team, long config_mask, shmem_team_config_t *config", "return @team_get_config(team, config, config_mask);"),
		one("int", "shmem_team_translate_pe", "shmem_team_t src_team, int src_pe, shmem_team_t dest_team", "return @team_translate_pe(src_team, src_pe, dest_team);"),
		one("int", "shmem_team_split_strided", "shmem_team_t parent_team, int start, int stride, int size, "+config+"config, long config_mask, shmem_team_t *new_team",
			"return @team_split_strided(parent_team, start, stride, size, config, config_mask, new_team);"),
		one("int", "shmem_team_split_2d", "shmem_team_t parent_team, int xrange, "+config+"xaxis_config, long xaxis_mask, shmem_team_t *xaxis_team, "+
			config+"yaxis_config, long yaxis_mask, shmem_team_t *yaxis_team",
			"return @team_split_2d(parent_team, xrange, xaxis_config, xaxis_mask, xaxis_team, yaxis_config, yaxis_mask, yaxis_team);"),
		one("void", "shmem_team_destroy", "shmem_team_t team", "@team_destroy(team);"),
		one("int", "shmem_ctx_create", "long options, shmem_ctx_t *ctx", "return @ctx_create(SHMEM_TEAM_WORLD, ctx, options);"),
		one("int", "shmem_team_create_ctx", "shmem_team_t team, long options, shmem_ctx_t *ctx", "return @ctx_create(team, ctx, options);"),
		one("void", "shmem_ctx_destroy", "shmem_ctx_t ctx", "@ctx_destroy(ctx);"),
		one("int", "shmem_ctx_get_team", "shmem_ctx_t ctx, shmem_team_t *team", "return @ctx_get_team(ctx, team);"),
	}
}

func transfers() []family {
	const (
		arrays  = "TYPE *dest, const TYPE *source, "
		plain   = arrays + "size_t nelems, int pe"
		strided = arrays + "ptrdiff_t dst, ptrdiff_t sst, size_t nelems, int pe"
		signal  = arrays + "size_t nelems, uint64_t *sig_addr, uint64_t signal, int sig_op, int pe"
		out, in = "(CTX, pe, dest, source, nelems, WIDTH", "(CTX, pe, source, dest, nelems, WIDTH"
	)
	bits, all := sizes("8 16 32 64 128"), sizes("8 16 32 64 128 mem")
	return []family{
		{"void", "put", plain, "@put" + out + ");", standard, all, true},
		{"void", "get", plain, "@get" + in + ");", standard, all, true},
		{"void", "put_nbi", plain, "@put_nbi" + out + ");", standard, all, true},
		{"void", "get_nbi", plain, "@get_nbi" + in + ");", standard, all, true},
		{"void", "p", "TYPE *dest, TYPE value, int pe", "TYPE *at = DIRECT(CTX, dest); if (at) *at = value; else @put(CTX, pe, dest, &value, 1, WIDTH);", standard, nil, true},
		{"TYPE", "g", "const TYPE *source, int pe", "TYPE value, *at = DIRECT(CTX, source); if (at) return *at; @get(CTX, pe, source, &value, 1, WIDTH); return value;", standard, nil, true},
		{"void", "iput", strided, "@iput" + out + ", dst, sst);", standard, bits, true},
		{"void", "iget", strided, "@iget" + in + ", sst, dst);", standard, bits, true},
		{"void", "put_signal", signal, "@put_signal" + out + ", sig_addr, signal, sig_op);", standard, all, true},
		{"void", "put_signal_nbi", signal, "@put_signal" + out + ", sig_addr, signal, sig_op);", standard, all, true},
		one("uint64_t", "shmem_signal_fetch", "const uint64_t *sig_addr", fmt.Sprintf("return @fetch(CTX, %d, sig_addr, 8, shared.me, 0, 0);", pgas.Load)),
	}
}

func atomicOperations() (all []family) {
	const value, operand = "TYPE *dest, TYPE value, int pe", "BITS(TYPE, value), 0"
	for _, o := range []struct {
		verb                          pgas.Verb
		fetching, plain               string // each a name, and maybe an older one
		params, addr, valueAndCompare string
		types, older                  []scalar
	}{
		{pgas.Load, "fetch fetch", "", "const TYPE *source, int pe", "source", "0, 0", extended, olderExtended},
		{pgas.Store, "swap swap", "set set", value, "dest", operand, extended, olderExtended},
		{pgas.CompareAndSwap, "compare_swap cswap", "", "TYPE *dest, TYPE cond, TYPE value, int pe", "dest", "value, cond", atomics, olderAtomics},
		{pgas.Add, "fetch_inc finc", "inc inc", "TYPE *dest, int pe", "dest", "1, 0", atomics, olderAtomics},
		{pgas.Add, "fetch_add fadd", "add add", value, "dest", "value, 0", atomics, olderAtomics},
		{pgas.And, "fetch_and", "and", value, "dest", "value, 0", bitwise, nil},
		{pgas.Or, "fetch_or", "or", value, "dest", "value, 0", bitwise, nil},
		{pgas.Xor, "fetch_xor", "xor", value, "dest", "value, 0", bitwise, nil},
	} {
		words := fmt.Sprintf("(CTX, %d, %s, WIDTH, pe, %s", o.verb, o.addr, o.valueAndCompare)
		add := func(result, names, body string) {
			name, older, _ := strings.Cut(names, " ")
			if name != "" {
				all = append(all, family{result, "atomic_" + name, o.params, body, o.types, nil, true})
			}
			if older != "" {
				all = append(all, family{result, older, o.params, body, o.older, nil, false})
			}
		}
		fetching, plain := "return VALUE(TYPE, @fetch"+words+"));", "@update"+words+");"
		if addend, _, _ := strings.Cut(o.valueAndCompare, ","); o.verb == pgas.Add {
			mapped, sum := "TYPE *at = DIRECT(CTX, dest); if (at) ", "__atomic_fetch_add(at, "+addend+", __ATOMIC_SEQ_CST); "
			fetching, plain = mapped+"return "+sum+fetching, mapped+sum+"else "+plain
		}
		add("TYPE", o.fetching, fetching)
		add("void", o.plain, plain)
		all = append(all, family{"void", "atomic_" + strings.Fields(o.fetching)[0] + "_nbi", "TYPE *fetch, " + o.params, "@fetch_nbi" + words + ", fetch);", o.types, nil, true})
	}
	return append(all, one("long", "shmem_swap", "long *dest, long value, int pe", fmt.Sprintf("return @fetch(CTX, %d, dest, 8, pe, value, 0);", pgas.Store)))
}

func watches() (all []family) {
	single := func(entry, cmp string) string {
		return fmt.Sprintf("@%s(%d, ivar, 1, WIDTH, SIGNED, %s, cmp_value, 0, 0, 0);", entry, pgas.All, cmp)
	}
	const compared, changed = "TYPE *ivar, int cmp, TYPE cmp_value", "TYPE *ivar, TYPE cmp_value"
	quickTest := fmt.Sprintf("int pe = shared.me; if (DIRECT(CTX, ivar) && (unsigned)cmp <= SHMEM_CMP_GE) { "+
		"int met = COMPARE(__atomic_load_n(ivar, __ATOMIC_ACQUIRE), cmp, cmp_value); if (met || skips_glance(%d)) return met; } ", pgas.TestsPerGlance)
	asLong := strings.NewReplacer("TYPE", "long", "WIDTH", "8", "SIGNED", "1").Replace
	all = []family{
		{"void", "wait_until", compared, single("wait", "cmp"), watchable, nil, false},
		{"int", "test", compared, quickTest + "return " + single("test", "cmp"), watchable, nil, false},
		{"void", "wait", changed, single("wait", "SHMEM_CMP_NE"), watchable, nil, false},
		one("void", "shmem_wait_until", asLong(compared), asLong(single("wait", "cmp"))),
		one("void", "shmem_wait", asLong(changed), asLong(single("wait", "SHMEM_CMP_NE"))),
		one("uint64_t", "shmem_signal_wait_until", "uint64_t *sig_addr, int cmp, uint64_t cmp_value",
			fmt.Sprintf("return @wait(%d, sig_addr, 1, 8, 0, cmp, cmp_value, 0, 0, 0);", pgas.One)),
	}
	for _, how := range [][2]string{{"wait_until", "wait"}, {"test", "test"}} {
		for quantity, name := range []string{pgas.All: "all", pgas.Any: "any", pgas.Some: "some"} {
			result, lead, indicesParam, indices := "size_t", "return ", "", "0"
			switch {
			case name == "some":
				indicesParam, indices = "size_t *indices, ", "indices"
			case name == "all" && how[1] == "test":
				result = "int"
			case name == "all":
				result, lead = "void", ""
			}
			for _, form := range [][3]string{{"", "TYPE cmp_value", "cmp_value, 0"}, {"_vector", "TYPE *cmp_values", "0, cmp_values"}} {
				all = append(all, family{
					result, how[0] + "_" + name + form[0], "TYPE *ivars, size_t nelems, " + indicesParam + "const int *status, int cmp, " + form[1],
					fmt.Sprintf("%s@%s(%d, ivars, nelems, WIDTH, SIGNED, cmp, %s, status, %s);", lead, how[1], quantity, form[2], indices), watchable, nil, false,
				})
			}
		}
	}
	return all
}

func collectives() []family {
	const (
		arrays          = "TYPE *dest, const TYPE *source, "
		team, teamWords = "shmem_team_t team, ", "(team, 0, 0, 0, 0"
		set, setWords   = "int PE_start, int logPE_stride, int PE_size, ", "(ACTIVE_SET, PE_start, logPE_stride, PE_size, pSync"
		verdict         = "); return team == SHMEM_TEAM_INVALID;"
	)
	all := []family{
		one("void", "shmem_barrier_all", "void", "@barrier(SHMEM_TEAM_WORLD);"),
		one("void", "shmem_sync_all", "void", "@sync(SHMEM_TEAM_WORLD);"),
		one("int", "shmem_team_sync", "shmem_team_t team", "@sync(team"+verdict),
		one("void", "shmem_barrier", set+"long *pSync", "@barrier"+setWords+");"),
		one("void", "shmem_sync", set+"long *pSync", "@sync"+setWords+");"),
	}
	for _, c := range [][4]string{
		{"broadcast", "size_t nelems, int PE_root", "broadcast", ", PE_root"},
		{"collect", "size_t nelems", "collect", ""},
		{"fcollect", "size_t nelems", "fcollect", ""},
		{"alltoall", "size_t nelems", "alltoall", ", 1, 1"},
		{"alltoalls", "ptrdiff_t dst, ptrdiff_t sst, size_t nelems", "alltoall", ", dst, sst"},
	} {
		words := ", dest, source, nelems, WIDTH" + c[3]
		all = append(all,
			family{"int", c[0], team + arrays + c[1], "@" + c[2] + teamWords + words + verdict, standard, sizes("mem"), false},
			family{"void", c[0], arrays + c[1] + ", " + set + "long *pSync", "@" + c[2] + setWords + words + ");", nil, sizes("32 64"), false})
	}
	for _, r := range []struct {
		name  string
		op    *reduce.Op
		types []scalar
	}{
		{"and", reduce.BAnd, integers}, {"or", reduce.BOr, integers}, {"xor", reduce.BXor, integers},
		{"max", reduce.Max, standard}, {"min", reduce.Min, standard}, {"sum", reduce.Sum, scalars}, {"prod", reduce.Prod, scalars},
	} {
		words := fmt.Sprintf(", dest, source, nreduce, SCALAR, %d", slices.Index(face.Operators[:], r.op))
		all = append(all,
			family{"int", r.name + "_reduce", team + arrays + "size_t nreduce", "@reduce" + teamWords + words + verdict, r.types, nil, false},
			family{"void", r.name + "_to_all", arrays + "int nreduce, " + set + "TYPE *pWrk, long *pSync", "(void)pWrk; @reduce" + setWords + words + ");", r.types, nil, false})
	}
	return all
}
