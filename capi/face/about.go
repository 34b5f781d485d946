package face

import (
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"

	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/info"
)

func libraryVersion(space textSpace) int {
	release := "(unknown release)"
	if build, ok := debug.ReadBuildInfo(); ok {
		release = build.Main.Version
	}
	text := fmt.Sprintf("Weft %s, MPI %d.%d %s ABI, %s", release, MPI_VERSION, MPI_SUBVERSION, abiName(), runtime.Version())
	return space.write(text, int(dialect.libraryVersion))
}

func processorName(space textSpace) (int, error) {
	host, err := os.Hostname()
	return space.write(host, int(dialect.processorName)), err
}

// describeTypes adds a key such as mpi_aint_size for each type.
func describeTypes(i *info.Info, suffix string, value func(*datatype.Type) string, list ...*datatype.Type) *info.Info {
	for _, t := range list {
		setFacts(i, strings.ToLower(t.Name())+suffix, value(t))
	}
	return i
}

func describeSizes(list ...*datatype.Type) *info.Info {
	return describeTypes(new(info.Info), "_size", func(t *datatype.Type) string { return strconv.FormatInt(t.Size(), 10) }, list...)
}

func abiInfo() handle {
	return infos.add(describeSizes(datatype.Aint, datatype.Count, datatype.Offset))
}

func fortranInfo() handle {
	sizes := describeSizes(datatype.Logical, datatype.Integer, datatype.Real, datatype.DoublePrecision)
	return infos.add(describeTypes(sizes, "_supported", func(*datatype.Type) string { return "true" },
		datatype.Logical1, datatype.Logical2, datatype.Logical4, datatype.Logical8, datatype.Logical16,
		datatype.Integer1, datatype.Integer2, datatype.Integer4, datatype.Integer8, datatype.Integer16,
		datatype.Real2, datatype.Real4, datatype.Real8, datatype.Real16,
		datatype.Complex4, datatype.Complex8, datatype.Complex16, datatype.Complex32, datatype.DoubleComplex))
}

// The standard lets a Fortran layer describe its compiler only to a library that
// does not know one yet.
func fortranIsSettled() error {
	return errs.New(errs.ABI, "Fortran's types and booleans are already set, as gfortran has them by default")
}

func setFortranInfo(*info.Info) error { return fortranIsSettled() }

func setFortranBooleans(int, uintptr, uintptr) error { return fortranIsSettled() }

func fortranBooleans(size int, truth, falsehood uintptr) (bool, error) {
	if size < 1 || size > 16 || size&(size-1) != 0 {
		return false, errs.New(errs.Arg, "logical_size %d is not 1, 2, 4, 8 or 16", size)
	}
	one := array[byte]{truth, "logical_true"}.first(int64(size))
	clear(one)
	one[0] = 1
	clear(array[byte]{falsehood, "logical_false"}.first(int64(size)))
	return true, nil
}
