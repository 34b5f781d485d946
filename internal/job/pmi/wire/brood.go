package wire

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Brood is a job that a rank wants started.
type Brood struct {
	Port     string // where its parents wait
	Dir      string // the rank's working directory
	Commands []Command
}

// Command is one of a brood's programs.
type Command struct {
	Args  []string // with the program's name first
	Ranks int
	Info  [][2]string // keys and values
}

// Message returns the Spawn that asks for b. Its text is words that end in NUL, and
// its numbers are each command's ranks, arguments and keys.
func (b *Brood) Message() (Message, error) {
	m, words := Message{Kind: Spawn}, []string{b.Port, b.Dir}
	for _, c := range b.Commands {
		m.Numbers, words = append(m.Numbers, c.Ranks, len(c.Args), len(c.Info)), append(words, c.Args...)
		for _, pair := range c.Info {
			words = append(words, pair[:]...)
		}
	}
	if i := slices.IndexFunc(words, func(word string) bool { return strings.Contains(word, "\x00") }); i >= 0 {
		return m, fmt.Errorf("%.60q holds a NUL, which no argument can", words[i])
	}
	m.Text = strings.Join(words, "\x00")
	return m, nil
}

// ReadBrood is the inverse of Brood.Message.
func ReadBrood(m Message) (b Brood, err error) {
	malformed := errors.New("malformed request to spawn")
	words := strings.Split(m.Text, "\x00")
	if len(words) < 2 || len(m.Numbers) == 0 || len(m.Numbers)%3 != 0 {
		return b, malformed
	}
	b.Port, b.Dir, words = words[0], words[1], words[2:]
	total := 0
	for n := range slices.Chunk(m.Numbers, 3) {
		ranks, args, keys := n[0], n[1], n[2]
		if ranks < 0 || args < 1 || args > len(words) || keys < 0 || keys > (len(words)-args)/2 {
			return b, malformed
		}
		if total += ranks; ranks > MaxRanks || total > MaxRanks {
			return b, fmt.Errorf("a job can have at most %d ranks", MaxRanks)
		}
		c := Command{Args: words[:args:args], Ranks: ranks}
		for words = words[args:]; len(c.Info) < keys; words = words[2:] {
			c.Info = append(c.Info, [2]string(words))
		}
		b.Commands = append(b.Commands, c)
	}
	return b, nil
}
