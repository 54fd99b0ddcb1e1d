"""Stand-ins for `scanpy.tl.diffmap` and `scanpy.tl.dpt`, with their arguments and keys."""

import json
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.sparse.csgraph import connected_components
from sklearn.metrics import pairwise_distances_argmin

from . import _jobs, _native, _tables
from ._tables import Table
from .errors import InputError, OptionError

if TYPE_CHECKING:
    from anndata import AnnData

__all__ = ["diffmap", "dpt"]

# The vectors are stored in float32, and this leaves them about as exact as that.
_TOLERANCE = 1e-6


def diffmap(
    adata: "AnnData",
    n_comps: int = 15,
    *,
    neighbors_key: str | None = None,
    random_state: _jobs.RandomState = 0,
    copy: bool = False,
    n_jobs: int | None = None,
    verbose: int = False,
) -> "AnnData | None":
    """Compute the diffusion map of the neighbour graph, in scanpy's conventions.

    The kernel is `obsp["connectivities"]` as given, and α = 1. `obsm["X_diffmap"]` gets the unit
    eigenvectors of the symmetric form of the walk in float32, the trivial one first, and
    `uns["diffmap_evals"]` their eigenvalues. Those are the largest, where scanpy takes the largest
    in magnitude, and in float64, since float32 loses 1−λ on large data.

    Parameters
    ----------
    adata : AnnData
    n_comps : int, default=15
        The number of eigenvectors, the trivial one included.
    neighbors_key : str, optional
        The `key_added` of `pp.neighbors`.
    random_state, n_jobs, verbose
        As for `DiffusionMap`.
    copy : bool, default=False
        Return a changed copy, and leave `adata` as it is.
    """
    graph = _connectivities(adata, neighbors_key)
    if not isinstance(n_comps, Integral) or n_comps < 3:
        raise OptionError(f"n_comps must be a whole number from 3 up, not {n_comps!r}")
    options = {
        "n_components": max(min(n_comps, adata.n_obs - 1) - 1, 1),
        "precomputed": "affinity",
        "disconnected": "keep",
        "tolerance": _TOLERANCE,
        "random_state": _jobs.seed(random_state),
    }
    model = _native.fit(_jobs.job(n_jobs, verbose), _tables.check(graph).input, None, options)
    report = json.loads(model.describe())["report"]
    _jobs.warn(report["warnings"])

    adata = adata.copy() if copy else adata
    adata.obsm["X_diffmap"] = model.symmetric_eigenvectors(_jobs.job(n_jobs))
    adata.uns["diffmap_evals"] = np.array([1.0, *report["eigenvalues"]])
    return adata if copy else None


def dpt(
    adata: "AnnData",
    n_dcs: int = 10,
    *,
    n_branchings: int = 0,
    min_group_size: float = 0.01,
    allow_kendall_tau_shift: bool = True,
    neighbors_key: str | None = None,
    copy: bool = False,
    n_jobs: int | None = None,
) -> "AnnData | None":
    """Compute `obs["dpt_pseudotime"]`: the diffusion distance from a root, over its maximum.

    The root is `uns["iroot"]`, or else the cell nearest to `xroot` in `uns` or `var`. Columns of
    `obsm["X_diffmap"]` are weighted by λ/(1−λ), and stationary ones by 1. scanpy gives weight 1 to
    every λ ≥ 0.9994, which mutes the slowest modes of large data. Cells that the graph does not
    join to the root get infinity. `diffmap` is run first if it has not been.

    Parameters
    ----------
    adata : AnnData
    n_dcs : int, default=10
        The number of columns to use, the trivial one included.
    n_branchings : 0
        Branches are not detected; `scanpy.tl.paga` does that.
    min_group_size, allow_kendall_tau_shift
        Ignored, since they only concern branches.
    neighbors_key : str, optional
        The `key_added` of `pp.neighbors`.
    copy : bool, default=False
        Return a changed copy, and leave `adata` as it is.
    n_jobs : int, optional
        As for `DiffusionMap`.
    """
    if n_branchings != 0:
        raise OptionError(f"n_branchings must be 0, not {n_branchings!r}; use scanpy.tl.paga")
    graph, root = _connectivities(adata, neighbors_key), _root(adata)
    adata = adata.copy() if copy else adata
    if "X_diffmap" not in adata.obsm or "diffmap_evals" not in adata.uns:
        diffmap(adata, neighbors_key=neighbors_key, n_jobs=n_jobs)
    values = adata.uns["diffmap_evals"]
    if not isinstance(n_dcs, Integral) or not 2 <= n_dcs <= len(values):
        raise OptionError(
            f"n_dcs must be from 2 to {len(values)}, not {n_dcs!r}; or raise diffmap's n_comps"
        )
    vectors = _tables.check(adata.obsm["X_diffmap"][:, :n_dcs]).input
    components = connected_components(graph != 0, directed=False)[1].tolist()
    times = _native.pseudotime(_jobs.job(n_jobs), list(values[:n_dcs]), vectors, components, root)
    adata.obs["dpt_pseudotime"] = times
    adata.uns["iroot"] = root
    return adata if copy else None


def _connectivities(adata: "AnnData", neighbors_key: str | None) -> Table:
    key = "neighbors" if neighbors_key is None else neighbors_key
    slot = adata.uns.get(key, {}).get("connectivities_key", "connectivities")
    if slot not in adata.obsp or (key != "neighbors" and key not in adata.uns):
        raise InputError(f"the data has no graph under {key!r}; run pp.neighbors first")
    return adata.obsp[slot]


def _root(adata: "AnnData") -> int:
    if "iroot" in adata.uns:
        root: Any = np.squeeze(adata.uns["iroot"])[()]
        if not isinstance(root, Integral) or not -adata.n_obs <= int(root) < adata.n_obs:
            raise InputError(f"uns['iroot'] must be a row from 0 to {adata.n_obs - 1}, not {root}")
        return int(int(root) % adata.n_obs)
    profile = adata.uns.get("xroot", adata.var.get("xroot"))
    if profile is None:
        raise InputError("there is no root cell; set adata.uns['iroot'] to its row number")
    return int(pairwise_distances_argmin(np.asarray(profile).reshape(1, -1), adata.X)[0])
