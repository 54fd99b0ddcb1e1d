"""SciPy's ARPACK: restarted Lanczos on S, or on the inverse of I - S through SuperLU."""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, eigsh, splu

from peers import COMPONENTS, TOLERANCE, Answer, Floats, Task
from peers.problem import Problem, build


def run(points: Floats, task: Task) -> Answer:
    """Solves the fixed kernel's problem."""
    problem = build(points, task.epsilon)
    return _inverted(problem, task) if task.method == "shift-invert" else _plain(problem, task)


def _plain(problem: Problem, task: Task) -> Answer:
    """On S, ARPACK's bound, tol × λ, is the residual asked for."""
    values, vectors = _largest(
        problem,
        lambda vector: vector - problem.laplacian @ vector,
        basis=48,  # A third fewer products than the default; a larger basis saves no more.
        tolerance=task.residual,
    )
    return problem.answer(1 - values, vectors)


def _inverted(problem: Problem, task: Task) -> Answer:
    """The shifted matrix is positive definite, so it needs no pivoting and keeps its symmetry."""
    shift = 0.01 * task.last_gap
    shifted = problem.laplacian + shift * sparse.eye_array(len(problem.order))
    # The transpose is the same matrix, in the column form that SuperLU wants.
    factors = splu(
        shifted.T, permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True}
    )
    values, vectors = _largest(problem, factors.solve, basis=24, tolerance=TOLERANCE)
    # One more solve damps the rough part of the error, which would dominate the residual.
    vectors = factors.solve(vectors) / values
    return problem.answer(1 / values - shift, vectors)


def _largest(
    problem: Problem, product: Callable[[Floats], Floats], basis: int, tolerance: float
) -> tuple[Floats, Floats]:
    """The largest eigenpairs of `product`. Removing the trivial one leaves one fewer to find."""

    def deflated(vector: Floats) -> Floats:
        result = product(vector)
        return np.asarray(result - problem.root_pi * np.einsum("i,i", problem.root_pi, result))

    values, vectors = eigsh(
        LinearOperator(problem.laplacian.shape, matvec=deflated, dtype=np.float64),
        COMPONENTS,
        which="LA",
        ncv=basis,
        tol=tolerance,
        v0=np.random.default_rng(0).standard_normal(len(problem.order)),
    )
    return values, vectors
