package param

import (
	"errors"
	"slices"
	"strings"
)

// ABI chooses the front for programs that the launcher cannot see into.
var ABI = declare(kind[string]{"ABI", parseABI}, Info{
	Name:    "abi",
	Default: "auto",
	Help:    "Which library a script or interpreter will load, for the launcher to replace: mpich, openmpi or standard. With auto it reads the program's dependencies, and with none it preloads nothing.",
})

func parseABI(text string) (string, error) {
	if name := strings.ToLower(text); slices.Contains([]string{"auto", "mpich", "openmpi", "standard", "none"}, name) {
		return name, nil
	}
	return "", errors.New("it must be mpich, openmpi, standard, auto or none")
}
