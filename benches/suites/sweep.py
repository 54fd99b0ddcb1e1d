"""Heatwalk alone, changing one thing at a time. The kernel is the default one unless named."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from scipy import sparse

from harness.bench import Bench, Outcome, Words
from harness.environment import cores
from harness.formats import WRITERS
from harness.inputs import epsilon
from harness.matrices import MATRICES
from harness.results import OURS, Case, Row
from harness.shapes import AWKWARD
from suites.commands import commands, libraries

MILLION = 1_000_000


def run(bench: Bench) -> None:
    """Runs the suite."""
    fits = (_shapes, _sizes, _components, _dimensions, _threads, _formats, _matrices)
    for group in (*fits, commands, libraries):
        for outcome in group(bench):
            bench.record(outcome.row)


def _cases(bench: Bench, group: str, workload: str, sizes: Sequence[int]) -> Iterator[Case]:
    return bench.cases(Case("sweep", workload, 0, group), sizes, quick=[1000])


def _input(bench: Bench, workload: str, n: int) -> Words:
    """A shape's file, and after `roll-fixed` the option for the fixed kernel."""
    shape = workload.removesuffix("-fixed")
    kernel = [] if shape == workload else ["--epsilon", repr(epsilon(shape, n))]
    return [bench.inputs.points(shape, n), *kernel]


def _shapes(bench: Bench) -> Iterator[Outcome]:
    solids = [f"cube-{dimensions}" for dimensions in (1, 2, 3, 4)]
    for shape in ("roll", "sphere", "helix", "torus", *solids, *AWKWARD):
        for case in _cases(bench, "shapes", shape, [MILLION]):
            yield bench.embed(case, _input(bench, shape, case.n))


def _sizes(bench: Bench) -> Iterator[Outcome]:
    sizes = [1000, 10_000, 100_000, 300_000, MILLION, 3 * MILLION]
    for workload in ("roll-fixed", "roll", "tree"):
        for case in _cases(bench, "sizes", workload, sizes):
            yield bench.embed(case, _input(bench, workload, case.n))


def _components(bench: Bench) -> Iterator[Outcome]:
    for shape in ("roll", "tree"):
        for case in _cases(bench, "components", shape, [100_000]):
            for k in ("2", "10", "100"):
                yield bench.embed(case, [*_input(bench, shape, case.n), "-k", k], f"{OURS} -k {k}")


def _dimensions(bench: Bench) -> Iterator[Outcome]:
    # A solid in many dimensions costs all pairs, whatever the method.
    solids = [(f"cube-{d}", 100_000 if d < 100 else 20_000) for d in (1, 3, 6, 10, 30, 100, 1000)]
    sheets = [(f"sheet-{d}", 100_000) for d in (10, 100, 1000)]
    for shape, n in (("roll", 100_000), *solids, *sheets):
        for case in _cases(bench, "dimensions", shape, [n]):
            yield bench.embed(case, _input(bench, shape, case.n))


def _threads(bench: Bench) -> Iterator[Outcome]:
    counts = sorted({cores(), *(1 << power for power in range(cores().bit_length()))})
    for workload, n in (("roll-fixed", MILLION), ("roll", MILLION), ("tree", 300_000)):
        for case in _cases(bench, "threads", workload, [n]):
            for count in map(str, counts):
                words = [*_input(bench, workload, case.n), "--threads", count]
                yield bench.embed(case, words, f"{OURS} --threads {count}")


def _convert(name: str, points: Path, path: Path) -> None:
    WRITERS[name](path, np.load(points))


def _formats(bench: Bench) -> Iterator[Outcome]:
    for name in WRITERS:
        for case in _cases(bench, "formats", name, [100_000]):
            write = partial(_convert, name, bench.inputs.points("roll", case.n))
            try:
                path = bench.inputs.cached(f"roll-{case.n}-{name}", write)
            except ModuleNotFoundError as error:
                yield Outcome(Row(case, OURS, "absent", f"needs {error.name}"))
            else:
                graph = ["--precomputed", "affinity"] if name.startswith("graph") else []
                yield bench.embed(case, [path, *graph])
    for name in ("output.csv", "output.parquet"):
        for case in _cases(bench, "formats", name, [100_000]):
            yield bench.embed(case, [*_input(bench, "roll", case.n), "-o", bench.scratch / name])


def _draw(name: str, n: int, path: Path) -> None:
    sparse.save_npz(path, MATRICES[name](np.random.default_rng(0), n), compressed=False)


def _matrices(bench: Bench) -> Iterator[Outcome]:
    for name in MATRICES:
        is_counts = name == "counts"
        for case in _cases(bench, "matrices", name, [100_000 if is_counts else MILLION]):
            path = bench.inputs.cached(f"{name}-{case.n}.npz", partial(_draw, name, case.n))
            options = ["--pca", "50"] if is_counts else ["--precomputed", "affinity"]
            yield bench.embed(case, [path, *options])
