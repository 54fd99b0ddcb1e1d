"""The part of the sweep that times every command on a roll, and the same from Rust and Python."""

import json
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from harness.bench import START_UP, Bench, Outcome, Words
from harness.results import OURS, Case, Row

BENCHES = Path(__file__).resolve().parents[1]
SIZES = (1000, 100_000, 3_000_000)

QUERIES = 1000
"""The pairs to measure, and the rows to invert or denoise."""


def commands(bench: Bench) -> Iterator[Outcome]:
    """Fits a model of each size, and runs the commands on it."""
    for case in bench.cases(Case("sweep", "roll", 0, "commands"), SIZES, quick=[1000]):
        points, model = bench.inputs.points("roll", case.n), bench.scratch / "roll.model"
        fit = bench.embed(case, [points, "--model", model], "Heatwalk embed --model")
        yield fit
        if not fit.row.finished:
            continue

        queries = 20 if bench.chosen.quick else QUERIES
        coordinates, pairs = bench.scratch / "coordinates.npy", bench.scratch / "pairs.npy"
        np.save(coordinates, bench.coordinates()[:queries])
        np.save(pairs, np.random.default_rng(0).integers(case.n, size=(queries, 2)))
        new, few = (bench.inputs.points("roll", n, seed=1) for n in (case.n, queries))
        out: Words = ["-o", bench.scratch / "out.npy"]
        lines: dict[str, Words] = {
            "transform": ["transform", model, new, *out],
            "inverse": ["inverse", model, coordinates, *out],
            "denoise": ["denoise", model, few, *out],
            "denoise --method pca": ["denoise", model, few, "--method", "pca", *out],
            "coordinates": ["coordinates", model, "--time", "8", *out],
            "coordinates --independent": ["coordinates", model, "--independent", "2", *out],
            "distance --pairs": ["distance", model, "--pairs", pairs, *out],
            "distance --from": ["distance", model, "--from", "0", *out],
            "distance --nearest": ["distance", model, "--nearest", "10", *out],
            "walk": ["walk", model, "--from", "0", "--time", "100", *out],
            "smooth": ["smooth", model, points, "--time", "10", *out],
            "cluster": ["cluster", model, *out],
            "order": ["order", model, *out],
            "outliers": ["outliers", model, *out],
            "bandwidth": ["bandwidth", points],
            "info": ["info", model],
            "plot": ["plot", model, "-o", bench.scratch / "plot.png"],
            "generate": ["generate", "roll", "-n", str(case.n), *out],
        }
        for name, words in lines.items():
            yield bench.heatwalk(case, words, f"Heatwalk {name}")


def libraries(bench: Bench) -> Iterator[Outcome]:
    """The same calls from Rust, which cargo compiles first, and from Python."""
    for case in bench.cases(Case("sweep", "roll", 0, "rust"), SIZES):
        cargo = shutil.which("cargo")
        words: Words = ["bench", "--quiet", "--bench", "library", "--", str(case.n)]
        yield from _calls(bench, case, cargo, words, "cargo")
    for case in bench.cases(Case("sweep", "roll", 0, "python"), SIZES, quick=[1000]):
        python = next((path for path, has in bench.interpreters.items() if "heatwalk" in has), None)
        files = (bench.inputs.points("roll", case.n, seed) for seed in (0, 1))
        yield from _calls(bench, case, python, [BENCHES / "library.py", *files], "heatwalk")


def _calls(
    bench: Bench, case: Case, program: str | None, words: Words, needs: str
) -> Iterator[Outcome]:
    """A row for each of the times that `program` prints. A failure takes the first one's place."""
    first = Row(case, f"{OURS} embed --model")
    if not program:
        yield Outcome(replace(first, status="absent", note=f"needs {needs}"))
        return
    bench.check_budget()
    command = first.command = " ".join(Path(word).name for word in (program, *words))
    limit = bench.chosen.timeout + START_UP
    try:
        done = subprocess.run(
            [program, *words], capture_output=True, text=True, cwd=BENCHES.parent, timeout=limit
        )
    except subprocess.TimeoutExpired:
        yield Outcome(replace(first, status="timed out", seconds=limit))
        return
    if done.returncode:
        yield Outcome(replace(first, status="failed", note=["", *done.stderr.splitlines()][-1]))
        return
    for name, seconds in json.loads(done.stdout).items():
        yield Outcome(Row(case, f"{OURS} {name}", seconds=seconds, command=command))
