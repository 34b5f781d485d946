package errs

import "strings"

// Flaw is an error that hot code can make: a plain value, which is worded only if
// somebody asks. The zero Flaw is none.
type Flaw struct {
	class           Class
	subject, format string
	numbers         [4]int64
}

// Flawed returns a flaw. Its format has a %d for each of up to four numbers. Hot.
func Flawed(class Class, format string, numbers ...int64) Flaw {
	f := Flaw{class: class, format: format}
	for i := 0; i < len(numbers) && i < len(f.numbers); i++ {
		f.numbers[i] = numbers[i]
	}
	return f
}

// About gives the name that stands for a %s in the format. Hot.
func (f Flaw) About(subject string) Flaw {
	f.subject = subject
	return f
}

// Found reports whether f is a flaw. Hot.
func (f *Flaw) Found() bool { return f.class != Success }

// Err returns the flaw as an error, or nil.
func (f Flaw) Err() error {
	if !f.Found() {
		return nil
	}
	return f.word()
}

func (f Flaw) word() error {
	numbers := make([]any, strings.Count(f.format, "%d"))
	for i := range numbers {
		numbers[i] = f.numbers[i]
	}
	return New(f.class, strings.Replace(f.format, "%s", f.subject, 1), numbers...)
}
