package main

import (
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// terminalWidth returns 0 unless a file is a terminal that can redraw a line.
func terminalWidth(file *os.File) int {
	size, err := unix.IoctlGetWinsize(int(file.Fd()), unix.TIOCGWINSZ)
	switch {
	case err != nil || os.Getenv("TERM") == "dumb":
		return 0
	case size.Col == 0:
		return 80
	}
	return int(size.Col)
}

// progress is a bar on standard error, which appears only on a terminal and when
// the work takes long. The usual libraries compile patterns as the program
// starts, which every job would pay for.
type progress struct {
	label       atomic.Pointer[string]
	done, total atomic.Int64
	stop        func() // which also erases the bar
}

func startProgress(label string) *progress {
	const patience, frame = 300 * time.Millisecond, 100 * time.Millisecond
	p := &progress{stop: func() {}}
	p.begin(label, 0)
	width := terminalWidth(os.Stderr)
	if width == 0 {
		return p
	}
	start, stopped := time.Now(), make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		for wait, erase := patience, ""; ; wait, erase = frame, "\r\x1b[K" {
			select {
			case <-stopped:
				fmt.Fprint(os.Stderr, erase)
				return
			case <-time.After(wait):
				fmt.Fprintf(os.Stderr, "\r%.*s\x1b[K", width-1, p.draw(time.Since(start)))
			}
		}
	})
	p.stop = sync.OnceFunc(func() { close(stopped); drawing.Wait() })
	return p
}

// begin starts a step of so many parts, or of an unknown number if that is 0.
func (p *progress) begin(label string, total int64) {
	p.done.Store(0)
	p.total.Store(total)
	p.label.Store(&label)
}

func (p *progress) draw(elapsed time.Duration) string {
	const cells, runner = 24, 4
	from := int(elapsed/(100*time.Millisecond)) % (cells - runner + 1)
	length, share := runner, ""
	if total := p.total.Load(); total > 0 {
		done := min(p.done.Load(), total)
		from, length, share = 0, int(cells*done/total), fmt.Sprintf(" %3d%%", 100*done/total)
	}
	return fmt.Sprintf("[%-*s]%s %2.0fs  %s", cells, strings.Repeat(" ", from)+strings.Repeat("#", length), share, elapsed.Seconds(), *p.label.Load())
}

// Write counts bytes as parts that are done.
func (p *progress) Write(data []byte) (int, error) {
	p.done.Add(int64(len(data)))
	return len(data), nil
}

func (p *progress) watch(name string, size int64, r io.Reader) io.Reader {
	p.begin("reading "+name, size)
	return io.TeeReader(r, p)
}

// onInterrupt cleans up before a signal ends the program, until cancel is called.
func onInterrupt(clean func()) (cancel func()) {
	signals := make(chan os.Signal, 1)
	for _, s := range []os.Signal{unix.SIGINT, unix.SIGTERM, unix.SIGHUP} {
		if !signal.Ignored(s) {
			signal.Notify(signals, s)
		}
	}
	go func() {
		if s, caught := <-signals; caught {
			clean()
			os.Exit(128 + int(s.(unix.Signal)))
		}
	}()
	return func() { signal.Stop(signals); close(signals) }
}
