"""One peer's whole pipeline, from a file of points to a file of coordinates.

compare.py runs this in a process of its own. Each solver imports only what it needs, so that no
peer is timed loading another.
"""

import argparse
import json
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from problem import COMPONENTS, Floats, Problem, build


@dataclass(frozen=True)
class Solution:
    """The smallest nontrivial eigenpairs of I - S, in ascending order."""

    gaps: Floats
    vectors: Floats
    products: int


def solve_primme(problem: Problem, residual: float) -> Solution:
    """PRIMME's GD+k on single vectors, with one multigrid cycle a step.

    Blocks, larger bases, JDQMR, LOBPCG and a start from the coarsest level were no faster.
    """
    import primme

    from multigrid import preconditioner

    gaps, vectors, statistics = primme.eigsh(
        problem.laplacian,
        COMPONENTS,
        which="SA",
        method="PRIMME_DEFAULT_MIN_MATVECS",
        OPinv=preconditioner(problem),
        lock=problem.root_pi[:, None],
        tol=residual,
        aNorm=1.0,  # The residual is bounded by tol × aNorm.
        return_stats=True,
    )
    return Solution(gaps, vectors, statistics["numMatvecs"])


def solve_arpack(problem: Problem, residual: float) -> Solution:
    """ARPACK's restarted Lanczos on S, where its bound, tol × λ, is the residual asked for."""
    from scipy.sparse.linalg import LinearOperator, eigsh

    products = 0

    def product(vector: Floats) -> Floats:
        nonlocal products
        products += 1
        # Removing the trivial pair leaves one fewer to find.
        trivial = problem.root_pi * np.einsum("i,i", problem.root_pi, vector)
        return np.asarray(vector - trivial - problem.laplacian @ vector)

    values, vectors = eigsh(
        LinearOperator(problem.laplacian.shape, matvec=product, dtype=np.float64),
        COMPONENTS,
        which="LA",
        ncv=48,  # A third fewer products than the default; a larger basis saves no more.
        tol=residual,
        v0=np.random.default_rng(0).standard_normal(len(problem.order)),
    )
    order = np.argsort(-values)
    return Solution(1 - values[order], vectors[:, order], products)


SOLVERS = {"primme": solve_primme, "arpack": solve_arpack}


def main() -> None:
    """Writes the coordinates, and a report with the keys of heatwalk's."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=SOLVERS)
    parser.add_argument("points", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--report", type=Path, required=True)
    parser.add_argument("--epsilon", type=float, required=True)
    parser.add_argument("--residual", type=float, required=True, help="bound on ‖Su - λu‖")
    options = parser.parse_args()

    start = time.perf_counter()
    problem = build(np.load(options.points).astype(np.float64, copy=False), options.epsilon)
    built = time.perf_counter()
    solution = SOLVERS[options.peer](problem, options.residual)
    solved = time.perf_counter()
    np.save(options.output, problem.coordinates(solution.gaps, solution.vectors))

    report = {
        "gaps": solution.gaps.tolist(),
        "n_entries": problem.laplacian.nnz,
        "products": solution.products,
        "seconds": {"kernel": built - start, "solve": solved - built},
    }
    options.report.write_text(json.dumps(report))


if __name__ == "__main__":
    main()
