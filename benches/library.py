"""Times what each command does, called from Python, and prints the seconds as JSON.

    python benches/library.py POINTS.npy NEW_POINTS.npy

Points come from memory and results stay there. Each call opens the model afresh, as a command does.
"""

import json
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from heatwalk import DiffusionMap, load

QUERIES = 1000
"""The pairs to measure, and the rows to invert or denoise."""


def measure(points: np.ndarray, new: np.ndarray, path: Path) -> dict[str, float]:
    """The seconds of each call, by the name of its command. The model is saved at `path`."""
    start = time.perf_counter()
    model = DiffusionMap(n_components=10)
    coordinates = model.fit_transform(points)
    model.save(path)
    seconds = {"embed --model": time.perf_counter() - start}
    del model

    pairs = np.random.default_rng(0).integers(len(points), size=(QUERIES, 2))
    calls: dict[str, Callable[[DiffusionMap], object]] = {
        "transform": lambda model: model.transform(new),
        "inverse": lambda model: model.inverse_transform(coordinates[:QUERIES]),
        "denoise": lambda model: model.denoise(new[:QUERIES]),
        "coordinates": lambda model: model.coordinates(8),
        "distance --pairs": lambda model: model.distance(pairs),
        "distance --from": lambda model: model.distance(row=0),
        "distance --nearest": lambda model: model.distance(nearest=10),
        "walk": lambda model: model.walk(0, 100),
        "smooth": lambda model: model.smooth(points, 10),
        "cluster": lambda model: model.cluster(),
        "order": lambda model: model.order(),
        "outliers": lambda model: model.outliers(),
        "bandwidth": lambda model: model.bandwidth(points),
    }
    for name, call in calls.items():
        start = time.perf_counter()
        call(load(path))
        seconds[name] = time.perf_counter() - start
    return seconds


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        points, new = (np.load(name) for name in sys.argv[1:3])
        print(json.dumps(measure(points, new, Path(folder) / "roll.model")))
