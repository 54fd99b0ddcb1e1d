"""scanpy's `pp.neighbors` and `tl.diffmap` on all cores, by NN-descent or by brute force.

Its kernel is its own, and its 15 neighbours include the point itself.
"""

import os
import time

import numpy as np
import scanpy

from peers import COMPONENTS, NEIGHBORS, Answer, Floats, Task

EXACT_BELOW = 8192
"""For fewer points than this, scanpy searches by brute force."""


def warm_up(points: Floats, task: Task) -> None:
    """Has numba compile all that the timed run will call."""
    run(np.array(points[:EXACT_BELOW]), task)


def run(points: Floats, task: Task) -> Answer:
    """Embeds the points as they are, with no PCA."""
    scanpy.settings.n_jobs = os.cpu_count()
    start = time.perf_counter()
    cells = scanpy.AnnData(points.astype(np.float32, copy=False))
    scanpy.pp.neighbors(cells, n_neighbors=NEIGHBORS, use_rep="X", transformer=task.method or None)
    searched = time.perf_counter()
    scanpy.tl.diffmap(cells, n_comps=COMPONENTS + 1)
    stages = {"kernel": searched - start, "solve": time.perf_counter() - searched}
    return Answer(cells.obsm["X_diffmap"][:, 1:], {"seconds": stages}, cells.obsp["distances"])
