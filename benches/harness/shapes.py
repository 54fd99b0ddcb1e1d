"""Point clouds that `heatwalk generate` lacks, each awkward in its own way."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from peers import Floats


def _densities(rng: Generator, n: int) -> Floats:
    """A square whose density falls a thousandfold from one side to the other."""
    return np.column_stack([-np.log1p(-0.999 * rng.random(n)) / np.log(1000), rng.random(n)])


def _bridge(rng: Generator, n: int) -> Floats:
    """Two squares, and between them a strip that is four spacings wide."""
    points, width = rng.random((n, 2)), 4 / np.sqrt(n / 2)
    strip = round(width * n / 2)
    points[:strip] = points[:strip] * [1, width] + [1, 0.5]
    points[(n + strip) // 2 :, 0] += 2
    return rng.permutation(points)


def _clusters(rng: Generator, n: int) -> Floats:
    """300 Gaussian clusters, most of which touch."""
    return 40 * rng.random((300, 3))[rng.integers(300, size=n)] + rng.standard_normal((n, 3))


def _lattice(_: Generator, n: int) -> Floats:
    """A square grid in row order: every distance is tied."""
    return np.column_stack(np.divmod(np.arange(n), int(np.sqrt(n)))).astype(np.float64)


def _sorted(rng: Generator, n: int) -> Floats:
    """A square, sorted by its first column."""
    return np.column_stack([np.sort(rng.random(n)), rng.random(n)])


def _duplicates(rng: Generator, n: int) -> Floats:
    """A square in which nine rows in ten repeat another."""
    return rng.random((n // 10, 2))[rng.integers(n // 10, size=n)]


AWKWARD: dict[str, Callable[[Generator, int], Floats]] = {
    "heavy-tails": lambda rng, n: rng.standard_cauchy((n, 2)),
    "densities": _densities,
    "bridge": _bridge,
    "clusters": _clusters,
    "lattice": _lattice,
    "sorted": _sorted,
    "duplicates": _duplicates,
}


def draw(name: str, n: int, seed: int) -> Floats:
    """One of `AWKWARD`; `cube-D`, solid in D dimensions; or `sheet-D`, a surface curved in D."""
    rng = np.random.default_rng(seed)
    if name in AWKWARD:
        return AWKWARD[name](rng, n)
    family, dimensions = name.split("-")
    if family == "cube":
        return rng.random((n, int(dimensions)))
    waves = 3 * rng.standard_normal((3, int(dimensions)))
    return np.asarray(np.sin(rng.random((n, 2)) @ waves[:2] + waves[2]))
