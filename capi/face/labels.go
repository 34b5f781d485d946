package face

// Name is what the program has called the communicator, for reports.
func (m *communicator) Name() string {
	if name := m.label.text.Load(); name != nil {
		return *name
	}
	return ""
}
