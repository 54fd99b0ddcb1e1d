"""Heatwalk's solvers against LAPACK, on the roll under the fixed kernel.

LAPACK's answer is the reference, so the error of the run with no cutoff is what the cutoff causes.
"""

import numpy as np

from harness import accuracy
from harness.bench import Bench
from harness.inputs import epsilon
from harness.results import OURS, Case
from peers import TOLERANCE, Task
from peers.problem import build

SIZES = (500, 1000, 2000, 5000, 10_000, 20_000)

GROWTH = 2.5
"""A dense solve's time grows at least as this power of n."""


def run(bench: Bench) -> None:
    """Runs the suite."""
    for case in bench.cases(Case("dense", "roll", 0), SIZES, quick=[500]):
        points, bandwidth = bench.inputs.points("roll", case.n), epsilon("roll", case.n)
        # Kept, so that Heatwalk can be checked again without waiting for LAPACK.
        kept = points.with_suffix(".lapack.npz")
        for name in bench.peers("lapack"):
            outcome = bench.peer(case, name, points, Task(epsilon=bandwidth), GROWTH)
            if outcome.row.finished:
                np.savez(kept, gaps=outcome.report["gaps"], coordinates=bench.coordinates())
            bench.record(outcome.row)

        problem = build(np.load(points), bandwidth)
        for options in ([], ["--solver", "dense"], ["--cutoff", "0"]):
            words = [str(points), "--epsilon", repr(bandwidth), *options]
            growth = GROWTH if "dense" in options else 0
            outcome = bench.embed(case, words, " ".join([OURS, *options]), growth)
            row = outcome.row
            if row.finished and kept.exists():
                reference = np.load(kept)
                error = accuracy.gap_error(np.array(outcome.report["gaps"]), reference["gaps"])
                angle = accuracy.angle(problem, bench.coordinates(), reference["coordinates"])
                row.figures |= {"gap_error": error, "angle": angle}
                if "--cutoff" not in options and not (error <= TOLERANCE and angle <= 0.01):
                    row.status = "inaccurate"
            bench.record(row)
