package mpi_test

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/weft/weft/mpi"
	"github.com/weft/weft/mpi/mpitest"
)

func ok(t testing.TB, err error) {
	if err != nil {
		t.Helper()
		t.Fatal(err)
	}
}

// must is for calls that return a value too; mpitest reports the panic.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func errorOf[T any](_ T, err error) error { return err }

func same[T any](t *testing.T, what string, got, want T) {
	if !reflect.DeepEqual(got, want) {
		t.Helper()
		t.Fatalf("%s is %.300s, want %.300s", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}

// fails checks an error's class, and phrases of its message.
func fails(t *testing.T, err, class error, phrases ...string) {
	t.Helper()
	if !errors.Is(err, class) {
		t.Fatalf("got %v, want the class %q", err, class)
	}
	for _, phrase := range phrases {
		if !strings.Contains(err.Error(), phrase) {
			t.Errorf("%q does not mention %q", err, phrase)
		}
	}
}

func ramp(n, from int) []int {
	values := make([]int, n)
	for i := range values {
		values[i] = from + i
	}
	return values
}

// onSizes runs a job of each size.
func onSizes(t *testing.T, sizes []int, body func(t *testing.T, world *mpi.Comm)) {
	for _, size := range sizes {
		t.Run(fmt.Sprint("size", size), func(t *testing.T) { mpitest.Run(t, size, body) })
	}
}

// padded has gaps in memory, like the structs that real programs send.
type padded struct {
	ID       int32
	Position [3]float64
	Kind     int8
}

func paddedOf(v int) padded { return padded{int32(v), [3]float64{float64(v), 1, -float64(v)}, int8(v)} }

func paddedRamp(n, from int) []padded {
	values := make([]padded, n)
	for i := range values {
		values[i] = paddedOf(from + i)
	}
	return values
}
