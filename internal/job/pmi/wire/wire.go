// Package wire is what a rank and its launcher say to each other.
//
// The launcher listens on an abstract Unix socket, which is neither a file nor
// a network port, and which a rank can reach even through a wrapper that closes
// inherited descriptors. A rank joins by connecting from the address that it
// was given. Each packet is one Message.
package wire

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// The launcher's address and the rank's own, in the rank's environment.
const (
	LauncherVariable = "WEFT_LAUNCHER"
	AddressVariable  = "WEFT_RANK_ADDRESS"
)

// Unwatching starts the address of a launcher whose release does not look for deadlocks,
// and would take a word about them for a fault.
const Unwatching = "@weft/job/"

// Version changes whenever launchers and ranks of two releases cannot work together.
const Version = 2

// MaxRanks is the most processes that a launcher starts as one job.
const MaxRanks = 1 << 20

// MaxCard is the longest card that every launcher can carry.
const MaxCard = 600

// Kind says what a message means.
type Kind string

// The launcher answers a connection with Welcome or Refuse. The rank says Hello,
// and ends with Finalize or Abort.
const (
	// Welcome holds a Place, and comes with two descriptors: the segment, and one
	// that the rank must keep open, through which the kernel kills it when the
	// launcher dies.
	Welcome  Kind = "welcome"
	Refuse   Kind = "refuse" // the text says why
	Hello    Kind = "hello"  // the text is the rank's release
	Publish  Kind = "card"   // the text says how to reach the rank
	Finalize Kind = "finalize"
	Resume   Kind = "resume" // undoes Finalize
	Leaks    Kind = "leaks"  // the text has a line for each thing that the rank has not freed
	Abort    Kind = "abort"  // the number is the code, and the text says why
)

// The first number of a question is of the rank's choosing, and comes back first
// in the Answer, or in a Refuse. Answers come in any order.
const (
	Lookup   Kind = "lookup"   // the card of the rank with that number, once there is one
	HostName Kind = "hostname" // of the job's host with that number
	Spawn    Kind = "spawn"    // the text is a Brood; the answer has each command's ranks
	// The text of these is a service's name, and for NamePublish a NUL and its port.
	NamePublish   Kind = "publish"
	NameLookup    Kind = "resolve"
	NameUnpublish Kind = "unpublish"

	Answer Kind = "answer"
)

// Order, as its first number, marks a message that the launcher sends unasked. A rank ignores
// one whose kind it does not know.
const Order = -1

// Message is a line of words, and then free text.
type Message struct {
	Kind    Kind
	Numbers []int
	Text    string
}

// Encode returns m as a packet.
func (m Message) Encode() []byte {
	packet := []byte(m.Kind)
	for _, number := range m.Numbers {
		packet = strconv.AppendInt(append(packet, ' '), int64(number), 10)
	}
	return append(append(packet, '\n'), m.Text...)
}

// Decode is the inverse of Encode.
func Decode(packet []byte) (Message, error) {
	line, text, ok := strings.Cut(string(packet), "\n")
	if !ok {
		return Message{}, errors.New("message without a first line")
	}
	words := strings.Split(line, " ")
	m := Message{Kind: Kind(words[0]), Text: text}
	for _, word := range words[1:] {
		number, err := strconv.Atoi(word)
		if err != nil {
			return Message{}, fmt.Errorf("message with %.20q for a number", word)
		}
		m.Numbers = append(m.Numbers, number)
	}
	return m, nil
}

// AbortStatus returns the exit status for an abort code. A code such as 256
// must not turn into success.
func AbortStatus(code int) int {
	if code != 0 && code&0xFF == 0 {
		return 1
	}
	return code & 0xFF
}

// GlobalExit is the text of an Abort that, with a code of 0, is a normal end.
const GlobalExit = "shmem_global_exit"

// DescribeAbort completes a sentence that starts with the rank, unless there is nothing to say.
func DescribeAbort(code int, message string) string {
	if code == 0 && message == GlobalExit {
		return ""
	}
	if message = strings.TrimSpace(message); message != "" {
		message = ": " + message
	}
	return fmt.Sprintf("aborted the job with code %d%s", code, message)
}
