package mad

// PathRates holds, in tenths of a Gb/s, the rate that each code of a path or a
// multicast group stands for. The codes are in the order of their invention.
var PathRates = [...]int{
	2: 25, 3: 100, 4: 300, 5: 50, 6: 200, 7: 400, 8: 600, 9: 800, 10: 1200,
	11: 140, 12: 560, 13: 1120, 14: 1680, 15: 250, 16: 1000, 17: 2000, 18: 3000,
	19: 280, 20: 500, 21: 4000, 22: 6000, 23: 8000, 24: 12000,
}

var laneRates = [...]int{SDR: 25, DDR: 50, QDR: 100, FDR10: 100, FDR: 140, EDR: 250, HDR: 500, NDR: 1000, XDR: 2000}

// PathRate returns the code of the highest rate that the port's link can carry,
// and that of the lowest if the link is unknown. Owner is as for Speed.
func (p *PortInfo) PathRate(owner *PortInfo) uint8 {
	link, best := p.Lanes()*laneRates[p.Speed(owner)], 2
	for code, rate := range PathRates {
		if rate <= link && rate > PathRates[best] {
			best = code
		}
	}
	return uint8(best)
}
