"""The part of the sweep that times every other command, on a model of the roll."""

from collections.abc import Iterator

import numpy as np

from harness.bench import Bench, Outcome, Words
from harness.results import Case

SIZES = (1000, 100_000, 1_000_000)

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
