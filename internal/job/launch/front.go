package launch

import (
	"github.com/weft/weft/internal/job/launch/abi"
	"github.com/weft/weft/internal/param"
)

// chooseFront makes the program load Weft, whichever MPI library it was built for.
func (p *program) chooseFront(app *App) error {
	params, err := param.LoadFrom(p.env)
	if err != nil {
		params = param.Defaults() // the ranks will report what is wrong
	}
	command := abi.Command{Path: p.path, Args: app.Args, Env: p.env, Find: func(word string) string {
		other := App{Args: []string{word}, Base: app.Base, Dir: app.Dir}
		if path, isPackage, err := other.Find(p.env); err == nil && !isPackage {
			return path
		}
		return ""
	}}
	if p.env, err = command.Environment(param.ABI.Get(params)); err != nil {
		return &Failure{StatusCannotRun, []string{err.Error()}}
	}
	return nil
}
