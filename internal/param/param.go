// Package param declares every tunable once, and reads their values from
// files, the environment and the command line.
package param

//go:generate go run ./gendoc ../../docs/tunables.md

import (
	"slices"
	"strings"
)

// Info describes a tunable to its users.
type Info struct {
	Name    string
	Help    string
	Default string   // as a user would write it
	OpenMPI []string // Open MPI's names for the same thing
	Also    string   // a variable that other launchers read for the same thing
	Type    string   // filled in by declare

	parse func(string) (any, error)
}

// Variable returns the environment variable that sets the tunable.
func (i *Info) Variable() string { return ownPrefix + strings.ToUpper(i.Name) }

// Param is a tunable whose values have type T.
type Param[T any] struct {
	*Info
	fallback T
}

// Get returns the tunable's value in set.
func (p Param[T]) Get(set *Set) T {
	if s, ok := set.find(p.Info); ok {
		return s.value.(T)
	}
	return p.fallback
}

// declared is complete once the package is initialised.
var declared []*Info

func declare[T any](kind kind[T], info Info) Param[T] {
	fallback, err := kind.parse(info.Default)
	if err != nil {
		panic("default of " + info.Name + ": " + err.Error())
	}
	info.Type = kind.name
	info.parse = func(text string) (any, error) { return kind.parse(text) }
	declared = append(declared, &info)
	return Param[T]{&info, fallback}
}

// All returns every tunable, by name.
func All() []*Info {
	return slices.SortedFunc(slices.Values(declared), func(a, b *Info) int { return strings.Compare(a.Name, b.Name) })
}
