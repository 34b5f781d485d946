package profilepage

import "github.com/weft/weft/internal/traffic"

const mostEntries = 300_000

// matrix is sparse. Each entry sums the traffic from Block senders in a row to as many receivers, and names the first of each.
type matrix struct {
	Size     int      `json:"size"`
	Block    int      `json:"block"`
	From     []int    `json:"from"`
	To       []int    `json:"to"`
	Bytes    []uint64 `json:"bytes"`
	Messages []uint64 `json:"messages"`
}

// gather sums flows by the places of their ranks, which are below size, in the smallest blocks that the page has room for.
func gather(flows []traffic.Flow, size int, place func(rank int32) int) matrix {
	for block := 1; ; block *= 2 {
		m := matrix{size, block, []int{}, []int{}, []uint64{}, []uint64{}}
		if m.fill(flows, place) {
			return m
		}
	}
}

func (m *matrix) fill(flows []traffic.Flow, place func(rank int32) int) (fits bool) {
	entries := map[int]int{}
	for _, f := range flows {
		from, to := place(f.From)&-m.Block, place(f.To)&-m.Block
		i, known := entries[from*m.Size+to]
		if !known {
			if i = len(entries); i == mostEntries {
				return false
			}
			entries[from*m.Size+to] = i
			m.From, m.To, m.Bytes, m.Messages = append(m.From, from), append(m.To, to), append(m.Bytes, 0), append(m.Messages, 0)
		}
		m.Bytes[i] += f.Bytes
		m.Messages[i] += f.Messages
	}
	return true
}
