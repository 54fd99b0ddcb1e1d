"""Heatwalk against scanpy in many dimensions, with 15 neighbours.

The kernels differ, so the accuracy to compare is the recall of the neighbour search. scanpy's is
measured here by brute force on a sample. Heatwalk measures its own in that way, and reports it.
"""

from pathlib import Path

import numpy as np

from harness import accuracy
from harness.bench import Bench
from harness.results import Case
from peers import NEIGHBORS, Task

SIZES = (100_000, 1_000_000)
LEAST_RECALL = 0.95


def run(bench: Bench) -> None:
    """Runs the suite, on the tree and on the user's files."""
    for case in bench.cases(Case("high", "tree", 0), SIZES, quick=[500]):
        _race(bench, case, bench.inputs.points("tree", case.n))
    for points in bench.chosen.points:
        for case in bench.cases(Case("high", points.stem, len(np.load(points, mmap_mode="r"))), []):
            _race(bench, case, points)


def _race(bench: Bench, case: Case, points: Path) -> None:
    ours = bench.embed(case, [points, "--neighbors", str(NEIGHBORS)])
    if ours.row.finished:
        # An exact search reports none.
        ours.row.figures["recall"] = recall = ours.report["recall"] or 1.0
        if recall < LEAST_RECALL:
            ours.row.status = "inaccurate"
    bench.record(ours.row)

    # On the quick run's few points, the two do the same.
    for name in bench.peers("scanpy", *([] if bench.chosen.quick else ["scanpy-exact"])):
        theirs = bench.peer(case, name, points, Task(), growth=1 if name == "scanpy" else 1.5)
        if theirs.row.finished:
            theirs.row.figures["recall"] = accuracy.recall(np.load(points), theirs.report["found"])
        bench.record(theirs.row)
