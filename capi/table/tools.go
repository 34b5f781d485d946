package table

var toolKinds = map[string]Kind{}

func tools() []Function {
	return []Function{}
}
