"""The collectives through mpi4py, against answers worked out on each rank."""
from array import array

from mpi4py import MPI

world = MPI.COMM_WORLD
rank, ranks = world.rank, world.size
triangle = ranks * (ranks - 1) // 2

world.Barrier()
assert world.bcast({"from": rank}, root=ranks - 1) == {"from": ranks - 1}

values = array("d", (rank + i for i in range(10001)))
world.Allreduce(MPI.IN_PLACE, values)
assert values == array("d", (triangle + ranks * i for i in range(10001)))

highest = array("i", [-1])
world.Reduce(array("i", [rank]), highest, op=MPI.MAX, root=1)
assert highest[0] == (ranks - 1 if rank == 1 else -1)

squares = array("q", [0] * ranks)
world.Allgather(array("q", [rank * rank]), squares)
assert list(squares) == [other * other for other in range(ranks)]

swapped = array("i", [0] * ranks)
world.Alltoall(array("i", (10 * rank + other for other in range(ranks))), swapped)
assert list(swapped) == [10 * other + rank for other in range(ranks)]

mine = array("i", [-1])
world.Scatter(swapped, mine, root=1)
world.Gather(mine, swapped, root=0)
assert rank or list(swapped) == [10 * other + 1 for other in range(ranks)]

assert world.allreduce(rank) == triangle
print(f"rank {rank} is done")
