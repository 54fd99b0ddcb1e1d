"""Writes points, and a graph on them, in each format that Heatwalk reads."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from scipy import io, sparse
from scipy.spatial import cKDTree

from peers import Floats


def _text(path: Path, points: Floats) -> None:
    np.savetxt(path, points, "%.17g", ",", header="x,y,z", comments="")


def _parquet(path: Path, points: Floats) -> None:
    from pyarrow import parquet, table

    parquet.write_table(table(dict(zip("xyz", points.T, strict=True))), path)


def _h5ad(path: Path, points: Floats) -> None:
    from anndata import AnnData

    AnnData(points).write_h5ad(path)


def _graph(points: Floats) -> sparse.coo_array:
    """Each point tied to its 15 nearest, both ways."""
    distances, columns = cKDTree(points).query(points, range(2, 17), workers=-1)
    weights = np.exp(-((distances / distances[:, -1:]) ** 2))
    rows = np.repeat(np.arange(len(points)), 15)
    graph = sparse.csr_array((weights.ravel(), (rows, columns.ravel())), shape=(len(points),) * 2)
    return graph.maximum(graph.T).tocoo()


def _edges(path: Path, points: Floats) -> None:
    graph = _graph(points)
    edges = np.column_stack([graph.row, graph.col, graph.data])
    np.savetxt(path, edges, "%d,%d,%.9g", header="source,target,weight", comments="")


WRITERS: dict[str, Callable[[Path, Floats], object]] = {
    "points.npy": np.save,
    "points.csv": _text,
    "points.csv.gz": _text,
    "points.npz": np.savez_compressed,
    "points.parquet": _parquet,
    "points.h5ad": _h5ad,
    "graph.mtx": lambda path, points: io.mmwrite(path, _graph(points)),
    "graph.npz": lambda path, points: sparse.save_npz(path, _graph(points).tocsr()),
    "graph.csv": _edges,
}
"""By the end of the file's name. Some raise `ModuleNotFoundError`."""
