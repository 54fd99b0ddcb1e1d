"""What is computed from a fitted map. Rows are those of the training data, counted from 0."""

from collections.abc import Sequence
from os import PathLike
from typing import Literal, NamedTuple, TypeAlias

from numpy.typing import ArrayLike
from scipy.sparse import csr_matrix
from sklearn.utils.validation import check_is_fitted

from . import _jobs, _tables
from ._native import Job, Model
from ._tables import File, Floats, Indices, Table
from .errors import InputError

Time: TypeAlias = float | Literal["multiscale"]


class Distances(NamedTuple):
    """Diffusion distances Dₜ, not squared.

    Attributes
    ----------
    values : ndarray
        One for each pair or row or, for `nearest`, one column a neighbour, nearest first.
    neighbors : ndarray or None
        For `nearest`, the row that each value leads to.
    t : float or "multiscale"
        The time that was used.
    method : "exact" or "truncated"
        The method that was used.
    """

    values: Floats
    neighbors: Indices | None
    t: Time
    method: Literal["exact", "truncated"]


class Analysis:
    """The methods of `DiffusionMap` that need only its model."""

    _model: Model
    n_jobs: int | None
    random_state: _jobs.RandomState
    verbose: int

    def __sklearn_is_fitted__(self) -> bool:
        return "_model" in vars(self)

    @property
    def _fitted(self) -> Model:
        check_is_fitted(self)
        return self._model

    def _job(self) -> Job:
        return _jobs.job(self.n_jobs, self.verbose)

    def coordinates(self, t: Time | None = None, *, columns: Sequence[int] | None = None) -> Floats:
        """Return the coordinates λᵗψ, or some `columns`, at `t` or else the time of the fit."""
        return self._fitted.coordinates(self._job(), {"t": t, "columns": columns})

    def independent(self, count: int) -> Indices:
        """Return the first `count` columns that are not functions of earlier such columns."""
        return self._fitted.independent(self._job(), {"count": count})

    def eigenvectors(self) -> Floats:
        """Return the right eigenvectors ψ in columns, with Σπψ² = 1, without the trivial one."""
        return self.coordinates(0)

    def left_eigenvectors(self) -> Floats:
        """Return the left eigenvectors φ = πψ in columns."""
        return self._fitted.left_eigenvectors(self._job())

    def stationary(self) -> Floats:
        """Return the stationary distribution π. Rows that were placed by extension have none."""
        return self._fitted.stationary(self._job())

    def states(self) -> Indices:
        """Return the first row of each distinct point that was solved.

        These number the rows and columns of `kernel` and `transition_matrix`. Without duplicates,
        strays and zero weights, state i is row i.
        """
        return self._fitted.states(self._job())

    def kernel(self) -> csr_matrix:
        """Return the kernel W between the `states`, to about seven digits."""
        return _tables.square(self._fitted.kernel(self._job()))

    def transition_matrix(self) -> csr_matrix:
        """Return the Markov chain P between the `states`."""
        return _tables.square(self._fitted.transition(self._job()))

    def row_labels(self) -> dict[str, list[str]]:
        """Return the index and text columns of the file that the map was fitted to, by name."""
        return dict(self._fitted.row_labels(self._job()))

    def distance(
        self,
        pairs: ArrayLike | None = None,
        *,
        row: int | None = None,
        nearest: int | None = None,
        t: Time | Literal["auto"] = "auto",
        method: Literal["exact", "truncated"] | None = None,
    ) -> Distances:
        """Return diffusion distances. Give one of `pairs`, `row` and `nearest`.

        Parameters
        ----------
        pairs : array of shape (n_pairs, 2)
            Those between these rows.
        row : int
            Those from this row to every row.
        nearest : int
            Those from each row to this many nearest others.
        t : float, "multiscale" or "auto"
            By default, the first whole time with λₖᵗ ≤ 0.01 λ₁ᵗ. The k coordinates give Dₜ only
            from then on.
        method : "exact" or "truncated", optional
            From rows of Pᵗ, or between the coordinates. By default, exact before that time.
        """
        if isinstance(pairs, str | PathLike | File):
            raise InputError("give the pairs as an array of row numbers, not as a file")
        model, given = self._fitted, None if pairs is None else _tables.check(pairs).input
        options = {"row": row, "nearest": nearest, "t": None if t == "auto" else t}
        values, rows, time, used = model.distances(self._job(), given, options | {"method": method})
        return Distances(values, rows, "multiscale" if time is None else time, used)

    def walk(self, row: int, t: float | None = None) -> Floats:
        """Return one row of Pᵗ: the chance of being at each row, `t` steps from `row`.

        `t` is whole or infinite, and by default the time of the fit.
        """
        return self._fitted.walk(self._job(), {"row": row, "t": t})

    def smooth(self, values: Table, t: float | None = None) -> Floats:
        """Return Pᵗ times `values`, which have one entry or one row for each training row.

        `t` is whole or infinite, and by default the time of the fit.
        """
        model, table = self._fitted, _tables.check(values, flat=True)
        smoothed = model.smooth(self._job(), table.input, {"t": t})
        return smoothed.reshape(table.shape or smoothed.shape)

    def cluster(self, n_clusters: int | None = None) -> Indices:
        """Return one label a row, largest cluster first. An eigengap gives the default count."""
        options = {"n_clusters": n_clusters, "random_state": _jobs.seed(self.random_state)}
        return self._fitted.cluster(self._job(), options)

    def order(self, root: int | None = None) -> Floats:
        """Return a pseudotime from 0 at `root`, by default an end of the data, to 1.

        It is infinite outside the root's component.
        """
        return self._fitted.order(self._job(), {"root": root})

    def outliers(self) -> Floats:
        """Return one score a row: near 1 for a typical row, and larger for an isolated one."""
        return self._fitted.outliers(self._job())
