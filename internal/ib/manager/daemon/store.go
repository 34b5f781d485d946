package daemon

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"sync"

	"github.com/google/renameio/v2"

	"github.com/weft/weft/internal/ib/conf"
	"github.com/weft/weft/internal/ib/manager/settings"
	"github.com/weft/weft/internal/ib/manager/subnet"
	"github.com/weft/weft/internal/ib/plan/route"
)

// store writes files beside the loop, so that a slow disk never delays a repair.
// Each file is replaced whole or not at all.
type store struct {
	bookPath, keyPath, statePath string
	simulated                    bool // so the books are read, if they are named, but never written
	dumpDir                      string
	logFlags                     uint8
	state                        string // as this manager last read or wrote it

	books     latest[subnet.LIDBook]
	keyBooks  latest[subnet.KeyBook]
	snapshots latest[*subnet.Snapshot]
}

// latest passes values from one sender, and drops those that are overtaken.
type latest[T any] chan T

func (l latest[T]) offer(value T) {
	select {
	case <-l:
	default:
	}
	l <- value
}

// newStore keeps a simulation out of the directories of a real manager.
func newStore(s *settings.Settings, simulated bool) *store {
	cache, dumps := "/var/cache/opensm", "/var/log"
	if simulated {
		cache, dumps = "", "."
	}
	st := &store{
		dumpDir: cmp.Or(s.DumpDir, os.Getenv("OSM_TMP_DIR"), dumps), logFlags: s.LogFlags, simulated: simulated,
		books: make(latest[subnet.LIDBook], 1), keyBooks: make(latest[subnet.KeyBook], 1), snapshots: make(latest[*subnet.Snapshot], 1),
	}
	if cache = cmp.Or(os.Getenv("OSM_CACHE_DIR"), cache); cache != "" {
		st.bookPath, st.keyPath = filepath.Join(cache, "guid2lid"), filepath.Join(cache, "guid2mkey")
	}
	if st.statePath = s.StateFile; st.statePath == "" && !simulated {
		st.statePath = filepath.Join(cmp.Or(os.Getenv("OSM_CACHE_DIR"), "/var/lib/weft"), "weft-state.json")
	}
	return st
}

func (s *store) readBook() (subnet.LIDBook, error) {
	text, err := conf.Read(s.bookPath)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	book, err := subnet.ParseLIDBook(s.bookPath, text)
	if err != nil {
		return nil, fmt.Errorf("%w; mend or delete the file (ports that are up keep their LIDs without it)", err)
	}
	return book, nil
}

func (s *store) readKeyBook() (subnet.KeyBook, error) {
	text, err := conf.Read(s.keyPath)
	if errors.Is(err, fs.ErrNotExist) || s.simulated {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	book, err := subnet.ParseKeyBook(s.keyPath, text)
	if err != nil {
		return nil, fmt.Errorf("%w; mend or delete the file (only ports whose key is not m_key need it)", err)
	}
	return book, nil
}

// start returns the function that waits for the last write.
func (s *store) start(log *logger) (finish func()) {
	var writers sync.WaitGroup
	keep := func(path string, mode fs.FileMode, text []byte, otherwise string) {
		if s.simulated {
			return
		}
		if err := replaceFile(path, mode, func(w *bufio.Writer) { _, _ = w.Write(text) }); err != nil {
			log.print(slog.LevelError, otherwise+": "+err.Error())
		}
	}
	writers.Go(func() {
		for book := range s.books {
			keep(s.bookPath, readByAll, book.Format(), "hosts that are down may get other LIDs after a restart")
		}
	})
	writers.Go(func() {
		for book := range s.keyBooks {
			keep(s.keyPath, ownerOnly, book.Format(), "ports may be out of reach after a change of m_key")
		}
	})
	writers.Go(func() {
		var dumped *route.Plan
		for snapshot := range s.snapshots {
			if err := s.dump(snapshot, snapshot.Plan != dumped); err != nil {
				log.print(slog.LevelError, "writing dump files: "+err.Error())
			}
			dumped = snapshot.Plan
		}
	})
	return func() {
		close(s.books)
		close(s.keyBooks)
		close(s.snapshots)
		writers.Wait()
	}
}

func (s *store) dump(snapshot *subnet.Snapshot, rerouted bool) error {
	routing, lanes := s.logFlags&settings.LogRouting != 0, snapshot.Plan.Lanes
	for _, file := range []struct {
		name  string
		due   bool
		write func(*bufio.Writer)
	}{
		{"opensm-subnet.lst", rerouted && (routing || s.logFlags&settings.LogVerbose != 0), snapshot.DumpLinks},
		{"opensm.fdbs", rerouted && routing, snapshot.DumpRoutes},
		{"opensm.mcfdbs", routing, snapshot.DumpGroups},
		{"opensm-lfts.dump", rerouted && routing, snapshot.DumpTables},
		{"opensm-path-sl.dump", rerouted && routing && lanes != nil, func(w *bufio.Writer) { lanes.DumpLevels(w, snapshot.Fabric, snapshot.LIDs) }},
		{"opensm-sl2vl.dump", rerouted && routing && lanes != nil, func(w *bufio.Writer) { lanes.DumpMaps(w, snapshot.Fabric.Without(snapshot.Drained...)) }},
	} {
		if file.due {
			if err := replaceFile(filepath.Join(s.dumpDir, file.name), readByAll, file.write); err != nil {
				return err
			}
		}
	}
	return nil
}

const (
	readByAll = 0o644
	ownerOnly = 0o600
)

// replaceFile leaves write's errors to the final Flush.
func replaceFile(path string, mode fs.FileMode, write func(*bufio.Writer)) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	// A run that was killed in here has left its temporary file.
	if entries, err := os.ReadDir(dir); err == nil {
		for _, entry := range entries {
			if stale, _ := filepath.Match("."+filepath.Base(path)+"[0-9]*[0-9]", entry.Name()); stale {
				_ = os.Remove(filepath.Join(dir, entry.Name())) // it does no harm if it stays
			}
		}
	}
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(dir), renameio.WithPermissions(mode))
	if err != nil {
		return err
	}
	defer file.Cleanup() //nolint:errcheck // does nothing after a successful replace
	w := bufio.NewWriterSize(file, 1<<16)
	write(w)
	if err := w.Flush(); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}
