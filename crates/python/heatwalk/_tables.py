"""Users' tables as the engine's input, and its sparse results as SciPy's."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from os import PathLike
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import check_array

from ._native import Input
from .errors import InputError

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.int64]
Path: TypeAlias = str | PathLike[str]

Table: TypeAlias = Any
"""An array, a DataFrame, a SciPy sparse matrix, a path or a `File`, with one point a row."""


@dataclass(frozen=True)
class File:
    """A file, and what to take from it. A plain path takes every numeric column.

    Attributes
    ----------
    path : str or path
        A file in any format that the `heatwalk` command reads.
    columns : list of str or int, optional
        The features: names, numbers from 0, or ranges such as `"2-5"`.
    entry : str, optional
        The array of an `.npz` file, or the matrix of an `.h5ad` file, such as `"obsm/X_pca"`.
    keep : list of str
        Columns to carry as row labels, even if they are numeric.
    """

    path: Path
    _: KW_ONLY
    columns: Sequence[str | int] | None = None
    entry: str | None = None
    keep: Sequence[str] = ()


class Checked(NamedTuple):
    """A table that the engine can read. Its shape and names are unknown if it is a file."""

    input: Input
    shape: tuple[int, ...] | None = None
    names: list[str] | None = None


def check(X: Table, *, least_rows: int = 0, graph: bool = False, flat: bool = False) -> Checked:
    """Wrap `X`, with no copy if it is a real array. A `flat` one may have one dimension.

    The values are left for the engine to check, which names the row and the column.
    """
    if isinstance(X, str | PathLike):
        X = File(X)
    if isinstance(X, File):
        columns = None if X.columns is None else _words(X.columns)
        return Checked(Input.file(X.path, columns, X.entry, _words(X.keep), graph))
    if is_dask(X):
        raise InputError(
            "only transform takes Dask collections; call compute() on a sample that fits here"
        )
    if np.ma.isMaskedArray(X) and X.mask.any():
        raise InputError("the array has masked values; remove their rows or fill them in")
    try:
        values = check_array(
            np.asarray(X) if isinstance(X, np.matrix) else X,
            accept_sparse="csr",
            ensure_all_finite=False,
            ensure_2d=not flat,
            ensure_min_samples=least_rows,
        )
    except ValueError as error:
        raise InputError(str(error)) from None
    if values.dtype.kind in "MmV":
        raise InputError(f"the data must be real numbers, not {values.dtype}; convert it")
    if values.dtype.kind == "O" or values.dtype.itemsize > 8:
        values = values.astype(np.float64)
    if sparse.issparse(values):
        return Checked(Input.sparse(values), values.shape)
    names = list(getattr(X, "columns", ()))
    named = names if names and all(isinstance(name, str) for name in names) else None
    return Checked(Input.dense(values, named), values.shape, named)


def is_dask(X: Table) -> bool:
    """Return whether `X` is a Dask collection, without importing Dask."""
    return hasattr(type(X), "__dask_graph__")


def square(parts: tuple[Floats, NDArray[np.uint32], NDArray[np.uint64]]) -> sparse.csr_matrix:
    """Return the square matrix with these values, columns and offsets."""
    values, columns, offsets = parts
    n = len(offsets) - 1
    signed = columns.view(np.int32) if n < 2**31 else columns.astype(np.int64)
    return sparse.csr_matrix((values, signed, offsets.view(np.int64)), shape=(n, n))


def _words(items: Sequence[str | int]) -> list[str]:
    return [items] if isinstance(items, str) else [str(item) for item in items]
