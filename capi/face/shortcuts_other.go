//go:build !amd64

package face

func linkShortcuts(*[shortcutEntries]uintptr) {}
