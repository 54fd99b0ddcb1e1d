"""The package and the `heatwalk` command give the same bytes, and read each other's models."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

import heatwalk
from heatwalk import DiffusionMap, errors


@pytest.fixture
def command(python, tmp_path, sheet):
    """Runs the command beside some files, and returns the bytes of the numbers that it wrote."""
    np.save(tmp_path / "points.npy", sheet)
    np.save(tmp_path / "moved.npy", sheet[:50] + 0.01)
    np.save(tmp_path / "weights.npy", np.arange(600.0) % 4)
    np.save(tmp_path / "distances.npy", cdist(sheet, sheet))

    def run(line):
        python("-m", "heatwalk", *line.split(), "-o", "out.npy")
        return np.load(tmp_path / "out.npy").astype(np.float64).tobytes()

    return run


@pytest.mark.parametrize(
    ("line", "options"),
    [
        ("", {}),
        (
            "-k 3 --neighbors 9 --time multiscale",
            {"n_components": 3, "n_neighbors": 9, "t": "multiscale"},
        ),
        (
            "--epsilon 0.05 --alpha 0.5 --cutoff 0.01",
            {"epsilon": 0.05, "alpha": 0.5, "cutoff": 0.01},
        ),
        ("--epsilon auto --time 2.5 --weights weights.npy", {"epsilon": "auto", "t": 2.5}),
        (
            "--solver lanczos --tolerance 0.01 --seed 5",
            {"solver": "lanczos", "tolerance": 0.01, "random_state": 5},
        ),
        ("--standardize --pca 2 --sample 400", {"standardize": True, "pca": 2, "sample": 400}),
        ("--metric cosine --disconnected keep", {"metric": "cosine", "disconnected": "keep"}),
        ("--periodic 2=1 --threads 1", {"periodic": {2: 1}, "n_jobs": 3}),
        ("--precomputed distance", {"precomputed": "distance"}),
    ],
)
def test_a_fit_has_the_commands_bytes(command, tmp_path, line, options):
    source = "distances.npy" if "precomputed" in options else "points.npy"
    weights = np.load(tmp_path / "weights.npy") if "weights" in line else None
    model = DiffusionMap(**options)
    ours = model.fit_transform(np.load(tmp_path / source), weights=weights)
    assert ours.tobytes() == command(f"embed {source} --model theirs.hw {line}")
    model.save(tmp_path / "ours.hw")
    assert (tmp_path / "ours.hw").read_bytes() == (tmp_path / "theirs.hw").read_bytes()

    loaded = heatwalk.load(tmp_path / "theirs.hw")
    assert loaded.embedding_.tobytes() == ours.tobytes()
    forgotten = {"solver", "tolerance", "random_state", "sample", "disconnected", "n_jobs"}
    kept = {
        key: value for key, value in options.items() if key not in forgotten and value != "auto"
    }
    assert kept.items() <= loaded.get_params().items()


def test_every_operation_has_the_commands_bytes(command, model, sheet, tmp_path):
    model.save(tmp_path / "m.hw")
    moved = tmp_path / "moved.npy"
    np.save(tmp_path / "coordinates.npy", model.transform(moved))
    for line, ours in {
        "transform m.hw moved.npy": model.transform(moved),
        "inverse m.hw coordinates.npy": model.inverse_transform(model.transform(moved)),
        "denoise m.hw moved.npy --gamma 0.5": model.denoise(moved, gamma=0.5),
        "denoise m.hw moved.npy --method pca": model.denoise(moved, method="pca"),
        "coordinates m.hw --time 7": model.coordinates(7),
        "distance m.hw --from 3": model.distance(row=3).values,
        "walk m.hw --from 3 --time 5": model.walk(3, 5),
        "smooth m.hw points.npy --time 2": model.smooth(sheet, 2),
        "cluster m.hw --clusters 3": model.cluster(3),
        "order m.hw": model.order(),
        "outliers m.hw": model.outliers(),
    }.items():
        assert ours.astype(np.float64).tobytes() == command(line), line


def test_a_model_of_a_labelled_file_is_the_commands_file(command, sheet, tmp_path):
    pd.DataFrame(sheet, columns=["x", "y", "z"]).assign(kind="a").to_csv(tmp_path / "points.csv")
    command("embed points.csv --model theirs.hw")
    DiffusionMap().fit(tmp_path / "points.csv").save(tmp_path / "ours.hw")
    assert (tmp_path / "ours.hw").read_bytes() == (tmp_path / "theirs.hw").read_bytes()


def test_other_files_are_not_models(model, tmp_path):
    model.save(tmp_path / "m.hw")
    (tmp_path / "cut.hw").write_bytes((tmp_path / "m.hw").read_bytes()[:-99])
    with pytest.raises(errors.FormatError, match="damaged or cut short"):
        heatwalk.load(tmp_path / "cut.hw")
    with pytest.raises(FileNotFoundError):
        heatwalk.load(tmp_path / "missing.hw")


def test_the_command_keeps_its_statuses_and_imports_no_numpy(python):
    assert "Usage: heatwalk embed" in python("-m", "heatwalk", "embed", status=2).stderr
    assert "cannot read" in python("-m", "heatwalk", "info", "missing.hw", status=1).stderr
    python("import sys, heatwalk.__main__\nassert 'numpy' not in sys.modules")
