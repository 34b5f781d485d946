"""Solves Poisson's equation with PETSc, by MUMPS and by conjugate gradients."""

from petsc4py import PETSc

assert PETSc.COMM_WORLD.size > 1
side = 100
matrix = PETSc.Mat().createAIJ([side * side] * 2, nnz=(5, 4))
for row in range(*matrix.getOwnershipRange()):
    i, j = divmod(row, side)
    near = [a * side + b for a, b in ((i - 1, j), (i + 1, j), (i, j - 1), (i, j + 1)) if 0 <= a < side and 0 <= b < side]
    matrix.setValues(row, [row, *near], [4] + [-1] * len(near))
matrix.assemble()
solution, load = matrix.createVecs()
load.set(1)

norms = []
for method, preconditioner in ("preonly", "lu"), ("cg", "jacobi"):
    solver = PETSc.KSP().create()
    solver.setOperators(matrix)
    solver.setType(method)
    solver.setTolerances(rtol=1e-11)
    solver.pc.setType(preconditioner)
    if preconditioner == "lu":
        solver.pc.setFactorSolverType("mumps")
    solver.solve(load, solution)
    assert (matrix * solution - load).norm() < 1e-7
    norms.append(solution.norm())
PETSc.Sys.Print("result", *norms)
