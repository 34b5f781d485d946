// Package release names the release of Weft that this process contains.
package release

import (
	"runtime/debug"
	"strings"
	"sync"
)

const module = "github.com/weft/weft"

// Unnamed stands for a build from a tree with no tag or commit to go by.
const Unnamed = "v0.0.0-devel"

// stamped is for packagers who build from an archive, and is set with the linker's -X.
var stamped string

// Name returns the module's version, which Go takes from the tag or the commit.
var Name = sync.OnceValue(func() string {
	if stamped != "" {
		return stamped
	}
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append(build.Deps, &build.Main) {
			if m.Path == module && m.Replace == nil && strings.HasPrefix(m.Version, "v") {
				return m.Version
			}
		}
	}
	return Unnamed
})
