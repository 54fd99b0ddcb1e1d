"""The eigenproblem that every contender solves, built with SciPy.

W = exp(-r²/ε) above the cutoff, K = W / (q qᵀ) with q = W1, S = D^-½ K D^-½ with d = K1.
The unknowns are the smallest eigenpairs (1 - λ, u) of I - S, other than the trivial one, √π.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.spatial import cKDTree

Floats = NDArray[np.float64]

COMPONENTS = 10
CUTOFF = 1e-4
TOLERANCE = 1e-4


@dataclass(frozen=True)
class Problem:
    """I - S with its rows in tree order, which keeps a product's reads in cache."""

    laplacian: sparse.csr_array
    root_pi: Floats
    """The trivial eigenvector √π, of length 1."""
    order: NDArray[np.intp]
    """The input row of each row here."""

    def coordinates(self, gaps: Floats, vectors: Floats) -> Floats:
        """λψ with ψ = u/√π, in the order of the input."""
        result = np.empty(vectors.shape)
        result[self.order] = vectors * (1 - gaps) / self.root_pi[:, None]
        return result

    def residuals(self, coordinates: Floats) -> Floats:
        """Each column's ‖Su - λu‖, with λ its Rayleigh quotient: no solver's word is taken."""
        vectors = coordinates[self.order] * self.root_pi[:, None]
        vectors /= np.linalg.norm(vectors, axis=0)
        products = self.laplacian @ vectors
        gaps = np.einsum("ij,ij->j", vectors, products)
        return np.asarray(np.linalg.norm(products - vectors * gaps, axis=0))


def build(points: Floats, epsilon: float) -> Problem:
    """The problem for the fixed kernel of bandwidth `epsilon`, with alpha = 1."""
    order = cKDTree(points, balanced_tree=False).indices
    upper = _upper_kernel(points[order], epsilon)

    density = 1 + upper.sum(axis=0) + upper.sum(axis=1)
    degree = (1 / density + upper @ (1 / density) + (1 / density) @ upper) / density
    scale = 1 / (density * np.sqrt(degree))
    upper.data *= np.repeat(-scale, np.diff(upper.indptr))
    upper.data *= scale[upper.indices]
    laplacian = (upper + sparse.diags_array(1 - scale**2)) + upper.T
    return Problem(laplacian, np.sqrt(degree / degree.sum()), order)


def _upper_kernel(points: Floats, epsilon: float) -> sparse.csr_array:
    """W above its diagonal: each pair is found, weighed and sorted only once."""
    radius = np.sqrt(-epsilon * np.log(CUTOFF))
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
