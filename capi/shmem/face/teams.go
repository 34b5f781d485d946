package face

import (
	"errors"
	"fmt"

	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/pgas"
	"github.com/weft/weft/internal/sys"
)

type teamWords struct {
	head
	team handle
}

// with replies what fn says of the team, or -1 for SHMEM_TEAM_INVALID.
func (w *teamWords) with(fn func(*pgas.Team) (int, error)) error {
	if w.reply(-1); w.team == invalid {
		return nil
	}
	team, err := w.team.asTeam()
	if err != nil {
		return err
	}
	result, err := fn(team)
	if errors.Is(err, pgas.ErrShape) {
		return nil
	}
	w.reply(result)
	return err
}

func tryTeamMe(w *teamWords) comm.Token {
	if team := w.team.find(false); team != nil {
		return w.answer(uint64(team.Me()), true)
	}
	return comm.Declined
}

func tryTeamSize(w *teamWords) comm.Token {
	if team := w.team.find(false); team != nil {
		return w.answer(uint64(team.Size()), true)
	}
	return comm.Declined
}

func teamMe(w *teamWords) error {
	return w.with(func(t *pgas.Team) (int, error) { return t.Me(), nil })
}

func teamSize(w *teamWords) error {
	return w.with(func(t *pgas.Team) (int, error) { return t.Size(), nil })
}

func destroyTeam(w *teamWords) error {
	return w.with(func(t *pgas.Team) (int, error) {
		w.team.remove()
		return 0, t.Destroy()
	})
}

// config is a shmem_team_config_t, and the mask of its fields that count.
type config struct {
	contexts sys.Ptr[int32]
	mask     int
}

func (c *config) valid() bool { return c.mask == 0 || c.mask == 1 && c.contexts != 0 }

type configWords struct {
	teamWords
	config
}

func teamConfig(w *configWords) error {
	return w.with(func(*pgas.Team) (int, error) {
		if !w.valid() {
			return -1, nil
		} else if w.mask != 0 {
			*w.contexts.Get() = w.team.object().contexts
		}
		return 0, nil
	})
}

type translateWords struct {
	teamWords
	member int
	other  handle
}

func translate(w *translateWords) error {
	return w.with(func(t *pgas.Team) (int, error) {
		if w.other == invalid {
			return -1, nil
		}
		other, err := w.other.asTeam()
		if err != nil {
			return -1, err
		}
		return t.Translate(w.member, other), nil
	})
}

// newTeam is what a split is told of one of its results.
type newTeam struct {
	config
	result sys.Ptr[handle]
}

func (n *newTeam) set(t *pgas.Team) error {
	if t == nil {
		return nil
	}
	var contexts int32
	if n.mask != 0 {
		contexts = *n.contexts.Get()
	}
	if *n.result.Get() = addObject(t, invalid, contexts); *n.result.Get() == invalid {
		return fmt.Errorf("a PE can have %d teams and contexts at once", mostHandles)
	}
	return nil
}

type stridedWords struct {
	teamWords
	start, stride, size int
	made                newTeam
}

func splitStrided(w *stridedWords) error {
	if err := invalidate(w.made.result); err != nil {
		return err
	}
	return w.with(func(parent *pgas.Team) (int, error) {
		if !w.made.valid() {
			return -1, nil
		}
		t, err := parent.Split(w.start, w.stride, w.size)
		return 0, errors.Join(err, w.made.set(t))
	})
}

type gridWords struct {
	teamWords
	width       int
	row, column newTeam
}

func split2D(w *gridWords) error {
	if err := invalidate(w.row.result, w.column.result); err != nil {
		return err
	}
	return w.with(func(parent *pgas.Team) (int, error) {
		if !w.row.valid() || !w.column.valid() {
			return -1, nil
		}
		row, column, err := parent.Split2D(w.width)
		return 0, errors.Join(err, w.row.set(row), w.column.set(column))
	})
}
