"""pydiffmap, whose solver (ARPACK's Arnoldi, to full precision) has no settings.

It has no radius search. The fewest neighbours that cover the radius, and a kernel with the cutoff,
give it the same matrix.
"""

import numpy as np
from pydiffmap.diffusion_map import DiffusionMap

from peers import COMPONENTS, CUTOFF, Answer, Floats, Task
from peers.problem import restore, tree_order


def _kernel(distances: Floats, epsilon: float) -> Floats:
    weights = np.exp(distances**2 / (-4 * epsilon))
    return np.where(weights >= CUTOFF, weights, 0)


def run(points: Floats, task: Task) -> Answer:
    """Solves the fixed kernel's problem."""
    order = tree_order(points)
    model = DiffusionMap.from_sklearn(
        alpha=1.0,
        k=task.longest_row,
        epsilon=task.epsilon / 4,
        n_evecs=COMPONENTS,
        neighbor_params={"n_jobs": -1, "algorithm": "kd_tree"},
    )
    # Passing a function as `kernel_type` fails in version 0.2.0.1.
    model.local_kernel.kernel_fxn = _kernel
    return Answer(restore(model.fit(points[order]).evecs, order))
