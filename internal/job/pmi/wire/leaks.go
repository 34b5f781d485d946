package wire

// Leaks has, a line each, the things that a rank ends without having freed.
const Leaks Kind = "leaks"
