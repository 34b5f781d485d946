package reduce

// userNumber stands for all of the program's own operators, which have nothing that ranks could compare.
const userNumber = 15

// Number tells operators apart in four bits, in the same way at every rank. Hot.
func (o *Op) Number() uint8 {
	if o.code == noCode {
		return userNumber
	}
	return uint8(o.code)
}

// NameOfNumber names the operator that has a Number.
func NameOfNumber(number uint8) string {
	for _, o := range Named() {
		if o.code != noCode && o.Number() == number {
			return o.name
		}
	}
	return "an operator of its own"
}
