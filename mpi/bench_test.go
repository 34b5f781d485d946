package mpi

import (
	"context"
	"testing"
	"unsafe"

	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/reduce"
)

// BenchmarkFace times calls in a job of one, each beside the engine's call that it makes.
func BenchmarkFace(b *testing.B) {
	err := Local(1, func(c *Comm) error {
		c.SetErrorHandler(AbortOnError)
		ctx, buf := context.Background(), make([]float64, 2)
		in, out := comm.GoBuffer(unsafe.Pointer(&buf[0]), 1, datatype.Float64), comm.GoBuffer(unsafe.Pointer(&buf[1]), 1, datatype.Float64)
		for _, each := range []struct {
			name string
			call func()
		}{
			{"send+recv/face", func() { _ = Send(c, buf[1:], 0, 0); _, _ = Recv(c, buf[:1], 0, 0) }},
			{"send+recv/value", func() { _ = SendValue(c, 1.0, 0, 0); _, _, _ = RecvValue[float64](c, 0, 0) }},
			{"send+recv/engine", func() { _ = c.core.Send(out, 0, 0, comm.Standard); _, _ = c.core.Recv(in, 0, 0) }},
			{"irecv+wait/face", func() { r, _ := Irecv(c, buf[:1], ProcNull, 0); _, _ = r.Wait(ctx) }},
			{"irecv+wait/engine", func() { r, _ := c.core.Irecv(in, ProcNull, 0); _, _ = c.process.Wait(&r) }},
			{"allreduce/face", func() { _ = Allreduce(c, buf[1:], buf[:1], Sum[float64]()) }},
			{"allreduce/value", func() { _, _ = AllreduceValue(c, 1.0, Sum[float64]()) }},
			{"allreduce/engine", func() { _ = c.core.Run(&comm.Collective{Kind: comm.Allreduce, Send: out, Recv: in, Op: reduce.Sum}) }},
		} {
			b.Run(each.name, func(b *testing.B) {
				for b.Loop() {
					each.call()
				}
			})
		}
		return nil
	})
	if err != nil {
		b.Fatal(err)
	}
}
