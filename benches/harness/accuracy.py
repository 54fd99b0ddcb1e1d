"""Checks of an answer that take no solver's word."""

import numpy as np
from scipy.linalg import subspace_angles

from peers import Floats
from peers.problem import Problem


def eigenpairs(problem: Problem, coordinates: Floats) -> tuple[Floats, float]:
    """The columns' Rayleigh quotients 1 - λ in order, and the worst ‖Su - λu‖ over the last."""
    vectors = problem.vectors(coordinates)
    products = problem.laplacian @ vectors
    gaps = np.einsum("ij,ij->j", vectors, products)
    residuals = np.linalg.norm(products - vectors * gaps, axis=0)
    return np.sort(gaps), float(residuals.max() / gaps.max())


def gap_error(gaps: Floats, reference: Floats) -> float:
    """The largest relative error in 1 - λ."""
    return float(np.max(np.abs(gaps / reference - 1)))


def angle(problem: Problem, coordinates: Floats, reference: Floats) -> float:
    """The largest angle between two sets of eigenvectors as subspaces, in radians."""
    return float(subspace_angles(problem.vectors(coordinates), problem.vectors(reference)).max())


def recall(points: Floats, found: list[tuple[int, list[int]]]) -> float:
    """The share of the neighbours `found` for some rows that brute force finds too, or ties."""
    points = points - points.mean(axis=0, dtype=np.float64)
    lengths = np.einsum("ij,ij->i", points, points)
    right = total = 0
    for first in range(0, len(found), 25):
        batch = found[first : first + 25]
        products = points[[row for row, _ in batch]] @ points.T
        for (row, neighbours), product in zip(batch, products, strict=True):
            others = [j for j in neighbours if j != row]
            distances = lengths + lengths[row] - 2 * product
            # The row itself is the nearest, in place 0.
            limit = np.partition(distances, len(others))[len(others)]
            right += int(np.sum(distances[others] <= limit + 1e-12 * lengths[row]))
            total += len(others)
    return right / total
