package topo

import (
	"regexp"
	"sync"
)

// Pattern compiles a regular expression when it is first used, so that programs
// that read no such file start sooner.
func Pattern(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}
