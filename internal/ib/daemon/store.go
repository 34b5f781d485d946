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
	"github.com/weft/weft/internal/ib/settings"
	"github.com/weft/weft/internal/ib/subnet"
)

// store writes files beside the loop, so that a slow disk never delays a repair.
// Each file is replaced whole or not at all.
type store struct {
	bookPath  string
	simulated bool // so the book is read, if it is named, but never written
	dumpDir   string
	logFlags  uint8

	books     latest[subnet.LIDBook]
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
		books: make(latest[subnet.LIDBook], 1), snapshots: make(latest[*subnet.Snapshot], 1),
	}
	if cache = cmp.Or(os.Getenv("OSM_CACHE_DIR"), cache); cache != "" {
		st.bookPath = filepath.Join(cache, "guid2lid")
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

// start returns the function that waits for the last write.
func (s *store) start(log *logger) (finish func()) {
	var writers sync.WaitGroup
	writers.Go(func() {
		for book := range s.books {
			if s.simulated {
				continue
			}
			if err := replaceFile(s.bookPath, func(w *bufio.Writer) { _, _ = w.Write(book.Format()) }); err != nil {
				log.print(slog.LevelError, "hosts that are down may get other LIDs after a restart: "+err.Error())
			}
		}
	})
	writers.Go(func() {
		for snapshot := range s.snapshots {
			if err := s.dump(snapshot); err != nil {
				log.print(slog.LevelError, "writing dump files: "+err.Error())
			}
		}
	})
	return func() {
		close(s.books)
		close(s.snapshots)
		writers.Wait()
	}
}

func (s *store) dump(snapshot *subnet.Snapshot) error {
	for _, file := range []struct {
		name  string
		flags uint8
		write func(*bufio.Writer)
	}{
		{"opensm-subnet.lst", settings.LogRouting | settings.LogVerbose, snapshot.DumpLinks},
		{"opensm.fdbs", settings.LogRouting, snapshot.DumpRoutes},
		{"opensm.mcfdbs", settings.LogRouting, func(*bufio.Writer) {}}, // Weft makes no multicast routes
		{"opensm-lfts.dump", settings.LogRouting, snapshot.DumpTables},
	} {
		if s.logFlags&file.flags != 0 {
			if err := replaceFile(filepath.Join(s.dumpDir, file.name), file.write); err != nil {
				return err
			}
		}
	}
	return nil
}

// replaceFile leaves write's errors to the final Flush.
func replaceFile(path string, write func(*bufio.Writer)) error {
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
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(dir), renameio.WithPermissions(0o644))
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
