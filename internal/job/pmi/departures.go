package pmi

import "github.com/weft/weft/internal/job/pmi/wire"

// Departures returns a function that waits for the next ranks of the run to depart. It is
// for a job that Survives, as only those of Weft's launcher do.
func (c *Client) Departures() func() ([]wire.Departure, error) {
	heard := 0
	return func() ([]wire.Departure, error) {
		m, err := c.launcher.(*own).ask(wire.Departures, "", heard)
		departures := wire.ReadDepartures(m)
		heard += len(departures)
		return departures, err
	}
}
