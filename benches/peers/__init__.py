"""The contenders written in Python: one module each, with its best settings and a `run`."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

COMPONENTS = 10
CUTOFF = 1e-4
TOLERANCE = 1e-4
NEIGHBORS = 15


@dataclass(frozen=True)
class Task:
    """What a peer is told. It gets for nothing what a user would have to find by trial."""

    method: str = ""
    """Which of its solvers or searches to use, if it has several."""
    epsilon: float = 0.0
    last_gap: float = 0.0
    """1 - λ₁₀."""
    longest_row: int = 0
    """The most entries in a row of the kernel."""

    @property
    def residual(self) -> float:
        """The bound on ‖Su - λu‖. For all pairs but the last it is looser than Heatwalk's."""
        return TOLERANCE * self.last_gap


@dataclass(frozen=True)
class Answer:
    """Ten nontrivial right eigenvectors at any scale, in the order of the input's rows."""

    coordinates: Floats
    report: dict[str, Any] = field(default_factory=dict)
    neighbours: Any = None
    """The sparse matrix whose rows list each point's neighbours, after an approximate search."""
