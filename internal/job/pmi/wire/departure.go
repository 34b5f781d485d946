package wire

import "slices"

// Departures is a question, whose number says how many of the run's the rank has heard.
// The answer has later ones, once there are any.
const Departures Kind = "departures"

// EveryRank stands for all of a job's ranks, once they have met in MPI_Finalize.
const EveryRank = -1

// Departure says that a rank of a job that survives will answer no more.
type Departure struct {
	Job  uint64 // as in Place
	Rank int
	Lost bool // it did not leave in good order
}

// Answering returns the answer that holds the first of some departures.
func Answering(departures []Departure) Message {
	const most = 1000
	m := Message{Kind: Answer}
	for _, d := range departures[:min(len(departures), most)] {
		m.Numbers = append(m.Numbers, int(d.Job), d.Rank, bit(d.Lost))
	}
	return m
}

// ReadDepartures is the inverse of Answering.
func ReadDepartures(m Message) (departures []Departure) {
	for n := range slices.Chunk(m.Numbers[:len(m.Numbers)/3*3], 3) {
		departures = append(departures, Departure{uint64(n[0]), n[1], n[2] != 0})
	}
	return departures
}

func bit(on bool) int {
	if on {
		return 1
	}
	return 0
}
