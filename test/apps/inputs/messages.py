"""A tour of mpi4py. Rank 0 prints numbers that do not depend on the library."""

import numpy as np
from mpi4py import MPI

world = MPI.COMM_WORLD
rank, size = world.rank, world.size
assert size > 1
after, before = (rank + 1) % size, (rank - 1) % size

assert world.sendrecv({"from": rank}, after, source=MPI.ANY_SOURCE) == {"from": before}
assert world.allgather(str(rank)) == [str(r) for r in range(size)]

status, column = MPI.Status(), MPI.DOUBLE.Create_vector(8, 1, 8).Commit()
matrix, got = np.arange(64.0) + rank, np.empty(8)
sending = world.Isend([matrix, 1, column], after, 7)
world.Recv(got, MPI.ANY_SOURCE, MPI.ANY_TAG, status)
sending.Wait()
assert (status.source, status.tag, status.Get_count(MPI.DOUBLE)) == (before, 7, 8)
assert (got == np.arange(0, 64, 8) + before).all()


def add(operand: MPI.buffer, total: MPI.buffer, datatype: MPI.Datatype) -> None:
    assert datatype == MPI.DOUBLE
    np.frombuffer(total)[:] += np.frombuffer(operand)


ones = np.ones(4)
world.Allreduce(MPI.IN_PLACE, ones, MPI.Op.Create(add, commute=True))
assert (ones == size).all()

key = MPI.Comm.Create_keyval(copy_fn=lambda comm, keyval, value: value + 1)
world.Set_attr(key, 41)
assert world.Dup().Get_attr(key) == 42

window = MPI.Win.Allocate(8, comm=world)
assert window.flavor == MPI.WIN_FLAVOR_ALLOCATE
window.Fence(MPI.MODE_NOPRECEDE)
window.Put(np.array([float(rank)]), after)
window.Fence()
assert np.frombuffer(window.tomemory())[0] == before
window.Free()

try:
    world.Send(ones, size)
    raise AssertionError("a bad rank was accepted")
except MPI.Exception as error:
    assert error.Get_error_class() == MPI.ERR_RANK

# Power iteration on a matrix whose rows are dealt out.
rows = np.cos(np.outer(np.arange(rank * 256 // size, (rank + 1) * 256 // size), np.arange(256))) + 1
vector, norm = np.ones(256), 0.0
for _ in range(2000):
    part = rows @ vector
    norm = world.allreduce(float(part @ part)) ** 0.5
    world.Allgather(part / norm, vector)
if rank == 0:
    print("result", norm, vector[0], vector[-1])
