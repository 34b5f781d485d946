package param

// WindowsAcross belongs to one-sided communication.
var WindowsAcross = declare(boolean, Info{
	Name:    "window_cross_memory",
	Default: "true",
	Help:    "Whether ranks of one host may reach a computing rank's own memory in a window through the kernel, without its helper thread.",
})
