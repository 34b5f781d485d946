package face

import (
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/info"
	"github.com/weft/weft/internal/param"
)

type infoTable struct{ table[info.Info] }

var infos infoTable

func predefineInfos() {
	infos.handleKind = handleKind{"info object", MPI_INFO_NULL, errs.Info}
	infos.predefined[MPI_INFO_ENV] = describeStart(os.Args)
}

// optional gives nil, which reads as empty, for MPI_INFO_NULL alone.
//
//nolint:unparam // the thunks name every parameter
func (t *infoTable) optional(word uintptr, name string) *info.Info {
	if word == MPI_INFO_NULL {
		return nil
	}
	return t.in(word, name)
}

// setFacts sets keys and values, given in turn. It leaves out a value that is too
// long to be one, rather than give part of it.
func setFacts(i *info.Info, facts ...string) *info.Info {
	for at := 0; at < len(facts); at += 2 {
		_ = i.Set(facts[at], strings.Clone(facts[at+1]))
	}
	return i
}

var threadLevels = map[int]string{
	MPI_THREAD_SINGLE: "MPI_THREAD_SINGLE", MPI_THREAD_FUNNELED: "MPI_THREAD_FUNNELED",
	MPI_THREAD_SERIALIZED: "MPI_THREAD_SERIALIZED", MPI_THREAD_MULTIPLE: "MPI_THREAD_MULTIPLE",
}

// describeStart returns the part of MPI_INFO_ENV that is known before MPI_Init.
func describeStart(args []string) *info.Info {
	i := setFacts(new(info.Info), "arch", runtime.GOARCH, memoryKindsKey, memoryKinds)
	if len(args) > 0 {
		setFacts(i, "command", args[0], "argv", strings.Join(args[1:], " "))
	}
	if host, err := os.Hostname(); err == nil {
		setFacts(i, "host", host)
	}
	if dir, err := os.Getwd(); err == nil {
		setFacts(i, "wdir", dir)
	}
	return i
}

const memoryKindsKey = "mpi_memory_alloc_kinds"

// grantMemoryKinds returns those of a list of kinds that can be buffers, and after
// them the others that can.
func grantMemoryKinds(requested string) string {
	var granted []string
	for kind := range strings.SplitSeq(requested+","+memoryKinds, ",") {
		kind = strings.TrimSpace(kind)
		base, _, _ := strings.Cut(kind, ":")
		if slices.Contains(strings.Split(memoryKinds, ","), base) && !slices.Contains(granted, kind) {
			granted = append(granted, kind)
		}
	}
	return strings.Join(granted, ",")
}

func worldsMemoryKinds() string { return grantMemoryKinds(param.MemoryAllocKinds.Get(currentParams())) }

func infoCreate() handle { return infos.add(new(info.Info)) }

func infoCreateEnv(argc int, argv uintptr) handle {
	if argc <= 0 || argv == 0 {
		return infos.add(describeStart(os.Args))
	}
	var args []string
	for _, arg := range (array[uintptr]{argv, "argv"}).first(int64(argc)) {
		args = append(args, cString(arg))
	}
	return infos.add(describeStart(args))
}

func infoDup(i *info.Info) handle { return infos.add(i.Clone()) }

func infoFree(v variable[info.Info]) {
	v.refusePredefined()
	v.free()
}

func infoSet(i *info.Info, key, value string) error {
	if len(key) >= int(dialect.infoKey) {
		return errs.New(errs.InfoKey, "the key has %d bytes; the limit is %d", len(key), dialect.infoKey-1)
	}
	return i.Set(key, value)
}

func infoDelete(i *info.Info, key string) error { return i.Delete(key) }

func infoKeyCount(i *info.Info) int { return i.Len() }

func infoKey(i *info.Info, n int, space textSpace) error {
	key, err := i.Key(n)
	if err == nil {
		space.write(key, int(dialect.infoKey))
	}
	return err
}

func infoGetString(i *info.Info, key string, size *intCell, space textSpace) (bool, error) {
	if *size < 0 {
		return false, errs.New(errs.Arg, "buflen %d is negative", *size)
	}
	value, found := i.Get(key)
	if found {
		if *size > 0 {
			space.write(value, int(*size))
		}
		size.set(len(value) + 1)
	}
	return found, info.CheckKey(key)
}

func infoGet(i *info.Info, key string, length int, space textSpace) (bool, error) {
	if length < 0 {
		return false, errs.New(errs.Arg, "valuelen %d is negative", length)
	}
	value, found := i.Get(key)
	if found {
		space.write(value, length+1)
	}
	return found, info.CheckKey(key)
}

func infoValueLength(i *info.Info, key string, length *intCell) (bool, error) {
	value, found := i.Get(key)
	if found {
		length.set(len(value))
	}
	return found, info.CheckKey(key)
}
