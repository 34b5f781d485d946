package daemon

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"

	"github.com/weft/weft/internal/ib/conf"
	"github.com/weft/weft/internal/ib/manager/settings"
	"github.com/weft/weft/internal/ib/plan/partition"
	"github.com/weft/weft/internal/ib/topo"
)

const stateVersion = 1

// stateFile is the stored form of the changes that operators make at run time.
type stateFile struct {
	Version    int               `json:"version"`
	Partitions []storedPartition `json:"partitions,omitempty"`
	Drained    []storedPort      `json:"drained,omitempty"`
}

type storedPartition struct {
	Key        uint16 `json:"pkey"`
	Definition string `json:"definition"`
	Replaces   string `json:"replaces,omitempty"`
}

type storedPort struct {
	Node string `json:"node_guid"`
	Port uint8  `json:"port"`
}

func (s *store) readState() (a settings.Amendments, err error) {
	text, err := conf.Read(s.statePath)
	if errors.Is(err, fs.ErrNotExist) {
		return a, nil
	} else if err != nil {
		return a, err
	}
	s.state = text
	if a, err = parseState(text); err != nil {
		err = fmt.Errorf("%s: %w; it holds the partitions and drains that were set at run time, so mend it, or delete it to do without them", s.statePath, err)
	}
	return a, err
}

func parseState(text string) (a settings.Amendments, err error) {
	var state stateFile
	if err := json.Unmarshal([]byte(text), &state); err != nil {
		return a, err
	}
	if state.Version != stateVersion {
		return a, fmt.Errorf("its version is %d, and this release reads version %d", state.Version, stateVersion)
	}
	for _, p := range state.Partitions {
		if p.Definition == "" && p.Replaces == "" {
			return a, fmt.Errorf("P_Key %#04x has no definition", p.Key)
		}
		a.Changes = append(a.Changes, partition.Change(p))
	}
	for _, p := range state.Drained {
		guid, err := conf.Number(p.Node, 0, math.MaxUint64)
		if err != nil {
			return a, err
		}
		a.Drained = append(a.Drained, topo.End{Node: guid, Port: p.Port})
	}
	_, err = partition.OpenPolicy().With(a.Changes)
	return a, err
}

// writeState returns once the amendments are on the disk. It never overwrites
// what someone else has stored there.
func (s *store) writeState(a settings.Amendments) error {
	if s.statePath == "" {
		return nil
	}
	state := stateFile{Version: stateVersion}
	for _, c := range a.Changes {
		state.Partitions = append(state.Partitions, storedPartition(c))
	}
	for _, end := range a.Drained {
		state.Drained = append(state.Drained, storedPort{fmt.Sprintf("%#016x", end.Node), end.Port})
	}
	text, _ := json.MarshalIndent(state, "", "  ") // numbers and strings cannot fail
	if len(text) >= conf.MaxFileSize {
		return fmt.Errorf("%s would be larger than %d MiB", s.statePath, conf.MaxFileSize>>20)
	}
	next := string(text) + "\n"
	if found, err := conf.Read(s.statePath); err == nil && found != s.state && found != next {
		return fmt.Errorf("%s has changed since this manager read it; give each manager on a host a state_file of its own, or restart this one to load it", s.statePath)
	}
	err := replaceFile(s.statePath, ownerOnly, func(w *bufio.Writer) { _, _ = w.WriteString(next) })
	if err == nil {
		s.state = next
	}
	return err
}
