"""datafold, with its sparse kernel and the symmetric form. Its solver has no settings."""

from datafold.dynfold import DiffusionMaps
from datafold.pcfold import GaussianKernel

from peers import COMPONENTS, Answer, Floats, Task
from peers.problem import restore, squared_radius, tree_order


def run(points: Floats, task: Task) -> Answer:
    """Solves the fixed kernel's problem."""
    order = tree_order(points)
    search = {"backend": "scipy.kdtree", "cut_off": squared_radius(task.epsilon) ** 0.5}
    model = DiffusionMaps(
        GaussianKernel(epsilon=task.epsilon / 2, distance=search),
        n_eigenpairs=COMPONENTS + 1,
        alpha=1.0,
        symmetrize_kernel=True,
    )
    return Answer(restore(model.fit(points[order]).eigenvectors_[:, 1:], order))
