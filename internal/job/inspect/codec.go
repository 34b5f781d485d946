package inspect

import (
	"errors"
	"strings"

	"github.com/weft/weft/internal/job/pmi/wire"
)

// codec moves a Look to or from a message's numbers and text. Packages that do so by
// reflection would cost every rank memory and time to start.
type codec struct {
	numbers         []int
	texts           []string
	reading, failed bool
}

// Message returns the Tell that answers a round with l.
func (l *Look) Message(round int) wire.Message {
	c := codec{numbers: []int{round}}
	c.look(l)
	return wire.Message{Kind: Tell, Numbers: c.numbers, Text: strings.Join(c.texts, "\x00")}
}

// ReadLook is the inverse of Look.Message.
func ReadLook(m wire.Message) (l Look, round int, err error) {
	c := codec{numbers: m.Numbers, texts: strings.Split(m.Text, "\x00"), reading: true}
	c.ints(&round)
	if c.look(&l); c.failed || len(c.numbers)+len(c.texts) > 0 {
		return Look{}, round, errors.New("malformed account of a rank")
	}
	return l, round, nil
}

func move[T any](c *codec, list *[]T, value *T) {
	switch {
	case !c.reading:
		*list = append(*list, *value)
	case len(*list) == 0:
		c.failed = true
	default:
		*value, *list = (*list)[0], (*list)[1:]
	}
}

func (c *codec) ints(numbers ...*int) {
	for _, number := range numbers {
		move(c, &c.numbers, number)
	}
}

func (c *codec) text(text *string) {
	plain := strings.ReplaceAll(*text, "\x00", " ")
	if move(c, &c.texts, &plain); c.reading {
		*text = plain
	}
}

func (c *codec) flag(flag *bool) {
	number := 0
	if *flag {
		number = 1
	}
	c.ints(&number)
	*flag = number != 0
}

func list[T any](c *codec, items *[]T, each func(*T)) {
	count := len(*items)
	c.ints(&count)
	for i := 0; i < count && !c.failed; i++ {
		if c.reading {
			*items = append(*items, *new(T))
		}
		each(&(*items)[i])
	}
}

func (c *codec) look(l *Look) {
	c.ints(&l.Job, &l.Rank, &l.Size, &l.Callers, &l.Mark, &l.Threads, &l.Patience, &l.Omitted)
	c.flag(&l.Still)
	c.flag(&l.Unbuffered)
	c.text(&l.Doubt)
	c.text(&l.Goroutines)
	list(c, &l.Ties, func(job *int) { c.ints(job) })
	list(c, &l.Comms, func(p *Progress) { c.ints(&p.Key, &p.Blocking, &p.Nonblocking) })
	list(c, &l.Waits, func(w *Wait) {
		c.text(&w.Call)
		c.ints(&w.Omitted)
		c.flag(&w.Any)
		list(c, &w.Ops, func(op *Op) {
			c.op(op)
			list(c, &op.Near, c.op)
		})
	})
	for _, ops := range []*[]Op{&l.Pending, &l.Early, &l.Locks} {
		list(c, ops, c.op)
	}
}

func (c *codec) op(op *Op) {
	c.ints((*int)(&op.Kind), &op.Peer.Job, &op.Peer.Rank, &op.Tag, &op.Bytes, &op.Comm.Key)
	c.text(&op.Comm.Name)
	c.text(&op.What)
}
