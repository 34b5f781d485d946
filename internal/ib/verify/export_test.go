package verify

// Impatient returns a Verifier that gives up its search for an order early.
func Impatient(steps int) *Verifier { return &Verifier{searchLimit: steps} }
