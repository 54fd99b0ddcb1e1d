"""Diffusion maps for millions of points.

`DiffusionMap` is a scikit-learn transformer, and `load` opens a saved one. `pp` and `tl` stand in
for scanpy's functions of the same names. The exceptions are in `errors`.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from . import errors
from ._native import VERSION

if TYPE_CHECKING:
    from . import pp, tl
    from ._analysis import Distances
    from ._estimator import DiffusionMap, load
    from ._tables import File

__all__ = ["DiffusionMap", "Distances", "File", "errors", "load", "pp", "tl"]
__version__ = VERSION

# scikit-learn takes a second to import, and the `heatwalk` command needs none of it.
_HOMES = {
    "DiffusionMap": "_estimator",
    "Distances": "_analysis",
    "File": "_tables",
    "load": "_estimator",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        module = import_module(f".{_HOMES.get(name, name)}", __name__)
        return getattr(module, name) if name in _HOMES else module

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
