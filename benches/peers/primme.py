"""PRIMME's GD+k on single vectors, with one multigrid cycle a step.

Blocks, larger bases, JDQMR, LOBPCG and a start from the coarsest level were no faster.
"""

import primme

from peers import COMPONENTS, Answer, Floats, Task
from peers.multigrid import preconditioner
from peers.problem import build


def run(points: Floats, task: Task) -> Answer:
    """Solves the fixed kernel's problem."""
    problem = build(points, task.epsilon)
    gaps, vectors = primme.eigsh(
        problem.laplacian,
        COMPONENTS,
        which="SA",
        method="PRIMME_DEFAULT_MIN_MATVECS",
        OPinv=preconditioner(problem),
        lock=problem.root_pi[:, None],
        tol=task.residual,
        aNorm=1.0,  # The residual is bounded by tol × aNorm.
    )
    return problem.answer(gaps, vectors)
