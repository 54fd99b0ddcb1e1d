"""LAPACK's dsyevr through SciPy: in place, and asked for the wanted pairs only."""

from scipy.linalg import eigh

from peers import COMPONENTS, Answer, Floats, Task
from peers.problem import build


def run(points: Floats, task: Task) -> Answer:
    """Solves the fixed kernel's problem."""
    problem = build(points, task.epsilon)
    gaps, vectors = eigh(
        problem.laplacian.toarray().T,  # In Fortran order, which saves a copy.
        subset_by_index=(1, COMPONENTS),
        overwrite_a=True,
        check_finite=False,
    )
    return problem.answer(gaps, vectors)
