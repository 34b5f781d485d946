package partition

import (
	"errors"
	"fmt"
	"slices"

	"github.com/weft/weft/internal/ib/conf"
)

// Change replaces, adds or removes one partition of a running manager. It lasts
// until the file's own definition of that key is edited: the later word wins.
type Change struct {
	Key        uint16
	Definition string // in the grammar of the file; empty removes the partition
	Replaces   string // what the file said of the key at the time
}

// ErrUnknown says that there is no such partition.
var ErrUnknown = errors.New("no such partition")

// MaxDefinition bounds the text of a change. It holds the GUIDs of a full subnet.
const MaxDefinition = 4 << 20

// Find returns the partition with the given name or P_Key, or nil.
func (p *Policy) Find(nameOrKey string) *Partition {
	if key, err := conf.Number(nameOrKey, 1, 0xFFFF); err == nil {
		return p.withKey(uint16(key) & keyMask)
	}
	for _, part := range p.Partitions {
		if part.Name == nameOrKey && nameOrKey != "" {
			return part
		}
	}
	return nil
}

func (p *Policy) withKey(key uint16) *Partition {
	if i := slices.IndexFunc(p.Partitions, func(part *Partition) bool { return part.Key == key }); i >= 0 {
		return p.Partitions[i]
	}
	return nil
}

func (p *Policy) definitionOf(key uint16) string {
	if part := p.withKey(key); part != nil {
		return part.Definition
	}
	return ""
}

// Current returns the changes that the file, whose policy is p, has not overtaken, and the others.
func (p *Policy) Current(changes []Change) (current, overtaken []Change) {
	for _, c := range changes {
		if c.Replaces == p.definitionOf(c.Key) {
			current = append(current, c)
		} else {
			overtaken = append(overtaken, c)
		}
	}
	return current, overtaken
}

// With returns the policy after some changes.
func (p *Policy) With(changes []Change) (*Policy, error) {
	if len(changes) == 0 {
		return p, nil
	}
	next := &Policy{Partitions: slices.Clone(p.Partitions)}
	if p.Open {
		next, _ = Parse("", openDefinition) // a constant
	}
	for _, c := range changes {
		at := slices.IndexFunc(next.Partitions, func(part *Partition) bool { return part.Key == c.Key })
		if c.Definition == "" {
			if at > 0 {
				next.Partitions = slices.Delete(next.Partitions, at, at+1)
			}
			continue
		}
		part, err := c.parse()
		if err != nil {
			return nil, err
		}
		if at < 0 {
			next.Partitions = append(next.Partitions, part)
		} else {
			next.Partitions[at] = part
		}
	}
	return next, nil
}

// statementsOfOne parses a text that may define only one partition.
func statementsOfOne(text string) ([]*definition, error) {
	if len(text) > MaxDefinition {
		return nil, fmt.Errorf("the definition is larger than %d MiB", MaxDefinition>>20)
	}
	all, err := statements("definition", text)
	if err == nil && len(all) == 0 {
		err = errors.New(`the definition is empty; one looks like "storage=0x10, ipoib: ALL=full;"`)
	}
	for _, d := range all {
		if d.name != all[0].name || d.key != 0 && d.key != all[0].key {
			return nil, d.start.Errorf("this begins a second partition; give one at a time")
		}
	}
	return all, err
}

func (c Change) parse() (*Partition, error) {
	all, err := statementsOfOne(c.Definition)
	if err != nil {
		return nil, err
	}
	if c.Key == 0 || c.Key > keyMask {
		return nil, fmt.Errorf("%#x is not a P_Key", c.Key)
	}
	for _, d := range all {
		d.key = c.Key
	}
	policy, err := merge(all)
	if err != nil {
		return nil, err
	}
	return policy.withKey(c.Key), nil
}

// Define returns the changes to the file's policy p, with one more. A definition
// without a P_Key keeps that of its name, or gets the highest that is free.
func (p *Policy) Define(changes []Change, text string) ([]Change, error) {
	now, err := p.With(changes)
	if err != nil {
		return nil, err
	}
	all, err := statementsOfOne(text)
	if err != nil {
		return nil, err
	}
	key, namesake := all[0].key, now.Find(all[0].name)
	switch {
	case key == 0 && all[0].name == "":
		return nil, errors.New("the partition needs a name or a P_Key")
	case key == 0 && namesake != nil:
		key = namesake.Key
	case namesake != nil && namesake.Key != key:
		return nil, fmt.Errorf("partition %.40q has P_Key %#04x; remove it first to give it another", namesake.Name, namesake.Key)
	}
	// The file's own keys are generated from the bottom.
	for free := uint16(DefaultKey); key == 0; free-- {
		if free == 0 {
			return nil, errors.New("all 32,767 P_Keys are in use")
		}
		if now.withKey(free) == nil && p.withKey(free) == nil {
			key = free
		}
	}
	if holder := now.withKey(key); holder != nil && key != DefaultKey && holder.Name != all[0].name && holder.Name != "" {
		return nil, fmt.Errorf("P_Key %#04x belongs to partition %.40q; remove that first", key, holder.Name)
	}
	change := Change{Key: key, Definition: text, Replaces: p.definitionOf(key)}
	if _, err := change.parse(); err != nil {
		return nil, err
	}
	return append(without(changes, key), change), nil
}

// Remove returns the changes to the file's policy p, less one partition.
func (p *Policy) Remove(changes []Change, nameOrKey string) ([]Change, error) {
	now, err := p.With(changes)
	if err != nil {
		return nil, err
	}
	part := now.Find(nameOrKey)
	switch {
	case part == nil:
		return nil, fmt.Errorf("%w: %.40q", ErrUnknown, nameOrKey)
	case part.Key == DefaultKey:
		return nil, errors.New("the default partition cannot be removed, as hosts reach the manager through it")
	case p.withKey(part.Key) == nil:
		return without(changes, part.Key), nil
	}
	return append(without(changes, part.Key), Change{Key: part.Key, Replaces: p.definitionOf(part.Key)}), nil
}

func without(changes []Change, key uint16) []Change {
	return slices.DeleteFunc(slices.Clone(changes), func(c Change) bool { return c.Key == key })
}
