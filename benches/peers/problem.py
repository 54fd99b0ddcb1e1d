"""The eigenproblem that every contender solves, built with SciPy.

W = exp(-r²/ε) above the cutoff, K = W / (q qᵀ) with q = W1, S = D^-½ K D^-½ with d = K1.
The unknowns are the smallest eigenpairs (1 - λ, u) of I - S, other than the trivial one, √π.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.spatial import cKDTree

from peers import CUTOFF, Answer, Floats

Order = NDArray[np.intp]


@dataclass(frozen=True)
class Problem:
    """I - S with its rows in tree order."""

    laplacian: sparse.csr_array
    root_pi: Floats
    """The trivial eigenvector √π, of length 1."""
    order: Order

    def answer(self, gaps: Floats, vectors: Floats) -> Answer:
        """λψ with ψ = u/√π, slowest first."""
        ranks = np.argsort(gaps)
        coordinates = (vectors * (1 - gaps))[:, ranks] / self.root_pi[:, None]
        return Answer(restore(coordinates, self.order), {"gaps": gaps[ranks].tolist()})

    def vectors(self, coordinates: Floats) -> Floats:
        """The unit vectors u behind `coordinates`."""
        vectors = coordinates[self.order] * self.root_pi[:, None]
        return np.asarray(vectors / np.linalg.norm(vectors, axis=0))


def tree_order(points: Floats) -> Order:
    """The input's rows in an order that keeps a product's reads in cache."""
    return np.asarray(cKDTree(points, balanced_tree=False).indices)


def restore(rows: Floats, order: Order) -> Floats:
    """Puts `rows` back in the order of the input."""
    result = np.empty(rows.shape)
    result[order] = rows
    return result


def squared_radius(epsilon: float) -> float:
    """Where the kernel falls to the cutoff."""
    return float(-epsilon * np.log(CUTOFF))


def build(points: Floats, epsilon: float, *, loops: bool = True) -> Problem:
    """The problem for the fixed kernel with alpha = 1. Without `loops`, K has no diagonal."""
    order = tree_order(points)
    upper = upper_kernel(points[order], epsilon)

    density = densities(upper)
    degree = (loops / density + upper @ (1 / density) + (1 / density) @ upper) / density
    scale = 1 / (density * np.sqrt(degree))
    scale_both_sides(upper, scale)
    upper.data *= -1
    laplacian = (upper + sparse.diags_array(1 - loops * scale**2)) + upper.T
    return Problem(laplacian, np.sqrt(degree / degree.sum()), order)


def densities(upper: sparse.csr_array) -> Floats:
    """The row sums q of W, from its upper triangle."""
    return np.asarray(1 + upper.sum(axis=0) + upper.sum(axis=1))


def scale_both_sides(matrix: sparse.csr_array, scale: Floats) -> None:
    """Multiplies entry (i, j) by scale[i] × scale[j], in place."""
    matrix.data *= np.repeat(scale, np.diff(matrix.indptr))
    matrix.data *= scale[matrix.indices]


def upper_kernel(points: Floats, epsilon: float) -> sparse.csr_array:
    """W above its diagonal: each pair is found, weighed and sorted only once."""
    radius = np.sqrt(squared_radius(epsilon))
    pairs = cKDTree(points, balanced_tree=False).query_pairs(radius, output_type="ndarray")
    rows, columns = pairs[:, 0].astype(np.int32), pairs[:, 1].astype(np.int32)
    del pairs

    weights = np.empty(len(rows))
    # In pieces, so that the differences stay in cache and add nothing to the peak memory.
    for first in range(0, len(rows), 1 << 15):
        piece = slice(first, first + (1 << 15))
        steps = points.take(rows[piece], axis=0) - points.take(columns[piece], axis=0)
        weights[piece] = np.exp(np.einsum("ij,ij->i", steps, steps) / -epsilon)
    return sparse.csr_array((weights, (rows, columns)), shape=(len(points), len(points)))
