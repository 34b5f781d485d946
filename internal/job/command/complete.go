package command

import (
	"slices"
	"strings"

	"github.com/weft/weft/internal/param"
)

// Complete returns the flags that start with a word, or after --mca the tunables. Each has a
// tab and its help.
func Complete(before []string, word string) (choices []string) {
	switch {
	case hasProgram(before):
	case len(before) > 0 && strings.HasPrefix(before[len(before)-1], "-") && strings.HasSuffix(before[len(before)-1], "mca"):
		for _, tunable := range param.All() {
			choices = append(choices, tunable.Name+"\t"+tunable.Help)
		}
	case strings.HasPrefix(word, "-"):
		for _, f := range flags() {
			if f.help != "" {
				choices = append(choices, dashed(strings.Fields(f.names)[0])+"\t"+f.help)
			}
		}
	}
	return slices.DeleteFunc(choices, func(choice string) bool { return !strings.HasPrefix(choice, word) })
}

// hasProgram reports whether the words end among a program's own arguments.
func hasProgram(words []string) (has bool) {
	for i := 0; i < len(words); i++ {
		if word := words[i]; has || word == "--" || !strings.HasPrefix(word, "-") {
			has = word != ":"
		} else if f, err := findFlag(word); err == nil {
			i += len(strings.Fields(f.values))
		}
	}
	return has
}
