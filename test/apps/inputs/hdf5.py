"""Writes an HDF5 file from all ranks, and reads it back in another cut."""

import h5py
import numpy as np
from mpi4py import MPI

world = MPI.COMM_WORLD
assert world.size > 1
side = 1024
whole = np.arange(side * side, dtype=float).reshape(side, side)
mine = slice(world.rank * side // world.size, (world.rank + 1) * side // world.size)

with h5py.File("field.h5", "w", driver="mpio", comm=world) as file:
    plain = file.create_dataset("plain", whole.shape, float)
    packed = file.create_dataset("packed", whole.shape, float, chunks=(128, 128), compression="gzip")
    with plain.collective:
        plain[:, mine] = whole[:, mine]
    with packed.collective:
        packed[mine] = whole[mine]

with h5py.File("field.h5", "r", driver="mpio", comm=world) as file:
    assert (file["plain"][mine] == whole[mine]).all()
    assert (file["packed"][:, mine] == whole[:, mine]).all()

if world.rank == 0:
    with h5py.File("field.h5", "r") as file:
        print("result", file["plain"][:].sum(), file["packed"][:].sum())
