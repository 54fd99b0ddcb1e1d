"""The machine, and the Python environments that hold the peers."""

import json
import os
import platform
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Peer:
    """A module of `peers`, which of its methods to use, and the packages that it needs."""

    title: str
    module: str
    method: str
    needs: tuple[str, ...]


PEERS = {
    "lapack": Peer("LAPACK", "lapack", "", ("scipy",)),
    "primme+pyamg": Peer("PRIMME + PyAMG", "primme", "", ("primme", "pyamg")),
    "arpack": Peer("ARPACK", "arpack", "", ("scipy",)),
    "arpack+superlu": Peer("ARPACK + SuperLU", "arpack", "shift-invert", ("scipy",)),
    "sklearn-arpack": Peer("scikit-learn, ARPACK", "sklearn", "arpack", ("scikit-learn",)),
    "sklearn-amg": Peer("scikit-learn, AMG", "sklearn", "amg", ("scikit-learn", "pyamg")),
    "pydiffmap": Peer("pydiffmap", "pydiffmap", "", ("pydiffmap",)),
    "datafold": Peer("datafold", "datafold", "", ("datafold",)),
    "scanpy": Peer("scanpy", "scanpy", "", ("scanpy", "pynndescent", "numba")),
    "scanpy-exact": Peer("scanpy, exact search", "scanpy", "sklearn", ("scanpy", "numba")),
}

_LIST_PACKAGES = """
import importlib.metadata, json
print(json.dumps({d.name.lower(): d.version for d in importlib.metadata.distributions()}))
"""


def interpreters(folder: Path) -> dict[str, dict[str, str]]:
    """This Python and those that `install-peers` put in `folder`, with their packages' versions.

    A peer runs in the first that has what it needs.
    """
    wanted = {"numpy", "heatwalk", *(name for peer in PEERS.values() for name in peer.needs)}
    paths = [folder / "main/bin/python", Path(sys.executable), folder / "datafold/bin/python"]
    found = {}
    for path in filter(Path.exists, dict.fromkeys(paths)):
        versions = json.loads(subprocess.check_output([path, "-c", _LIST_PACKAGES]))
        found[str(path)] = {name: versions[name] for name in sorted(wanted & set(versions))}
    return found


def cores() -> int:
    """The processors that this process may use."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def machine() -> dict[str, str | int]:
    """What the times depend on."""
    info = Path("/proc/cpuinfo")
    text = info.read_text() if info.exists() else ""
    name = re.search(r"model name\s*: (.*)", text)
    return {
        "processor": name[1] if name else platform.processor(),
        "simd": next((flag for flag in ("avx512f", "avx2", "asimd") if flag in text), "unknown"),
        "cores": cores(),
        "memory_bytes": os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"),
        "system": platform.platform(),
    }
