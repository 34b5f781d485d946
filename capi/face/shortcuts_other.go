//go:build !amd64

package face

func shortcuts() [shortcutEntries]uintptr { return generals }
