"""`transform` of a Dask array or DataFrame: lazy, and block by block where the blocks are."""

import uuid
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar

import numpy as np

from . import _jobs, _tables
from ._native import Model
from ._tables import Floats, Table
from .errors import InputError

_Class = TypeVar("_Class", bound=type[Any])


def blockwise(estimator: _Class) -> _Class:
    """Give Dask collections a way round `transform`, whose `set_output` would compute them."""
    local: Callable[..., Any] = estimator.transform

    @wraps(local)
    def transform(self: Any, X: Table, t: float | str | None = None) -> Any:
        return _transform(self, X, t) if _tables.is_dask(X) else local(self, X, t)

    estimator.transform = transform
    return estimator


def _transform(estimator: Any, X: Table, t: float | str | None) -> Any:
    if X.ndim != 2:
        raise InputError(f"expected one point a row in two dimensions, not the shape {X.shape}")
    is_frame = hasattr(X, "map_partitions")
    # No rows are needed to find the faults of the columns and the options, here and now.
    nothing = X._meta if is_frame else np.empty((0, X.shape[1]), X.dtype)
    empty = estimator._extend(nothing, t)[0]
    shared = _shared(estimator._fitted), estimator.n_jobs, t
    if is_frame:
        names = list(estimator.get_feature_names_out())
        meta = _partition(nothing, names, estimator._fitted, estimator.n_jobs, t)
        return X.map_partitions(_partition, names, *shared, meta=meta)
    whole_rows = X.rechunk({1: -1})
    chunks = (whole_rows.chunks[0], empty.shape[1:])
    return whole_rows.map_blocks(_block, *shared, chunks=chunks, dtype=empty.dtype, meta=empty)


def _shared(model: Model) -> Any:
    """Return the model as one key of the graph, which each worker then fetches once."""
    import dask

    return dask.delayed(model, name=f"heatwalk-model-{uuid.uuid4().hex}", traverse=False)


def _block(rows: Table, model: Model, n_jobs: int | None, t: float | str | None) -> Floats:
    coordinates, _, warning = model.transform(
        _jobs.job(n_jobs), _tables.check(rows).input, {"t": t}
    )
    _jobs.warn([warning and f"in one block, {warning}"])
    return coordinates


def _partition(rows: Table, names: list[str], *arguments: Any) -> Any:
    import pandas as pd

    return pd.DataFrame(_block(rows, *arguments), index=rows.index, columns=names, copy=False)
