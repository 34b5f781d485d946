package profile

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"
)

// SummaryFile is the file to read first.
const SummaryFile = "summary.txt"

const sitesFile, format = "sites.json", "weft-profile"

// Files says how to write each file of a profile's directory, by name.
type Files map[string]func(io.Writer) error

// Files returns those of a profile, which was merged from these records.
func (p *Profile) Files(records []*Record) Files {
	return Files{
		SummaryFile:     p.writeSummary,
		sitesFile:       p.writeSites,
		"timeline.json": func(w io.Writer) error { return p.writeTimeline(w, records) },
		"traffic.txt":   p.Traffic.Write,
	}
}

// Prepare makes a directory, and checks that it takes files.
func Prepare(dir string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	trial, err := os.CreateTemp(dir, ".trial")
	if err != nil {
		return &os.PathError{Op: "create a file in", Path: dir, Err: errors.Unwrap(err)}
	}
	return errors.Join(trial.Close(), os.Remove(trial.Name()))
}

// Save writes files into a directory, and replaces those that are there only once all are whole.
// It does not wait for the disk, which would take longer than the rest of a profile's cost.
func Save(dir string, files Files) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	names, suffix := slices.Sorted(maps.Keys(files)), "."+strconv.FormatUint(rand.Uint64(), 36)
	draft := func(name string) string { return filepath.Join(dir, "."+name+suffix) }
	failures := make([]error, len(names))
	var writing sync.WaitGroup
	for i, name := range names {
		writing.Go(func() { failures[i] = save(draft(name), files[name]) })
	}
	writing.Wait()
	err := cmp.Or(failures...)
	for _, name := range names {
		if err == nil {
			err = os.Rename(draft(name), filepath.Join(dir, name))
		}
		if err != nil {
			_ = os.Remove(draft(name)) // it may never have been made
		}
	}
	return err
}

func save(path string, write func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriterSize(file, 1<<16)
	return cmp.Or(write(buffered), buffered.Flush(), file.Close())
}

// Discard removes the files of a profile from a directory that holds one, and then the
// directory unless it holds more. The files' writers are not called.
func Discard(dir string, files Files) {
	sites, err := os.Open(filepath.Join(dir, sitesFile))
	if err != nil {
		return
	}
	defer sites.Close() //nolint:errcheck // only read
	const start = `{"Format":"` + format + `"`
	if text, _ := io.ReadAll(io.LimitReader(sites, int64(len(start)))); string(text) == start {
		for name := range files {
			_ = os.Remove(filepath.Join(dir, name)) // it is only in the way
		}
		_ = os.Remove(dir)
	}
}

func (p *Profile) writeSites(w io.Writer) error {
	return json.NewEncoder(w).Encode(struct {
		Format           string
		Version          int
		Command, Failure string
		Ranks            []Rank
		Sites            []Site
	}{format, 1, p.Command, p.Failure, p.Ranks, p.Sites})
}

func quoted(text string) []byte {
	encoded, _ := json.Marshal(text) // a string cannot fail
	return encoded
}

func appendMicroseconds(text []byte, d time.Duration) []byte {
	return append(strconv.AppendInt(text, int64(d/1000), 10), '.', '0'+byte(d/100%10), '0'+byte(d/10%10), '0'+byte(d%10))
}

// writeTimeline writes the Trace Event Format, in which a rank is a process. Calls of threads
// may overlap, which one track cannot show, so those go to further tracks.
func (p *Profile) writeTimeline(w io.Writer, records []*Record) error {
	origin := slices.MinFunc(records, func(a, b *Record) int { return a.Start.Round(0).Compare(b.Start.Round(0)) }).Start.Round(0)
	fmt.Fprintf(w, `{"displayTimeUnit":"ns","traceEvents":[`)
	for i, r := range records {
		if i > 0 {
			fmt.Fprint(w, ",")
		}
		name := fmt.Sprintf("rank %d on %s", r.Rank, p.Ranks[r.Rank].Host)
		if r.Shortest > 0 {
			name += ", calls from " + short(r.Shortest)
		}
		fmt.Fprintf(w, "\n"+`{"ph":"M","name":"process_name","pid":%d,"args":{"name":%s}},{"ph":"M","name":"process_sort_index","pid":%[1]d,"args":{"sort_index":%[1]d}}`, r.Rank+1, quoted(name))
		labels := make([]string, len(r.Sites))
		for i, s := range r.Sites {
			labels[i] = fmt.Sprintf(",\n"+`{"ph":"X","pid":%d,"name":%s,"args":{"site":%s,"bytes":`, r.Rank+1, quoted(s.Call), quoted(s.Where))
		}
		slices.SortFunc(r.Events, func(a, b Event) int { return int(a.Start - b.Start) })
		var line []byte
		var busyUntil []time.Duration
		offset := r.Start.Round(0).Sub(origin)
		for _, e := range r.Events {
			track := slices.IndexFunc(busyUntil, func(end time.Duration) bool { return end <= e.Start })
			if track < 0 {
				track, busyUntil = len(busyUntil), append(busyUntil, 0)
			}
			busyUntil[track] = e.Start + e.Length
			start := max(offset+e.Start, 0)
			line = strconv.AppendUint(append(line[:0], labels[e.Site]...), e.Bytes, 10)
			line = strconv.AppendInt(append(line, `},"tid":`...), int64(r.Rank+1+track*len(p.Ranks)), 10)
			line = appendMicroseconds(append(line, `,"ts":`...), start)
			line = append(appendMicroseconds(append(line, `,"dur":`...), e.Length), '}')
			if _, err := w.Write(line); err != nil {
				return err
			}
		}
	}
	_, err := fmt.Fprintln(w, "\n]}")
	return err
}
