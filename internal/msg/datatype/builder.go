package datatype

import "github.com/weft/weft/internal/msg/errs"

// builder assembles a type from blocks of older ones.
type builder struct {
	checked
	bounds    bounds
	signature signature
	parts     sequence
	size      int64
	// Blocks of the same type and length share a layout.
	blocks map[block]piece
}

type block struct {
	length int64
	old    *Type
}

// add appends length consecutive elements of old at a displacement in bytes.
func (b *builder) add(displacement, length int64, old *Type) {
	b.addStrided(displacement, 1, 0, length, old)
}

// addStrided appends count such blocks, stride bytes apart.
func (b *builder) addStrided(displacement, count, stride, length int64, old *Type) {
	if count == 0 || length == 0 {
		return
	}
	low, high := b.reach(count, stride)
	first, last := b.reach(length, old.Extent())
	c := &b.checked
	b.bounds.include(c, &old.bounds, c.add(c.add(low, first), displacement), c.add(c.add(high, last), displacement))
	b.size = c.add(b.size, c.mul(count, c.mul(length, old.size)))
	if b.overflowed || old.size == 0 {
		return
	}
	b.signature.extend(c, count*length, old)
	p := b.block(length, old).repeat(count, stride)
	p.offset += displacement
	b.parts.add(p)
}

func (b *builder) block(length int64, old *Type) piece {
	if length == 1 || old.array == nil {
		return old.repeat(length, old.Extent())
	}
	p, ok := b.blocks[block{length, old}]
	if !ok {
		if b.blocks == nil {
			b.blocks = map[block]piece{}
		}
		p = old.repeat(length, old.Extent())
		b.blocks[block{length, old}] = p
	}
	return p
}

// resize replaces the bounds by sticky ones.
func (b *builder) resize(lower, extent int64) {
	b.bounds.lower, b.bounds.upper, b.bounds.sticky = lower, b.checked.add(lower, extent), true
}

func (b *builder) build(r recipe) (*Type, error) {
	b.sub(b.bounds.upper, b.bounds.lower)
	b.sub(b.bounds.trueUpper, b.bounds.trueLower)
	if b.overflowed {
		return nil, errTooLarge()
	}
	return b.assemble(r), nil
}

func (b *builder) assemble(r recipe) *Type {
	t := &Type{piece: b.parts.join(), bounds: b.bounds, signature: b.signature, recipe: r}
	t.seal(t)
	return t.finish()
}

func errTooLarge() error {
	return errs.New(errs.Arg, "the datatype's size or bounds do not fit in 64 bits")
}
