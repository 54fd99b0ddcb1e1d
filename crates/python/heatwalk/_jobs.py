"""How a call runs: its threads, its seed, its progress and its warnings."""

import os
import sys
import time
import warnings
from collections.abc import Iterable
from numbers import Integral
from types import FrameType

import numpy as np
from sklearn.utils import check_random_state

from ._native import Job
from .errors import HeatwalkWarning, OptionError

RandomState = int | np.random.RandomState | None

_MOST_THREADS = 4096


def job(n_jobs: int | None = None, verbose: int = 0) -> Job:
    """Return a job on `n_jobs` threads, which shows its progress if `verbose`."""
    if n_jobs is None:
        # joblib and Dask set this in their workers, so that those do not compete for cores.
        limit = os.environ.get("OMP_NUM_THREADS", "")
        n_jobs = min(int(limit), os.cpu_count() or 1) if limit.isdecimal() else -1
    elif not isinstance(n_jobs, Integral) or not 0 < abs(n_jobs) <= _MOST_THREADS:
        raise OptionError(
            f"n_jobs must be from 1 to {_MOST_THREADS}, or -1 for all cores, not {n_jobs!r}"
        )
    return Job(n_jobs + 1 if n_jobs < 0 else n_jobs, _Progress() if verbose else None)


def seed(random_state: RandomState) -> int:
    """Return a number as it is. Draw from a generator or, for `None`, from NumPy's global one."""
    if random_state is None or isinstance(random_state, np.random.RandomState):
        return int(check_random_state(random_state).randint(2**31 - 1))
    return random_state


def warn(messages: Iterable[str | None]) -> None:
    """Issue each message as a warning about the user's own line."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_globals.get("__name__", "").startswith(("heatwalk.", "sklearn.")):
        frame, level = frame.f_back, level + 1
    for message in filter(None, messages):
        warnings.warn(message, HeatwalkWarning, stacklevel=level)


class _Progress:
    """Keeps one line of standard error up to date. That works in notebooks too."""

    def __init__(self) -> None:
        self._start = time.monotonic()
        self._line = ""

    def __call__(self, stage: str | None, fraction: float) -> None:
        if stage is None and not self._line:
            return
        what = f"{stage} {fraction:.0%}" if stage and fraction else stage or "ended"
        line = f"heatwalk: {what} ({time.monotonic() - self._start:.0f} s)"
        if line != self._line:
            ending = "" if stage else "\n"
            print(f"\r{line:{len(self._line)}}", end=ending, file=sys.stderr, flush=True)
        self._line = line
