"""Data and helpers that the tests share."""

import subprocess
import sys
import textwrap

import numpy as np
import pytest

import heatwalk


@pytest.fixture(scope="session")
def sheet():
    """600 points of a bent 3 × 1 rectangle in three dimensions."""
    along, across = np.random.default_rng(0).random((2, 600))
    points = np.column_stack([np.cos(3 * along), np.sin(3 * along), across])
    points.flags.writeable = False
    return points


@pytest.fixture(scope="session")
def model(sheet):
    return heatwalk.DiffusionMap(6).fit(sheet)


@pytest.fixture
def python(tmp_path):
    """Runs the interpreter in the test's folder, on a program if the first word has lines."""

    def run(first, *rest, status=0):
        words = ["-c", textwrap.dedent(first)] if "\n" in first else [first]
        done = subprocess.run(
            [sys.executable, *words, *rest],
            cwd=tmp_path,
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert done.returncode == status, done.stderr
        return done

    return run
