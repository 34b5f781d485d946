"""Uses multiprocessing inside a rank, and then waits for Ctrl-C."""

import gc
import multiprocessing
import os
import time


def square(n: int) -> int:
    gc.collect()
    return n * n


if __name__ == "__main__":
    from mpi4py import MPI

    world = MPI.COMM_WORLD
    for method in "fork", "forkserver", "spawn":
        with multiprocessing.get_context(method).Pool(2) as pool:
            assert world.allreduce(sum(pool.map(square, range(10)))) == 285 * world.size
    try:
        os.write(1, b"waiting\n")
        time.sleep(100)
    except KeyboardInterrupt:
        os.write(1, f"interrupted, {world.allreduce(1)} ranks\n".encode())
