"""`DiffusionMap`: the options of a fit as a scikit-learn transformer, and its saved models."""

import json
from collections.abc import Mapping
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin

from . import _dask, _jobs, _native, _tables
from ._analysis import Analysis, Time
from ._tables import Floats, Indices, Path, Table
from .errors import InputError

Optimiser = Literal["descent", "annealing"]


@_dask.blockwise
class DiffusionMap(Analysis, ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Diffusion maps (Coifman and Lafon, 2006), with the numbers of the `heatwalk` command.

    Parameters
    ----------
    n_components : int, optional
        The number of coordinates. By default 10, or all that a tiny input has.
    epsilon : float or "auto", optional
        Uses the fixed kernel exp(−r²/ε). By default the kernel is local: its width follows the
        spacing of the points.
    n_neighbors : int, optional
        The local kernel's neighbours. By default 15, more above 4,096 points and fewer below 75.
        Raising it smooths over more noise and detail.
    alpha : float, default=1
        The density normalisation. Only with `epsilon` do 0, 0.5 and 1 give the graph Laplacian,
        the Fokker-Planck operator and the Laplace-Beltrami operator.
    t : float or "multiscale", default=1
        Coordinates are weighted by λᵗ, or by λ/(1−λ).
    cutoff : float, default=1e-4
        The fixed kernel drops weights below this; 0 keeps all.
    metric : "euclidean", "cosine" or "correlation", default="euclidean"
        How rows are compared.
    standardize : bool, default=False
        Brings each column to mean 0 and variance 1 first.
    pca : int, optional
        Projects on this many principal axes first. Sparse input stays sparse for it.
    periodic : dict, optional
        The period of each column that is an angle, by the column's name or number.
    precomputed : "affinity" or "distance", optional
        Takes `X` as a square matrix, dense or sparse. `transform` then takes each new point's
        affinities or distances to the training rows.
    exact_neighbors : bool, default=False
        Finds every neighbour even where that is slow. Otherwise a search in many dimensions may
        miss up to 3%.
    sample : int, optional
        Solves for this many random rows, and places the rest by extension.
    disconnected : "join", "keep" or "error", default="join"
        Joins small separate groups to the rest, keeps the graph as it is, or refuses a split one.
    solver : "auto", "lanczos", "multilevel" or "dense", default="auto"
        The eigensolver.
    tolerance : float, default=1e-4
        The largest residual, relative to 1−λ.
    max_iterations : int, default=1000
        The solver gives up with an error after this many.
    random_state : int, RandomState or None, default=0
        The seed. One seed gives the same bytes on any number of threads and in any memory.
    memory : str or int, optional
        Keeps the engine's resident memory within this size, such as "8G", by spilling to disk.
    scratch : path, optional
        Where to spill. By default, a temporary folder that is on disk.
    checkpoint : path, optional
        A folder for the kernel and the solver's progress, to resume a fit or reuse its kernel.
    n_jobs : int, optional
        The number of threads; -1 is all cores. By default `OMP_NUM_THREADS`, or else all cores.
    verbose : bool, default=False
        Shows progress on standard error.

    Attributes
    ----------
    embedding_ : ndarray of shape (n_samples, n_components_)
        The coordinates of the training rows.
    eigenvalues_ : ndarray of shape (n_components_,)
        Each λ, largest first, without the trivial one.
    gaps_ : ndarray of shape (n_components_,)
        Each 1−λ, with the digits that subtracting would lose.
    n_components_ : int
        The number of coordinates.
    epsilon_ : float or None
        The fixed kernel's bandwidth.
    n_neighbors_ : int or None
        The local kernel's neighbours.
    report_ : dict
        What the fit found and did, as in the command's `--report`.
    n_features_in_ : int
        The number of columns of the training data.
    feature_names_in_ : ndarray of str
        Their names, if they had any.

    Examples
    --------
    >>> from sklearn.datasets import make_swiss_roll
    >>> points, _ = make_swiss_roll(5000, random_state=0)
    >>> DiffusionMap(n_components=2).fit_transform(points).shape
    (5000, 2)
    """

    def __init__(
        self,
        n_components: int | None = None,
        epsilon: float | Literal["auto"] | None = None,
        n_neighbors: int | None = None,
        alpha: float = 1.0,
        t: Time = 1,
        *,
        cutoff: float = 1e-4,
        metric: Literal["euclidean", "cosine", "correlation"] = "euclidean",
        standardize: bool = False,
        pca: int | None = None,
        periodic: dict[Any, float] | None = None,
        precomputed: Literal["affinity", "distance"] | None = None,
        exact_neighbors: bool = False,
        sample: int | None = None,
        disconnected: Literal["join", "keep", "error"] = "join",
        solver: Literal["auto", "lanczos", "multilevel", "dense"] = "auto",
        tolerance: float = 1e-4,
        max_iterations: int = 1000,
        random_state: _jobs.RandomState = 0,
        memory: str | int | None = None,
        scratch: Path | None = None,
        checkpoint: Path | None = None,
        n_jobs: int | None = None,
        verbose: int = False,
    ) -> None:
        self.n_components = n_components
        self.epsilon = epsilon
        self.n_neighbors = n_neighbors
        self.alpha = alpha
        self.t = t
        self.cutoff = cutoff
        self.metric = metric
        self.standardize = standardize
        self.pca = pca
        self.periodic = periodic
        self.precomputed = precomputed
        self.exact_neighbors = exact_neighbors
        self.sample = sample
        self.disconnected = disconnected
        self.solver = solver
        self.tolerance = tolerance
        self.max_iterations = max_iterations
        self.random_state = random_state
        self.memory = memory
        self.scratch = scratch
        self.checkpoint = checkpoint
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Table, y: object = None, weights: Table | None = None) -> Self:
        """Fit the map.

        Parameters
        ----------
        X : array, DataFrame, sparse matrix, path or File
            One point a row. Arrays and memory maps are read in place.
        y : ignored
        weights : array or path, optional
            One a row. Rows of weight 0 are placed by extension. Under the fixed kernel a weight
            of 3 is three copies; under the local one, copies count once.
        """
        given = None if weights is None else _tables.check(weights, flat=True).input
        self._adopt(_native.fit(self._job(), self._training(X), given, self._options()))
        if self.alpha not in (1, None) and self.n_neighbors_ is not None:
            _jobs.warn(["alpha has its limiting meaning only with epsilon, under the fixed kernel"])
        _jobs.warn(self.report_["warnings"])
        return self

    def fit_transform(self, X: Table, y: object = None, weights: Table | None = None) -> Floats:
        """Fit the map as `fit` does, and return the coordinates of `X`."""
        return self.fit(X, weights=weights).coordinates()

    def transform(self, X: Table, t: Time | None = None) -> Any:
        """Return the coordinates of new points, at time `t` or else that of the fit.

        This is the Nyström extension: a training point gets its own coordinates. Named columns
        are matched by name. A Dask array or DataFrame gives a lazy one of the same kind.
        """
        coordinates, _, warning = self._extend(X, t)
        _jobs.warn([warning])
        return coordinates

    def far_rows(self, X: Table) -> Indices:
        """Return the rows of `X` that lie so far from the data that `transform` means little."""
        return self._extend(X, None)[1]

    def inverse_transform(
        self, X: Table, *, gamma: float | None = None, optimiser: Optimiser = "descent"
    ) -> Floats:
        """Return the points whose coordinates are nearest to the rows b of `X`.

        Each minimises ‖Ψ(x) − b‖ + γ·minⱼ‖x − xⱼ‖. Raising `gamma` draws them towards the training
        points; the default comes from the slope of Ψ.
        """
        model, options = self._fitted, self._options(gamma=gamma, optimiser=optimiser)
        return model.inverse(self._job(), _tables.check(X).input, options)

    def denoise(
        self,
        X: Table,
        *,
        gamma: float | None = None,
        method: Literal["diffusion", "pca"] = "diffusion",
        optimiser: Optimiser = "descent",
    ) -> Floats:
        """Return `inverse_transform(transform(X))`, or the same with PCA as the map."""
        options = self._options(gamma=gamma, method=method, optimiser=optimiser)
        return self._fitted.denoise(self._job(), self._new_points(X), options)

    def estimate(self, X: Table) -> dict[str, Any]:
        """Return what a fit to `X` would take, from a sample.

        The keys are `entries`, `solver`, and in bytes `memory`, `disk` and `smallest_budget`.
        """
        return dict(json.loads(_native.estimate(self._job(), self._training(X), self._options())))

    def bandwidth(self, X: Table) -> dict[str, Any]:
        """Return a survey of the fixed kernel on `X`, to choose `epsilon` from. It needs no fit.

        `epsilons`, `kernel_sums`, `slopes`, `dimensions`, `neighbors` and `components` are lists
        of one length. `recommended` is one ε, or `None` if none suits the data.
        """
        return dict(json.loads(_native.bandwidths(self._job(), self._training(X), self._options())))

    def save(self, path: Path) -> None:
        """Write the model file that `heatwalk.load` and the `heatwalk` command read."""
        self._fitted.save(self._job(), path)

    @cached_property
    def embedding_(self) -> Floats:
        """The coordinates of the training rows, which take memory only once they are used."""
        return self.coordinates()

    def _options(self, **more: object) -> dict[str, Any]:
        return vars(self) | {"random_state": _jobs.seed(self.random_state)} | more

    def _training(self, X: Table) -> _native.Input:
        return _tables.check(X, least_rows=2, graph=self.precomputed is not None).input

    def _new_points(self, X: Table) -> _native.Input:
        table, is_named = _tables.check(X), hasattr(self, "feature_names_in_")
        if table.shape and not (table.names and is_named):
            if table.shape[1] != self.n_features_in_:
                raise InputError(
                    f"X has {table.shape[1]} features, but {type(self).__name__} is expecting "
                    f"{self.n_features_in_} features as input"
                )
            if is_named:
                _jobs.warn(["X does not have valid feature names, so its columns count in order"])
        return table.input

    def _extend(self, X: Table, t: Time | None) -> tuple[Floats, Indices, str | None]:
        return self._fitted.transform(self._job(), self._new_points(X), {"t": t})

    def _adopt(self, model: _native.Model) -> Mapping[str, Any]:
        """Set the fitted attributes, and return the model's description."""
        description: dict[str, Any] = json.loads(model.describe())
        report, names = description["report"], description["settings"]["column_names"]
        for stale in ("embedding_", "feature_names_in_"):
            self.__dict__.pop(stale, None)
        self._model = model
        self.report_: dict[str, Any] = report
        self.eigenvalues_: Floats = np.array(report["eigenvalues"])
        self.gaps_: Floats = np.array(report["gaps"])
        self.n_components_ = self._n_features_out = len(self.gaps_)
        self.epsilon_: float | None = report["epsilon"]
        self.n_neighbors_: int | None = report["neighbors"]
        self.n_features_in_: int = report["n_features"]
        if names is not None:
            self.feature_names_in_ = np.array(names, dtype=object)
        return description

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in super().__getstate__().items() if key != "embedding_"}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.precomputed is not None
        return tags


def load(
    path: Path,
    *,
    memory: str | int | None = None,
    scratch: Path | None = None,
    n_jobs: int | None = None,
    verbose: int = False,
) -> DiffusionMap:
    """Open a file from `DiffusionMap.save` or `heatwalk embed --model`, as a fitted estimator.

    The file is mapped, not read. The other arguments are those of `DiffusionMap`.
    """
    estimator = DiffusionMap(memory=memory, scratch=scratch, n_jobs=n_jobs, verbose=verbose)
    description = estimator._adopt(_native.load(estimator._job(), path, estimator._options()))
    settings, t = description["settings"], description["t"]
    estimator.set_params(
        n_components=estimator.n_components_,
        epsilon=estimator.epsilon_,
        n_neighbors=estimator.n_neighbors_,
        t=t if t == "multiscale" else t["steps"],
        periodic=dict(settings["recipe"]["periodic"]) or None,
        **{key: settings[key] for key in ("alpha", "cutoff", "precomputed")},
        **{key: settings["recipe"][key] for key in ("metric", "standardize", "pca")},
    )
    return estimator
