"""A stand-in for `scanpy.pp.neighbors`."""

from numbers import Integral
from typing import TYPE_CHECKING, Literal

import numpy as np

from . import _jobs, _native, _tables
from ._tables import Table
from .errors import InputError, OptionError

if TYPE_CHECKING:
    from anndata import AnnData

__all__ = ["neighbors"]

# With more genes than this, scanpy works on as many principal components.
_N_PCS = 50


def neighbors(
    adata: "AnnData",
    n_neighbors: int | None = None,
    n_pcs: int | None = None,
    *,
    use_rep: str | None = None,
    metric: Literal["euclidean", "cosine", "correlation"] = "euclidean",
    random_state: _jobs.RandomState = 0,
    key_added: str | None = None,
    copy: bool = False,
    exact_neighbors: bool = False,
    n_jobs: int | None = None,
    verbose: int = False,
) -> "AnnData | None":
    """Fill scanpy's graph slots from Heatwalk's search and local kernel.

    This sets `obsp["distances"]`, `obsp["connectivities"]` and `uns["neighbors"]`.

    Parameters
    ----------
    adata : AnnData
    n_neighbors : int, optional
        The size of a neighbourhood, which as in scanpy includes the cell itself. By default, one
        more than `DiffusionMap` takes: 16, and more above 4,096 cells.
    n_pcs : int, optional
        Use only this many columns of the representation; 0 uses `X`.
    use_rep : str, optional
        A key of `obsm`, or "X". By default `X` up to 50 genes, and otherwise `obsm["X_pca"]` or,
        if there is none, principal components of `X` that are not stored.
    metric, random_state, exact_neighbors, n_jobs, verbose
        As for `DiffusionMap`.
    key_added : str, optional
        Write to `uns[key_added]`, and put `key_added + "_"` before the keys in `obsp`.
    copy : bool, default=False
        Return a changed copy, and leave `adata` as it is.
    """
    if n_neighbors is not None and not (
        isinstance(n_neighbors, Integral) and 2 <= n_neighbors <= adata.n_obs
    ):
        raise OptionError(f"n_neighbors must be from 2 to {adata.n_obs}, not {n_neighbors!r}")
    points, pca = _representation(adata, use_rep, n_pcs)
    seed = _jobs.seed(random_state)
    options = {
        "n_neighbors": n_neighbors and n_neighbors - 1,
        "pca": pca,
        "metric": metric,
        "random_state": seed,
        "exact_neighbors": exact_neighbors,
    }
    distances, kernel, others = _native.neighbor_graph(
        _jobs.job(n_jobs, verbose), _tables.check(points).input, options
    )

    adata = adata.copy() if copy else adata
    prefix = "" if key_added is None else f"{key_added}_"
    adata.obsp[f"{prefix}distances"] = _tables.square(distances)
    adata.obsp[f"{prefix}connectivities"] = _tables.square(kernel).astype(np.float32)
    params = {"n_neighbors": others + 1, "method": "heatwalk", "random_state": seed}
    given = {"metric": metric, "use_rep": use_rep, "n_pcs": n_pcs}
    adata.uns["neighbors" if key_added is None else key_added] = {
        "connectivities_key": f"{prefix}connectivities",
        "distances_key": f"{prefix}distances",
        "params": params | {key: value for key, value in given.items() if value is not None},
    }
    return adata if copy else None


def _representation(
    adata: "AnnData", use_rep: str | None, n_pcs: int | None
) -> tuple[Table, int | None]:
    """Return the points, and the principal components that are still to be taken of them."""
    if use_rep is None and n_pcs != 0 and adata.n_vars > _N_PCS:
        if "X_pca" not in adata.obsm:
            count = n_pcs or min(_N_PCS, adata.n_obs - 1)
            _jobs.warn([f"there is no X_pca, so {count} principal components of X were used"])
            return _matrix(adata), count
        use_rep = "X_pca"
    if use_rep in (None, "X"):
        return _matrix(adata), None
    if use_rep not in adata.obsm:
        raise InputError(f"obsm has no {use_rep!r}; use_rep can be 'X' or one of {[*adata.obsm]}")
    points = adata.obsm[use_rep]
    if n_pcs is None:
        return points, None
    if not 1 <= n_pcs <= points.shape[1]:
        raise OptionError(f"n_pcs must be from 1 to {points.shape[1]} for {use_rep}, not {n_pcs}")
    return getattr(points, "iloc", points)[:, :n_pcs], None


def _matrix(adata: "AnnData") -> Table:
    if adata.X is None:
        raise InputError(f"the data has no X; give use_rep, one of {[*adata.obsm]}")
    return adata.X[:] if adata.isbacked else adata.X
