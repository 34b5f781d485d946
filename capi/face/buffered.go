package face

import "github.com/weft/weft/internal/msg/comm"

func attach(b *comm.SendBuffer, address uintptr, size int64) error {
	if address == MPI_BUFFER_AUTOMATIC {
		size = comm.Automatic
	}
	return b.Attach(address, size)
}

func detach(b *comm.SendBuffer) (address uintptr, size int64, err error) {
	if address, size, err = b.Detach(); address == MPI_BUFFER_AUTOMATIC {
		size = 0
	}
	return address, size, err
}

func flush(b *comm.SendBuffer) error {
	request, err := b.Iflush()
	if err == nil {
		_, err = process.Wait(&request)
	}
	return err
}

func attachBuffer(address uintptr, size int64) error {
	return attach(process.SendBuffer(), address, size)
}

func detachBuffer() (uintptr, int64, error) { return detach(process.SendBuffer()) }

func flushBuffer() error { return flush(process.SendBuffer()) }

func iflushBuffer() (handle, error) { return requestHandle(process.SendBuffer().Iflush()) }

func commAttachBuffer(m *communicator, address uintptr, size int64) error {
	return attach(m.SendBuffer(), address, size)
}

func commDetachBuffer(m *communicator) (uintptr, int64, error) { return detach(m.SendBuffer()) }

func commFlushBuffer(m *communicator) error { return flush(m.SendBuffer()) }

func commIflushBuffer(m *communicator) (handle, error) { return requestHandle(m.SendBuffer().Iflush()) }
