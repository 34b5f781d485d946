package face

import (
	"fmt"
	"sync"

	"github.com/weft/weft/internal/msg/errs"
)

// codeBook holds the error codes that a program adds. The library's own codes are
// just the classes, since programs compare codes with classes.
type codeBook struct {
	mu     sync.Mutex
	added  map[int32]*addedCode
	latest [errs.Last + 1]string // the last error of each class, in full
	// lastUsed is the value of the attribute MPI_LASTUSEDCODE, which C reads in place.
	lastUsed int32
}

type addedCode struct {
	class   int32 // a class has itself here
	text    string
	members int // codes in this class
}

var errorCodes = codeBook{lastUsed: MPI_ERR_LASTCODE}

func standardCode(code int32) bool { return code >= 0 && code <= int32(errs.Last) }

func unknownCode(code int32) error { return errs.New(errs.Arg, "%d is no error code", code) }

func (b *codeBook) remember(code int32, message string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if standardCode(code) {
		b.latest[code] = message
	}
}

func (b *codeBook) class(code int32) (int32, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if standardCode(code) || code == dialect.lastCode {
		return code, nil
	}
	if added := b.added[code]; added != nil {
		return added.class, nil
	}
	return 0, unknownCode(code)
}

func (b *codeBook) text(code int32) (string, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch class := errs.Class(code); {
	case b.added[code] != nil:
		return b.added[code].text, nil
	case code == dialect.lastCode:
		return "MPI_ERR_LASTCODE: the bound on the library's error codes", nil
	case !standardCode(code):
		return "", unknownCode(code)
	case b.latest[code] != "":
		return fmt.Sprintf("%s: %v (latest: %s)", class.Name(), class, b.latest[code]), nil
	default:
		return fmt.Sprintf("%s: %v", class.Name(), class), nil
	}
}

// add makes a code in a class, or with MPI_SUCCESS a class. It needs the lock.
func (b *codeBook) add(class int32) int {
	if b.added == nil {
		b.added = map[int32]*addedCode{}
	}
	b.lastUsed++
	if class == MPI_SUCCESS {
		class = b.lastUsed
	} else if parent := b.added[class]; parent != nil {
		parent.members++
	}
	b.added[b.lastUsed] = &addedCode{class: class}
	return int(b.lastUsed)
}

// remove needs the lock.
func (b *codeBook) remove(code int32) {
	delete(b.added, code)
	for b.lastUsed > dialect.lastCode && b.added[b.lastUsed] == nil {
		b.lastUsed--
	}
}

// change runs edit, under the lock, on a code that the program added.
func (b *codeBook) change(code int, edit func(*addedCode) error) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if added := b.added[int32(code)]; added != nil {
		return edit(added)
	}
	return errs.New(errs.Arg, "%d is no error code or class that the program added", code)
}

func errorClass(code int) (int, error) {
	class, err := errorCodes.class(int32(code))
	return int(class), err
}

func errorString(code int, space textSpace) (int, error) {
	text, err := errorCodes.text(int32(code))
	if err != nil {
		return 0, err
	}
	return space.write(text, int(dialect.errorString)), nil
}

func addErrorClass() int {
	errorCodes.mu.Lock()
	defer errorCodes.mu.Unlock()
	return errorCodes.add(MPI_SUCCESS)
}

func addErrorCode(class int) (int, error) {
	if found, err := errorClass(class); err != nil || found != class || class == MPI_SUCCESS {
		return 0, errs.New(errs.Arg, "errorclass %d is no class of errors", class)
	}
	errorCodes.mu.Lock()
	defer errorCodes.mu.Unlock()
	return errorCodes.add(int32(class)), nil
}

func addErrorString(code int, text string) error {
	if len(text) >= int(dialect.errorString) {
		return errs.New(errs.Arg, "string has %d bytes; the limit is %d", len(text), dialect.errorString-1)
	}
	return errorCodes.change(code, func(added *addedCode) error {
		added.text = text
		return nil
	})
}

func removeErrorString(code int) error {
	return errorCodes.change(code, func(added *addedCode) error {
		if added.text == "" {
			return errs.New(errs.Arg, "errorcode %d has no string", code)
		}
		added.text = ""
		return nil
	})
}

func removeErrorCode(code int) error {
	return errorCodes.change(code, func(added *addedCode) error {
		if added.class == int32(code) || added.text != "" {
			return errs.New(errs.Arg, "errorcode %d is a class, or still has a string", code)
		}
		if parent := errorCodes.added[added.class]; parent != nil {
			parent.members--
		}
		errorCodes.remove(int32(code))
		return nil
	})
}

func removeErrorClass(class int) error {
	return errorCodes.change(class, func(added *addedCode) error {
		if added.class != int32(class) || added.members > 0 || added.text != "" {
			return errs.New(errs.Arg, "errorclass %d is no class, or still has codes or a string", class)
		}
		errorCodes.remove(int32(class))
		return nil
	})
}
