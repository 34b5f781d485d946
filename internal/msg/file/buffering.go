package file

import (
	"slices"
	"unsafe"

	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/engine"
)

// buffering is a collective access in two phases. The range of the file is cut into
// aligned windows, and each aggregator takes a domain of consecutive ones, one in
// each round. The ranks tell it where their bytes of that window lie, and it moves the
// window to or from the file in one piece.
type buffering struct {
	transfer
	post    courier
	shares  []share
	whole   *share
	rounds  int64
	failure error // this rank's first; it still takes part to the end

	aggregators []party // those whose domains this rank's share meets
	clients     []party // those whose shares meet this rank's domain, if it has one
	domain      int64
	parcels     []parcel

	image, packed *scratch
	cover         cover
}

// party is one end of the traffic between a client and an aggregator.
type party struct {
	rank   int
	domain int64 // of an aggregator
	from   int64 // the offset in the transfer of its next byte for an aggregator

	// In this round:
	active bool
	header struct{ runs, size int64 }
	runs   []datatype.Runs
	packed uintptr // where an aggregator holds a client's bytes
}

func newBuffering(t transfer, post courier, shares []share, whole *share) *buffering {
	b := &buffering{transfer: t, post: post, shares: shares, whole: whole, image: borrow(0), packed: borrow(0)}
	windows := (whole.high-1)/t.tuning.window - whole.low/t.tuning.window + 1
	b.rounds = (windows-1)/t.tuning.aggregators + 1
	domains, me := (windows-1)/b.rounds+1, t.file.comm.Rank()
	for domain := range domains {
		rank := int(domain * int64(len(shares)) / domains)
		low, _ := b.window(domain, 0)
		_, high := b.window(domain, b.rounds-1)
		if shares[me].meets(low, high) {
			b.aggregators = append(b.aggregators, party{rank: rank, domain: domain, from: t.below(low, 0)})
		}
		if rank != me {
			continue
		}
		b.domain = domain
		for client := range shares {
			if shares[client].meets(low, high) {
				b.clients = append(b.clients, party{rank: client})
			}
		}
		if t.Write && whole.size >= whole.high-whole.low {
			t.file.disk.reserve(low, high-low)
		}
	}
	return b
}

func (b *buffering) release() {
	b.packed.release()
	b.image.release()
}

// window returns the range of the file that a domain's aggregator handles in a round.
func (b *buffering) window(domain, round int64) (low, high int64) {
	size, whole := b.tuning.window, b.whole
	index := whole.low/size + domain*b.rounds + round
	if index > (whole.high-1)/size {
		return whole.high, whole.high
	}
	return max(index*size, whole.low), index*size + min(size, whole.high-index*size)
}

func (b *buffering) run() error {
	step := b.read
	if b.Write {
		step = b.write
	}
	for round := range b.rounds {
		if err := b.announce(round); err != nil {
			return err
		}
		if err := step(round); err != nil {
			return err
		}
	}
	return nil
}

// add adds a message to the next exchange, unless it is empty or for this rank itself.
func (b *buffering) add(p *party, incoming bool, span engine.Span) {
	if p.active && span.Size > 0 && p.rank != b.file.comm.Rank() {
		b.parcels = append(b.parcels, parcel{span, p.rank, incoming})
	}
}

func (b *buffering) exchange() error {
	parcels := b.parcels
	if b.parcels = parcels[:0]; len(parcels) == 0 {
		return nil
	}
	return b.post.exchange(parcels)
}

func spanAt(addr uintptr, size int64) engine.Span {
	return engine.Span{View: datatype.Bytes(addr), Size: size}
}

func (p *party) headerSpan() engine.Span {
	return spanAt(uintptr(unsafe.Pointer(&p.header)), int64(unsafe.Sizeof(p.header)))
}

func (p *party) runsSpan() engine.Span {
	return spanAt(addressOf(p.runs), p.header.runs*int64(unsafe.Sizeof(datatype.Runs{})))
}

// announce tells each aggregator how much this rank has in its window, and leaves the
// lists of runs in the next exchange.
func (b *buffering) announce(round int64) error {
	me := b.file.comm.Rank()
	own := new(party)
	for i := range b.aggregators {
		p := &b.aggregators[i]
		low, high := b.window(p.domain, round)
		p.from, p.header.size, p.runs = p.from+p.header.size, 0, p.runs[:0]
		if p.active = b.shares[me].meets(low, high); p.active {
			p.header.size = b.below(min(high, b.shares[me].high), p.from)
			p.runs = slices.AppendSeq(p.runs, b.inFile(0, low).Runs(b.start+p.from, p.header.size))
		}
		if p.header.runs = int64(len(p.runs)); p.rank == me {
			own = p
		}
		b.add(p, false, p.headerSpan())
	}
	low, high := b.window(b.domain, round)
	for i := range b.clients {
		p := &b.clients[i]
		p.active, p.header.runs, p.header.size = b.shares[p.rank].meets(low, high), 0, 0
		b.add(p, true, p.headerSpan())
	}
	if err := b.exchange(); err != nil {
		return err
	}

	packed := int64(0)
	for i := range b.clients {
		packed += b.clients[i].header.size
	}
	b.packed.resize(packed)
	addr := b.packed.addr()
	for i := range b.clients {
		p := &b.clients[i]
		if p.rank == me {
			p.header, p.runs, p.from = own.header, own.runs, own.from
			continue
		}
		p.runs = slices.Grow(p.runs[:0], int(p.header.runs))[:p.header.runs]
		p.packed, addr = addr, addr+uintptr(p.header.size)
		b.add(p, true, p.runsSpan())
	}
	for i := range b.aggregators {
		b.add(&b.aggregators[i], false, b.aggregators[i].runsSpan())
	}
	return nil
}

// addData adds the round's data to the next exchange.
func (b *buffering) addData() {
	for i := range b.clients {
		p := &b.clients[i]
		b.add(p, b.Write, spanAt(p.packed, p.header.size))
	}
	for i := range b.aggregators {
		p := &b.aggregators[i]
		b.add(p, !b.Write, engine.Span{View: b.memory, Offset: p.from, Size: p.header.size})
	}
}

// used returns the part of its window in which an aggregator's clients have bytes.
func (b *buffering) used() (low, high int64) {
	low = b.tuning.window
	for i := range b.clients {
		if p := &b.clients[i]; p.header.size > 0 {
			low, high = min(low, p.runs[0].At), max(high, p.runs[len(p.runs)-1].End())
		}
	}
	return low, high
}

// shuffle copies between the clients' bytes and an image of the window.
func (b *buffering) shuffle(image uintptr, start int64) {
	for i := range b.clients {
		p := &b.clients[i]
		if p.rank == b.file.comm.Rank() {
			b.copyWith(b.inFile(image, start), p.from, p.header.size)
			continue
		}
		packed := p.packed
		for j := range p.runs {
			r := &p.runs[j]
			if b.Write {
				r.Unpack(image, packed)
			} else {
				r.Pack(image, packed)
			}
			packed += uintptr(r.Size())
		}
	}
}

// access runs an aggregator's access to the used part of its window, unless it has none
// or has failed before. The image holds just that part.
func (b *buffering) access(round int64, move func(start, low int64) error) {
	start, _ := b.window(b.domain, round)
	low, high := b.used()
	if high == 0 || b.failure != nil {
		return
	}
	b.image.resize(high - low)
	if d := &b.file.disk; d.alwaysLocks {
		b.failure = d.exclusively(b.Write, start+low, start+high, func() error { return move(start, low) })
	} else {
		b.failure = move(start, low)
	}
}

func (b *buffering) read(round int64) error {
	if err := b.exchange(); err != nil {
		return err
	}
	b.access(round, func(start, low int64) error {
		err := b.file.disk.fetch(b.image, b.image.size(), start+low)
		b.shuffle(b.image.addr()-uintptr(low), start)
		return err
	})
	b.addData()
	return b.exchange()
}

func (b *buffering) write(round int64) error {
	b.addData()
	if err := b.exchange(); err != nil {
		return err
	}
	b.access(round, b.store)
	return nil
}

// store writes the clients' bytes, which lie from low on in the window at start.
func (b *buffering) store(start, low int64) error {
	d, image, at := &b.file.disk, b.image, start+low
	b.cover.mark(b.clients, low, image.size())
	whole := b.cover.from(0) == image.size()
	if !whole && d.mayRewrite() {
		if err := d.fetch(image, image.size(), at); err != nil {
			return err
		}
		whole = true
	}
	b.shuffle(image.addr()-uintptr(low), start)
	for done := int64(0); done < image.size(); done = b.cover.next(done) {
		n := image.size()
		if !whole {
			n = b.cover.from(done)
		}
		if _, err := d.move(true, image.addr()+uintptr(done), n, at+done); err != nil {
			return err
		}
		done += n
	}
	if b.hastens(b.whole.size) {
		d.hasten(at, image.size())
	}
	return nil
}
