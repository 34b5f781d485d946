package file

import (
	"strconv"
	"strings"

	"github.com/weft/weft/internal/msg/info"
	"github.com/weft/weft/internal/param"
)

// tuning is what hints and tunables decide. All ranks use rank 0's.
type tuning struct {
	window      int64 // how much of the file is handled at a time
	stripe      int64 // what the window is a multiple of, if a hint says
	aggregators int64
	behind      int64     // the size from which writes are hastened, or 0
	buffering   [2]choice // of collective reads, and writes
}

// choice is the value of a hint that switches something.
type choice int64

const (
	unset choice = iota
	automatic
	enabled
	disabled
)

func (c choice) String() string {
	return [...]string{automatic: "automatic", enabled: "enable", disabled: "disable"}[c]
}

const (
	sievingHint = "romio_ds_write"

	pageSize      = 4096
	localWindow   = 1 << 20 // stays in a core's cache on its way to the kernel
	remoteWindow  = 16 << 20
	largestWindow = 1 << 30

	// More writers than this on a host only wait for each other.
	aggregatorsPerHost = 4
)

var bufferingHints = [2]string{"romio_cb_read", "romio_cb_write"}

func switchHint(hints *info.Info, key string) choice {
	switch value, _ := hints.Get(key); strings.ToLower(strings.TrimSpace(value)) {
	case "automatic":
		return automatic
	case "enable", "true":
		return enabled
	case "disable", "false":
		return disabled
	}
	return unset
}

// numberHint returns a hint that is a positive number, or else the old value.
func numberHint(hints *info.Info, key string, old int64) int64 {
	value, _ := hints.Get(key)
	if n, err := strconv.ParseInt(strings.TrimSpace(value), 10, 64); err == nil && n > 0 {
		return n
	}
	return old
}

func permissions(hints *info.Info) uint32 {
	value, _ := hints.Get("file_perm")
	if bits, err := strconv.ParseUint(strings.TrimSpace(value), 8, 12); err == nil {
		return uint32(bits)
	}
	return 0o666
}

func (f *File) defaultTuning() tuning {
	params := f.comm.Process().Params()
	t := tuning{
		window:      param.FileBufferSize.Get(params),
		aggregators: int64(f.hosts) * aggregatorsPerHost,
		buffering:   [2]choice{automatic, automatic},
	}
	if !f.mode.has(DeleteOnClose) {
		t.behind = param.FileWriteBehind.Get(params)
	}
	if t.window == 0 && f.disk.caching == local {
		t.window = localWindow
	} else if t.window == 0 {
		t.window = remoteWindow
	}
	return t
}

// tune changes a tuning by hints, and puts it to use. As the standard asks, it ignores
// those that it cannot use.
func (f *File) tune(t tuning, hints *info.Info) error {
	t.aggregators = min(numberHint(hints, "cb_nodes", t.aggregators), int64(f.comm.Size()))
	t.stripe = min(numberHint(hints, "striping_unit", t.stripe), largestWindow)
	t.window = min(numberHint(hints, "cb_buffer_size", t.window), largestWindow)
	unit := max(t.stripe, 1)
	t.window = (max(t.window, pageSize) + unit - 1) / unit * unit
	for i, key := range bufferingHints {
		for _, c := range []choice{switchHint(hints, "collective_buffering"), switchHint(hints, key)} {
			if c != unset {
				t.buffering[i] = c
			}
		}
	}
	err := broadcast(f, &t, 0)
	if err == nil {
		f.tuning.Store(&t)
	}
	return err
}

// SetHints changes the hints that an info object, which may be nil, gives. It is collective.
func (f *File) SetHints(hints *info.Info) error {
	if err := f.settle(); err != nil {
		return err
	}
	return f.tune(*f.tuning.Load(), hints)
}

// Hints returns the hints in use.
func (f *File) Hints() *info.Info {
	t, hints := f.tuning.Load(), new(info.Info)
	// Only a name can be too long for a value, and then it is left out.
	set := func(key, value string) { _ = hints.Set(key, value) }
	set("filename", f.disk.name)
	set("cb_buffer_size", strconv.FormatInt(t.window, 10))
	set("cb_nodes", strconv.FormatInt(t.aggregators, 10))
	set("collective_buffering", strconv.FormatBool(t.buffering != [2]choice{disabled, disabled}))
	for i, key := range bufferingHints {
		set(key, t.buffering[i].String())
	}
	if set(sievingHint, disabled.String()); f.disk.mayRewrite() {
		set(sievingHint, enabled.String())
	}
	if t.stripe > 0 {
		set("striping_unit", strconv.FormatInt(t.stripe, 10))
	}
	return hints
}
