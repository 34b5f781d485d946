package launch

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/weft/weft/internal/job/hosts"
	"github.com/weft/weft/internal/job/place"
	"github.com/weft/weft/internal/job/pmi"
	"github.com/weft/weft/internal/job/pmi/wire"
	"github.com/weft/weft/internal/param"
)

// wishes are what a spawn asks of a command's hosts.
type wishes struct {
	arch string
	soft soft
}

// readSpawn turns a rank's question into a request. The children's environment is
// the one that the rank was started with.
func (h *head) readSpawn(m wire.Message, parent *App) (*request, error) {
	brood, err := wire.ReadBrood(m)
	if err != nil {
		return nil, err
	}
	r := &request{parent: brood.Port, wishes: make([]wishes, len(brood.Commands))}
	r.policy = place.Policy{Threads: h.Policy.Threads, NoOversubscribe: h.Policy.NoOversubscribe}
	for i, command := range brood.Commands {
		app := App{Args: command.Args, Ranks: command.Ranks, Number: i, Base: brood.Dir, Env: parent.Env}
		app.Given = append(slices.Clone(parent.Given), "PWD="+brood.Dir)
		// A program that was built for this run has no file on other hosts.
		if k := slices.IndexFunc(h.Apps, func(a App) bool { return a.Image != nil && a.Args[0] == app.Args[0] }); k >= 0 {
			app.Path, app.Image = h.Apps[k].Path, h.Apps[k].Image
		}
		if app.Ranks == 0 {
			command.Info = nil
		}
		if err := h.readInfo(r, &app, &r.wishes[i], command.Info); err != nil {
			return nil, err
		}
		r.apps = append(r.apps, app)
	}
	return r, nil
}

// readInfo applies a command's info. As the standard asks, keys that mean nothing here are ignored.
func (h *head) readInfo(r *request, app *App, w *wishes, info [][2]string) error {
	if k := slices.IndexFunc(info, func(pair [2]string) bool { return pair[0] == "file" }); k >= 0 {
		lines, err := param.ReadLines(app.absolute(info[k][1]))
		if err != nil {
			return fmt.Errorf("info key file: %w", err)
		}
		var filed [][2]string
		for _, line := range lines {
			key, value, ok := strings.Cut(line.Text, "=")
			if !ok || strings.TrimSpace(key) == "" {
				return fmt.Errorf("%s: want key = value, not %.60q", line.Source, line.Text)
			}
			filed = append(filed, [2]string{strings.ToLower(strings.TrimSpace(key)), strings.TrimSpace(value)})
		}
		info = append(filed, info...)
	}
	for _, pair := range info {
		var err error
		var listed []hosts.Host
		switch key, value := pair[0], pair[1]; key {
		case "wdir":
			app.Dir = app.absolute(value)
			app.Given = append(app.Given, "PWD="+app.Dir)
		case "path":
			app.Search = value
		case "arch":
			w.arch = value
		case "soft":
			w.soft, err = parseSoft(value, app.Ranks)
		case "appnum":
			app.Number, err = strconv.Atoi(strings.TrimSpace(value))
		case "host":
			listed, err = hosts.ParseList(value, "its value")
		case "hostfile":
			listed, err = hosts.ReadFile(app.absolute(value))
		case "env":
			app.Given = append(app.Given, slices.DeleteFunc(strings.Split(value, "\n"), func(v string) bool { return strings.Index(v, "=") < 1 })...)
		case pmi.VariableKey:
			app.Given = append(app.Given, value)
		case "map_by":
			err = r.policy.SetMapBy(value)
		case "bind_to":
			err = r.policy.SetBindTo(value)
		case "mpi_initial_errhandler", "mpi_memory_alloc_kinds":
			app.Given = append(app.Given, "WEFT_"+strings.ToUpper(strings.TrimPrefix(key, "mpi_"))+"="+value)
		}
		if err == nil && listed != nil {
			app.Hosts, err = h.Pool.Indexes(listed)
		}
		if err != nil {
			return fmt.Errorf("info key %s: %w", pair[0], err)
		}
	}
	return nil
}

func (app *App) absolute(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return app.Base + "/" + path
}

// sameArch knows Go's and Debian's names as well as the kernel's.
func sameArch(machine, wanted string) bool {
	wanted = strings.ToLower(strings.TrimSpace(wanted))
	return machine == cmp.Or(map[string]string{"amd64": "x86_64", "arm64": "aarch64"}[wanted], wanted)
}

// soft is the numbers of processes that a spawn is content with, as ascending ranges.
type soft []triplet

type triplet struct{ least, most, step int }

// parseSoft reads triplets such as 1:4,8:64:8, and keeps the numbers from 1 to limit.
func parseSoft(text string, limit int) (s soft, err error) {
	for part := range strings.SplitSeq(text, ",") {
		words := strings.Split(part, ":")
		numbers := [3]int{2: 1}
		for i, word := range words {
			number, err := strconv.ParseInt(strings.TrimSpace(word), 10, 32)
			if err != nil || i > 2 || i == 2 && number == 0 {
				return nil, fmt.Errorf("want numbers or ranges such as 1:4,8:64:8, not %.60q", text)
			}
			numbers[i] = int(number)
		}
		t := triplet{numbers[0], numbers[min(1, len(words)-1)], numbers[2]}
		if (t.most-t.least)*t.step < 0 {
			continue
		} else if t.step < 0 {
			t = triplet{t.least - (t.most-t.least)/t.step*-t.step, t.least, -t.step}
		}
		if t.least < 1 {
			t.least += (t.step - t.least) / t.step * t.step
		}
		if t.most = min(t.most, limit); t.least <= t.most {
			s = append(s, t)
		}
	}
	if s == nil {
		return nil, fmt.Errorf("%.60q allows no number of processes from 1 to %d", text, limit)
	}
	return s, nil
}

// choose returns the most processes that fit the free slots, or else the fewest.
func (s soft) choose(asked, free int) int {
	most, fewest := 0, asked
	for _, t := range s {
		if fewest = min(fewest, t.least); t.least <= free {
			most = max(most, t.least+(min(free, t.most)-t.least)/t.step*t.step)
		}
	}
	return cmp.Or(most, fewest)
}
