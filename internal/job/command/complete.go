package command

import "strings"

// Complete returns the flags that start with a word, each with a tab and its help.
func Complete(word string) (choices []string) {
	for _, f := range flags() {
		if name := dashed(strings.Fields(f.names)[0]); f.help != "" && strings.HasPrefix(word, "-") && strings.HasPrefix(name, word) {
			choices = append(choices, name+"\t"+f.help)
		}
	}
	return choices
}
