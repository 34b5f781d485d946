package param

// Profile is the tunable behind `weft run --profile`.
var Profile = declare(text("path"), Info{
	Name: "profile",
	Help: "A directory into which the launcher writes the job's profile. Without one, no call is timed.",
})
