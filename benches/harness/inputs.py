"""The input files: seeded, made on first use, and kept."""

import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from harness import shapes

GENERATED = ("roll", "sphere", "helix", "torus", "tree")


def epsilon(shape: str, n: int) -> float:
    """A bandwidth that gives the surfaces 55 entries a row. The curve needs 130 not to break."""
    return {"roll": 3500 / n, "sphere": 24 / n, "helix": (800 / n) ** 2}[shape]


@dataclass(frozen=True)
class Inputs:
    """A folder of inputs, and the binary that generates some of them."""

    folder: Path
    binary: Path

    def cached(self, name: str, write: Callable[[Path], object]) -> Path:
        """The file `name`, which `write` makes if it is not there."""
        path = self.folder / name
        if not path.exists():
            self.folder.mkdir(parents=True, exist_ok=True)
            draft = path.with_name(f"draft-{name}")
            write(draft)
            draft.replace(path)
        return path

    def points(self, shape: str, n: int, seed: int = 0) -> Path:
        """A .npy file. The tree is in float32, as single-cell data are."""

        def write(path: Path) -> None:
            if shape in GENERATED:
                dtype = "float32" if shape == "tree" else "float64"
                options = ["-n", str(n), "--seed", str(seed), "--dtype", dtype, "-o", str(path)]
                subprocess.run([self.binary, "generate", "--quiet", shape, *options], check=True)
            else:
                np.save(path, shapes.draw(shape, n, seed))

        return self.cached(f"{shape}-{n}-{seed}.npy", write)
