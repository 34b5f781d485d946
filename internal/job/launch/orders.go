package launch

import "github.com/weft/weft/internal/job/pmi/wire"

// order sends a rank what it has not asked for, and reports whether that went; see pmi.Client.Heed.
func (r *rank) order(m wire.Message) bool {
	m.Numbers = append([]int{wire.Order}, m.Numbers...)
	return r.socket >= 0 && wire.Send(r.socket, m) == nil
}
