package mpi

import "github.com/weft/weft/internal/msg/comm"

func init() {
	comm.Unwrap = func(communicator any) *comm.Comm { return communicator.(*Comm).core }
}
