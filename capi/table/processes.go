package table

var processKinds = map[string]Kind{}

func processes() []Function {
	return []Function{}
}
