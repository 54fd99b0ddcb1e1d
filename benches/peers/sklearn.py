"""scikit-learn's SpectralEmbedding, by shift-invert ARPACK or by LOBPCG with PyAMG.

Its own Gaussian affinity is dense and has no alpha, so it is given the sparse K. It ignores the
diagonal of K, and so solves a slightly different problem.
"""

from sklearn.manifold import SpectralEmbedding

from peers import COMPONENTS, Answer, Floats, Task
from peers.problem import densities, restore, scale_both_sides, tree_order, upper_kernel

SHIFT = 1e-5
"""What scikit-learn adds to the Laplacian before inverting it."""


def warm_up(points: Floats, task: Task) -> None:
    """Imports what scikit-learn would import on first use."""
    if task.method == "amg":
        import pyamg  # noqa: F401


def run(points: Floats, task: Task) -> Answer:
    """Solves the fixed kernel's problem, without its loops."""
    order = tree_order(points)
    upper = upper_kernel(points[order], task.epsilon)
    scale_both_sides(upper, 1 / densities(upper))
    # LOBPCG bounds the residual itself, and ARPACK its ratio to the shifted eigenvalue.
    tolerance = task.residual / (1 if task.method == "amg" else task.last_gap + SHIFT)
    embedding = SpectralEmbedding(
        COMPONENTS,
        affinity="precomputed",
        eigen_solver=task.method,
        eigen_tol=tolerance,
        random_state=0,
        n_jobs=-1,
    )
    return Answer(restore(embedding.fit_transform(upper + upper.T), order))
