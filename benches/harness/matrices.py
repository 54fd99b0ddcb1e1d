"""Sparse inputs: networks with hubs, and counts like those of single cells."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import sparse

Nodes = NDArray[np.int64]


def _network(rng: Generator, n: int, sources: Nodes, targets: Nodes) -> sparse.csr_matrix:
    """The unweighted, undirected graph of these edges, with its nodes shuffled."""
    shuffled, apart = rng.permutation(n), sources != targets
    ends = (shuffled[sources[apart]], shuffled[targets[apart]])
    edges = sparse.csr_matrix((np.ones(len(ends[0])), ends), shape=(n, n))
    return (edges + edges.T).sign()


def _attachment(rng: Generator, n: int) -> sparse.csr_matrix:
    """Preferential attachment: each node links to five random ends of earlier edges."""
    sources = np.repeat(np.arange(1, n), 5)
    edge, is_target = np.divmod((rng.random(len(sources)) * 10 * (sources - 1)).astype(np.int64), 2)
    targets = np.where(is_target, -1, sources[edge])
    targets[:5] = 0
    while (waiting := np.flatnonzero(targets < 0)).size:
        targets[waiting] = targets[edge[waiting]]
    return _network(rng, n, sources, targets)


def _power_law(rng: Generator, n: int) -> sparse.csr_matrix:
    """Degrees of exponent 2.2, in 20 communities that keep nine tenths of their edges."""
    shares = np.cumsum(np.minimum((1 - rng.random(n)) ** (-1 / 1.2), 0.03 * n))
    sources = np.searchsorted(shares, rng.random(6 * n) * shares[-1])
    bounds = np.r_[0, shares[np.arange(1, 21) * n // 20 - 1]]
    homes = np.where(rng.random(6 * n) < 0.1, rng.integers(20, size=6 * n), sources * 20 // n)
    targets = np.searchsorted(shares, rng.uniform(bounds[homes], bounds[homes + 1]))
    return _network(rng, n, sources, targets)


def _counts(rng: Generator, n: int) -> sparse.csr_matrix:
    """Logarithms of 2,000 reads a cell from 30,000 genes, along paths between 12 cell types."""
    genes, reads = 30_000, 2000
    rates = np.exp(1.5 * rng.standard_normal(genes) + rng.standard_normal((12, genes)))
    pools = np.array([rng.choice(genes, 1 << 20, p=row / row.sum()) for row in rates], np.int32)
    types = rng.integers(1, 12, size=(n, 1))
    types = np.where(rng.random((n, reads)) < rng.random((n, 1)), types, (types - 1) // 2)
    columns = pools[types, rng.integers(1 << 20, size=(n, reads))].ravel()
    ones = np.ones(n * reads, np.float32)
    counts = sparse.csr_matrix((ones, columns, np.arange(n + 1) * reads), shape=(n, genes))
    counts.sum_duplicates()
    return counts.log1p()


MATRICES: dict[str, Callable[[Generator, int], sparse.csr_matrix]] = {
    "attachment": _attachment,
    "power-law": _power_law,
    "counts": _counts,
}
