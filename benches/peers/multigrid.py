"""PyAMG's smoothed aggregation as a preconditioner for I - S, tuned on the roll."""

import numpy as np
import pyamg
from pyamg.relaxation.relaxation import gauss_seidel
from scipy.linalg import pinvh
from scipy.sparse.linalg import LinearOperator

from peers import Floats
from peers.problem import Problem


def preconditioner(problem: Problem) -> LinearOperator:
    """One symmetric V-cycle.

    PyAMG's own `aspreconditioner` adds two residuals to each cycle, and keeps to one precision.
    """
    *levels, coarsest = pyamg.smoothed_aggregation_solver(
        problem.laplacian,
        B=problem.root_pi[:, None],
        improve_candidates=None,  # √π is the exact null vector.
        # By default the kernel's far tail counts as strong, which doubles the cycles needed.
        strength=("classical", {"theta": 0.25}),
        smooth=("jacobi", {"weighting": "local", "filter_entries": True}),
        presmoother=None,
        postsmoother=None,
        max_coarse=300,
    ).levels
    # Single precision speeds up the finest level. The others carry the tiny eigenvalues.
    matrices = [
        level.A.tocsr().astype(np.float64 if depth else np.float32)
        for depth, level in enumerate(levels)
    ]
    transfers = [(level.R.tocsr(), level.P.tocsr()) for level in levels]
    # A relative threshold would invert the null space's rounding error when the gaps are tiny.
    inverse = pinvh(coarsest.A.toarray(), atol=1e-14)

    def cycle(depth: int, right: Floats) -> Floats:
        if depth == len(matrices):
            return np.asarray(inverse @ right)
        matrix, (restrict, prolong) = matrices[depth], transfers[depth]
        right = np.ascontiguousarray(right, dtype=matrix.dtype)
        solution = np.zeros_like(right)
        gauss_seidel(matrix, solution, right, sweep="forward")
        solution += prolong @ cycle(depth + 1, restrict @ (right - matrix @ solution))
        gauss_seidel(matrix, solution, right, sweep="backward")
        return solution.astype(np.float64, copy=False)

    return LinearOperator(
        problem.laplacian.shape, matvec=lambda right: cycle(0, right.ravel()), dtype=np.float64
    )
