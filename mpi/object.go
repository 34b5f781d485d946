package mpi

import (
	"bytes"
	"encoding/gob"

	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/errs"
)

// SendObject sends any value that encoding/gob can encode, such as a string, a map
// or a struct with slices, to be received by [RecvObject]. As with gob, unexported
// fields stay behind. It costs microseconds, where [Send] costs nanoseconds.
func SendObject[T any](c *Comm, value T, dest, tag int, mode ...Mode) error {
	defer c.trail().Enter().Leave()
	encoded, err := encode(value)
	if err == nil {
		err = c.send(memoryOf(encoded), dest, tag, mode)
	}
	return c.report("SendObject", err)
}

// RecvObject receives a value from [SendObject]. The status counts bytes. From
// [ProcNull] it gives the zero value.
func RecvObject[T any](c *Comm, source, tag int) (value T, status Status, err error) {
	defer c.trail().Enter().Leave()
	encoded, status, err := recvSlice[byte](c, source, tag)
	if err == nil && source != ProcNull {
		value, err = decode[T](encoded)
	}
	return value, status, c.report("RecvObject", err)
}

// BcastObject is [BcastValue] for the values that [SendObject] takes.
func BcastObject[T any](c *Comm, value T, root int) (T, error) {
	defer c.trail().Enter().Leave()
	const name = "BcastObject"
	if c.absent() {
		return value, c.fail(name, errNilComm)
	}
	var encoded []byte
	var failure error
	isRoot, isMember := c.roles(comm.Bcast, root)
	if isRoot {
		encoded, failure = encode(value)
	}
	encoded, err := bcastSlice(c, name, encoded, root)
	if err != nil {
		return value, err
	}
	if isMember && !isRoot {
		value, failure = decode[T](encoded)
	}
	return value, c.report(name, failure)
}

// GatherObject is [GatherValue] for the values that [SendObject] takes.
func GatherObject[T any](c *Comm, value T, root int) ([]T, error) {
	defer c.trail().Enter().Leave()
	return gatherObject(c, call{"GatherObject", comm.Gather, blocking}, value, root)
}

// AllgatherObject is [AllgatherValue] for the values that [SendObject] takes.
func AllgatherObject[T any](c *Comm, value T) ([]T, error) {
	defer c.trail().Enter().Leave()
	return gatherObject(c, call{"AllgatherObject", comm.Allgather, blocking}, value, 0)
}

func gatherObject[T any](c *Comm, call call, value T, root int) (values []T, _ error) {
	encoded, failure := encode(value)
	parts, err := gatherSlice(c, call, encoded, root)
	if err != nil {
		return nil, err
	}
	for i := 0; i < len(parts) && failure == nil; i++ {
		value, failure = decode[T](parts[i])
		values = append(values, value)
	}
	if failure != nil {
		return nil, c.fail(call.name, failure)
	}
	return values, nil
}

// boxed lets gob carry what it refuses at the top level, such as a nil pointer.
type boxed[T any] struct{ Value T }

// encode gives no bytes with its error. A collective sends those, so that the other
// ranks fail too and do not wait.
func encode[T any](value T) ([]byte, error) {
	var encoded bytes.Buffer
	if err := gob.NewEncoder(&encoded).Encode(&boxed[T]{value}); err != nil {
		return nil, errs.New(errs.Type, "a value of type %T cannot be encoded: %v", value, err)
	}
	return encoded.Bytes(), nil
}

func decode[T any](encoded []byte) (T, error) {
	var box boxed[T]
	if len(encoded) == 0 {
		return box.Value, errs.New(errs.Type, "the sender sent no object, or could not encode it")
	}
	if err := gob.NewDecoder(bytes.NewReader(encoded)).Decode(&box); err != nil {
		return box.Value, errs.New(errs.Type, "the message is not an object of type %T: %v", box.Value, err)
	}
	return box.Value, nil
}
