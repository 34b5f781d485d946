package settings

import (
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// oddSpellings are in OpenSM's help, and follow no rule.
var oddSpellings = map[string]string{"--D": "-D", "--V": "-V", "-?": "-h"}

// Respell returns args with each long flag in full, after two dashes. OpenSM
// also takes one dash, as its manual has for -maxsmps, and any start of a name
// that fits only one flag.
func Respell(flags *pflag.FlagSet, args []string) []string {
	args = slices.Clone(args)
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		word, isFlag := strings.CutPrefix(args[i], "-")
		if !isFlag {
			continue
		}
		name, _, hasValue := strings.Cut(strings.TrimPrefix(word, "-"), "=")
		var valueFollows bool
		if long := complete(flags, name); long != nil && len(word) > 1 && word[1] != '=' {
			args[i] = "--" + long.Name + strings.TrimPrefix(word, "-")[len(name):]
			valueFollows = long.NoOptDefVal == "" && !hasValue
		} else {
			if standard, listed := oddSpellings[args[i]]; listed {
				args[i], word = standard, standard[1:]
			}
			valueFollows = endsInNeed(flags, word)
		}
		if valueFollows {
			i++
		}
	}
	return args
}

// complete returns the flag with the given name, or the only one that starts with it.
func complete(flags *pflag.FlagSet, start string) *pflag.Flag {
	var fits []*pflag.Flag
	flags.VisitAll(func(f *pflag.Flag) {
		if strings.HasPrefix(f.Name, start) {
			fits = append(fits, f)
		}
	})
	if len(fits) == 1 {
		return fits[0]
	}
	return flags.Lookup(start)
}

// endsInNeed reports whether a run of short flags takes the next word as a value.
func endsInNeed(flags *pflag.FlagSet, letters string) bool {
	for i := range len(letters) {
		if f := flags.ShorthandLookup(letters[i : i+1]); f == nil || f.NoOptDefVal == "" {
			return f != nil && i == len(letters)-1
		}
	}
	return false
}
