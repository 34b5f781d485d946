package file

import (
	"bytes"
	"cmp"
	"errors"
	flags "flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"unsafe"

	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/info"
	"github.com/weft/weft/internal/msg/jobtest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// hostCounts are how many hosts the ranks of a job are dealt out to.
var hostCounts = []int{1, 2}

func runJob(t *testing.T, size, hosts int, body func(world *comm.Comm) error) {
	t.Helper()
	ranks := jobtest.New(t, comm.NewJobOn, size, jobtest.Settings{HostOf: func(rank int) int { return rank % hosts }})
	jobtest.Run(t, ranks, func(p *comm.Process) error { return body(p.World) })
}

func hintsOf(pairs ...string) *info.Info {
	hints := new(info.Info)
	for i := 0; i < len(pairs); i += 2 {
		_ = hints.Set(pairs[i], pairs[i+1])
	}
	return hints
}

func bufferOf(b []byte) comm.Buffer {
	return comm.GoBuffer(unsafe.Pointer(unsafe.SliceData(b)), int64(len(b)), datatype.Byte)
}

// scenario is a write and a read by every rank, each through a view of its own.
type scenario struct {
	before               []byte // what the file holds at first
	parts                []part
	hints                *info.Info
	prefix               string
	caching              caching
	locks                lockReach // what to take a file system that always locks for
	collective, blocking bool
	atomic, gappyMemory  bool
}

type part struct {
	view      View
	offset    int64
	positions []int64 // in the file, of each byte
}

// Ranks write the same byte at the same position, so that their overlaps have one result.
func written(position int64) byte { return byte(position%251 + 1) }

func newScenario(r *rand.Rand, ranks int) *scenario {
	choose := func(values ...string) string { return values[r.IntN(len(values))] }
	s := &scenario{
		prefix: choose("", "", "", "nfs:"), caching: []caching{local, coherent}[r.IntN(2)],
		collective: r.IntN(4) > 0, blocking: r.IntN(3) > 0, atomic: r.IntN(8) == 0, gappyMemory: r.IntN(3) == 0,
		hints: hintsOf("cb_buffer_size", choose("4096", "5000", "16384", "1048576"), "cb_nodes", choose("1", "2", "8"),
			"collective_buffering", choose("true", "true", "automatic", "false")),
	}
	if !s.atomic {
		s.locks = lockReach(r.IntN(3))
	}
	grain := []int64{1, 1, 8, 24, 512, 4096}[r.IntN(6)]
	grains := 1 + r.Int64N(min(200, 64<<10/grain))
	tiles := 1 + r.Int64N(max([]int64{4 << 10, 40 << 10, 300 << 10}[r.IntN(3)]/(grain*grains), 1))
	s.before = bytes.Repeat([]byte{0xff}, r.IntN(int(2*tiles*grains*grain)))

	// Each grain of a tile goes to a rank, at times to none or to two.
	indexes, cyclic, holes, overlaps := make([][]int64, ranks+1), r.IntN(2) == 0, r.IntN(2), r.IntN(3) == 0
	for i := range grains {
		owner := r.IntN(ranks + holes)
		if cyclic {
			owner = int(i) % (ranks + holes)
		}
		indexes[owner] = append(indexes[owner], i)
		if other := r.IntN(ranks); overlaps && other != owner && r.IntN(4) == 0 {
			indexes[other] = append(indexes[other], i)
		}
	}
	displacement, whole := r.Int64N(3)*r.Int64N(5000), r.IntN(2) == 0
	for _, own := range indexes[:ranks] {
		picked := must(datatype.IndexedBlock(1, own, must(datatype.Contiguous(grain, datatype.Byte))))
		tile := must(datatype.Resized(picked, 0, grains*grain)).Commit()
		p := part{view: View{displacement, datatype.Byte, tile, Native}}
		for i := range tiles * tile.Size() {
			p.positions = append(p.positions, displacement+(i/tile.Size()*grains+own[i%tile.Size()/grain])*grain+i%grain)
		}
		if n := int64(len(p.positions)); !whole && n > 0 {
			p.offset = r.Int64N(n)
			p.positions = p.positions[p.offset : p.offset+r.Int64N(n-p.offset+1)]
		}
		s.parts = append(s.parts, p)
	}
	return s
}

func (s *scenario) after() []byte {
	content := slices.Clone(s.before)
	for _, p := range s.parts {
		for _, at := range p.positions {
			content = append(content, make([]byte, max(at+1-int64(len(content)), 0))...)
			content[at] = written(at)
		}
	}
	return content
}

// access moves data, and returns the bytes that it moved.
func (s *scenario) access(f *File, writes bool, p *part, data []byte) (int64, error) {
	a := &Access{Kind{writes, s.collective, Explicit}, p.offset, bufferOf(data)}
	spread := make([]byte, 2*len(data))
	if s.gappyMemory {
		for i, b := range data {
			spread[2*i] = b
		}
		a.Buffer = comm.GoBuffer(unsafe.Pointer(unsafe.SliceData(spread)), 1, must(datatype.Vector(int64(len(data)), 1, 2, datatype.Byte)).Commit())
		defer func() {
			for i := range data {
				data[i] = spread[2*i]
			}
		}()
	}
	if s.blocking {
		status, err := f.Do(a)
		return status.Bytes, err
	}
	request, err := f.Start(a)
	status, failure := f.comm.Process().Wait(&request)
	return status.Bytes, cmp.Or(err, failure)
}

// read checks a read of a file with some content, which may end before the read does.
func (s *scenario) read(f *File, p *part, content []byte) error {
	got, want := bytes.Repeat([]byte{0xfe}, len(p.positions)), bytes.Repeat([]byte{0xfe}, len(p.positions))
	within, _ := slices.BinarySearch(p.positions, int64(len(content)))
	for i, at := range p.positions[:within] {
		want[i] = content[at]
	}
	if n, err := s.access(f, false, p, got); err != nil || n != int64(within) || !bytes.Equal(got, want) {
		return fmt.Errorf("read %d bytes, not %d, or the wrong ones: %w", n, within, err)
	}
	return nil
}

func (s *scenario) play(world *comm.Comm, path string) error {
	if world.Rank() == 0 {
		if err := os.WriteFile(path, s.before, 0o600); err != nil {
			return err
		}
	}
	f, err := Open(world, s.prefix+path, ReadWrite|DeleteOnClose, s.hints, nil)
	if err != nil {
		return err
	}
	if s.caching != local || s.prefix != "" {
		f.disk.caching, f.disk.maps = max(f.disk.caching, s.caching), false
	}
	if s.prefix != "" && s.locks != untried {
		f.disk.locks = s.locks
	}
	p, after := &s.parts[world.Rank()], s.after()
	if err := cmp.Or(f.SetView(p.view, nil), f.SetAtomic(s.atomic), s.read(f, p, s.before), world.Barrier()); err != nil {
		return err
	}
	data := make([]byte, len(p.positions))
	for i, at := range p.positions {
		data[i] = written(at)
	}
	if n, err := s.access(f, true, p, data); err != nil || n != int64(len(data)) {
		return fmt.Errorf("wrote %d bytes of %d: %w", n, len(data), err)
	}
	if err := cmp.Or(world.Barrier(), s.read(f, p, after)); err != nil {
		return err
	}
	if !bytes.Equal(must(os.ReadFile(path)), after) {
		return errors.New("the file is wrong")
	}
	return f.Close()
}

func TestRandomAccessesAgreeWithAModel(t *testing.T) {
	for _, ranks := range []int{1, 2, 3, 5} {
		for _, hosts := range hostCounts {
			var scenarios []*scenario
			for seed := range *seeds {
				scenarios = append(scenarios, newScenario(rand.New(rand.NewPCG(uint64(seed), uint64(2*ranks+hosts))), ranks))
			}
			path := filepath.Join(t.TempDir(), "data")
			runJob(t, ranks, hosts, func(world *comm.Comm) error {
				for seed, s := range scenarios {
					if err := s.play(world, path); err != nil {
						return fmt.Errorf("%d hosts, seed %d: %w", hosts, seed, err)
					}
				}
				return nil
			})
		}
	}
}

var seeds = flags.Int("seeds", 25, "scenarios for each job")
