"""One peer's whole pipeline, from a file of points to a file of coordinates.

The clock starts after the imports, and after any compiling that the peer does on first use.
"""

import argparse
import importlib
import json
import signal
import time
from pathlib import Path

import numpy as np

from peers import Task

RECALL_SAMPLE = 500


def main() -> None:
    """Writes the coordinates, and a report with the seconds taken."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("module")
    parser.add_argument("points", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--report", type=Path, required=True)
    parser.add_argument("--task", type=json.loads, required=True, help="a Task, as JSON")
    parser.add_argument("--timeout", type=float, required=True)
    options = parser.parse_args()

    peer, task = importlib.import_module(f"peers.{options.module}"), Task(**options.task)
    if hasattr(peer, "warm_up"):
        peer.warm_up(np.load(options.points, mmap_mode="r"), task)

    # With no handler, the signal ends the process even inside compiled code.
    signal.setitimer(signal.ITIMER_REAL, options.timeout)
    start = time.perf_counter()
    answer = peer.run(np.load(options.points), task)
    np.save(options.output, answer.coordinates)
    report = {**answer.report, "own_seconds": time.perf_counter() - start}
    signal.setitimer(signal.ITIMER_REAL, 0)

    if answer.neighbours is not None:
        rows = np.random.default_rng(0).permutation(len(answer.coordinates))[:RECALL_SAMPLE]
        report["found"] = [(int(i), answer.neighbours[i].indices.tolist()) for i in rows]
    options.report.write_text(json.dumps(report))


if __name__ == "__main__":
    main()
