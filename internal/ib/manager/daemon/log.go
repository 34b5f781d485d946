package daemon

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/weft/weft/internal/ib/manager/settings"
)

// logger writes the log, and repeats warnings on the terminal.
type logger struct {
	mu     sync.Mutex
	path   string
	file   *os.File  // nil if the log is a standard stream
	out    io.Writer // nil if there is no log
	level  slog.Level
	json   bool
	stderr io.Writer // nil if the log goes to the terminal anyway
	said   map[string]bool
}

func openLog(s *settings.Settings, stdout, stderr io.Writer) (*logger, error) {
	l := &logger{path: s.LogFile, level: slog.LevelWarn, json: s.JSONLog, said: map[string]bool{}}
	if s.LogFlags&(settings.LogVerbose|settings.LogDebug) != 0 {
		l.level = slog.LevelDebug
	} else if s.LogFlags&settings.LogInfo != 0 {
		l.level = slog.LevelInfo
	}
	switch s.LogFile {
	case "":
		l.stderr = stderr
	case "stdout", "-":
		l.out = stdout
	case "stderr":
		l.out = stderr
	default:
		mode := os.O_APPEND
		if !s.AppendLog {
			mode |= os.O_TRUNC
		}
		if err := l.open(mode); err == nil {
			l.stderr = stderr
		} else if s.LogFile == settings.DefaultLog {
			l.out = stderr
			l.print(slog.LevelWarn, "logging here instead: "+err.Error())
		} else {
			return nil, err
		}
	}
	return l, nil
}

func (l *logger) open(mode int) error {
	file, err := os.OpenFile(l.path, os.O_WRONLY|os.O_CREATE|mode, 0o640)
	if err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.close()
	l.file, l.out = file, file
	return nil
}

// reopen follows a log that has been rotated.
func (l *logger) reopen() {
	if l.file != nil {
		if err := l.open(os.O_APPEND); err != nil {
			l.print(slog.LevelWarn, err.Error())
		}
	}
}

func (l *logger) close() {
	if l.file != nil {
		_ = l.file.Close() // nothing is buffered, and there is nowhere left to complain
	}
}

// print is safe on any goroutine. Only a log in JSON shows the attributes.
func (l *logger) print(level slog.Level, text string, attrs ...slog.Attr) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case l.out == nil || level < l.level:
	case l.json:
		slog.New(slog.NewJSONHandler(l.out, &slog.HandlerOptions{Level: level})).LogAttrs(context.Background(), level, text, attrs...)
	default:
		fmt.Fprintf(l.out, "%s %-5v %s\n", time.Now().Format("2006-01-02T15:04:05.000Z07:00"), level, text)
	}
	if l.stderr != nil && level >= slog.LevelWarn {
		fmt.Fprintln(l.stderr, "weft sm:", text)
	}
}

// printOnce is for the loop's goroutine only.
func (l *logger) printOnce(level slog.Level, text string) {
	if !l.said[text] {
		l.said[text] = true
		l.print(level, text)
	}
}
