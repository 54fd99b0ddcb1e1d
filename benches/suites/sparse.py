"""Heatwalk against the sparse solvers and packages, under the fixed kernel.

Every answer is judged on an operator that SciPy builds: by its residuals, and by its Rayleigh
quotients against those of a solve that is a thousand times tighter.
"""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from harness import accuracy
from harness.bench import Bench
from harness.inputs import epsilon
from harness.results import Case, Row
from peers import TOLERANCE, Task
from peers.problem import Problem, build

SIZES = (1000, 10_000, 100_000, 1_000_000)
PEERS = (
    "primme+pyamg",
    "arpack+superlu",
    "arpack",
    "sklearn-arpack",
    "sklearn-amg",
    "pydiffmap",
    "datafold",
)

SLACK = 2
"""Solvers estimate their residuals, so a true one may pass the tolerance by this factor."""


def run(bench: Bench) -> None:
    """Runs the suite."""
    for shape in ("roll", "sphere", "helix"):
        for case in bench.cases(Case("sparse", shape, 0), SIZES, [2000] if shape == "roll" else []):
            _race(bench, case, bench.inputs.points(shape, case.n), epsilon(shape, case.n))


def _race(bench: Bench, case: Case, points: Path, bandwidth: float) -> None:
    @cache
    def problem(*, loops: bool) -> Problem:
        return build(np.load(points), bandwidth, loops=loops)

    words = [str(points), "--epsilon", repr(bandwidth)]
    tight = bench.embed(case, [*words, "--tolerance", repr(TOLERANCE / 1000)]).row
    if not tight.finished:
        bench.record(replace(tight, note=f"in the reference solve {tight.note}"))
        return
    reference, _ = accuracy.eigenpairs(problem(loops=True), bench.coordinates())

    def judge(row: Row) -> None:
        if row.finished:
            gaps, residual = accuracy.eigenpairs(problem(loops=True), bench.coordinates())
            error = accuracy.gap_error(gaps, reference)
            # scikit-learn drops the loops, so only its residuals on that operator count.
            same = not row.contender.startswith("sklearn")
            if not same:
                _, residual = accuracy.eigenpairs(problem(loops=False), bench.coordinates())
            row.figures |= {"residual": residual, "gap_error": error}
            if not (residual <= SLACK * TOLERANCE and (error <= TOLERANCE or not same)):
                row.status = "inaccurate"
        bench.record(row)

    judge(bench.embed(case, words).row)
    longest_row = int(np.diff(problem(loops=True).laplacian.indptr).max())
    task = Task(epsilon=bandwidth, last_gap=float(reference[-1]), longest_row=longest_row)
    for name in bench.peers(*PEERS):
        judge(bench.peer(case, name, points, task).row)
