"""Times `heatwalk embed` beside its peers: whole processes, one after another.

All compute 10 coordinates under the fixed kernel with alpha = 1. The peers are told heatwalk's
1 - λ₁₀, and stop at a residual of 1e-4 times that.
"""

import argparse
import json
import os
import shlex
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from peers import SOLVERS
from problem import COMPONENTS, TOLERANCE, build

LEGEND = """\
speed-up: this time over heatwalk's
residual: the worst ‖Su - λu‖ over 1 - λ₁₀, recomputed from the coordinates written
gap diff: the largest relative difference in 1 - λ from heatwalk's"""


@dataclass(frozen=True)
class Run:
    """What one process cost, and what it wrote."""

    name: str
    seconds: float
    cpu_seconds: float
    peak_bytes: int
    report: dict[str, Any]
    coordinates: Path


def measure(name: str, command: list[str], folder: Path) -> Run:
    """Runs a command that takes `-o` and `--report`, and exits if it fails."""
    output, report = folder / f"{name}.npy", folder / f"{name}.json"
    command = [*command, "-o", str(output), "--report", str(report)]
    start = time.perf_counter()
    try:
        process = os.posix_spawnp(command[0], command, os.environ)
    except OSError as error:
        sys.exit(f"cannot run {command[0]}: {error.strerror}; build it, or name it with --heatwalk")
    _, status, usage = os.wait4(process, 0)
    seconds = time.perf_counter() - start
    if code := os.waitstatus_to_exitcode(status):
        sys.exit(f"{name} ended with status {code}: {shlex.join(command)}")

    print(f"{name}: {seconds:.2f} s", file=sys.stderr)
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    cpu_seconds = usage.ru_utime + usage.ru_stime
    return Run(name, seconds, cpu_seconds, peak_bytes, json.loads(report.read_text()), output)


def race(options: argparse.Namespace, folder: Path) -> list[Run]:
    """Each contender's fastest run, heatwalk first. They take turns, to share any drift in load."""
    shared = [str(options.points), "--epsilon", repr(options.epsilon)]
    ours = [options.heatwalk, "embed", *shared, "-k", str(COMPONENTS), "--solver", options.solver]
    script = [sys.executable, str(Path(__file__).with_name("peers.py"))]

    rounds = []
    for _ in range(options.repeats):
        first = measure("heatwalk", ours, folder)
        last_gap = first.report["gaps"][-1]
        if last_gap <= 0:
            sys.exit(f"at --epsilon {options.epsilon} the graph falls apart; use a larger one")
        theirs = [*shared, "--residual", repr(TOLERANCE * last_gap)]
        peers = [measure(peer, [*script, peer, *theirs], folder) for peer in options.peers]
        rounds.append([first, *peers])
    return [min(runs, key=lambda run: run.seconds) for runs in zip(*rounds, strict=True)]


def print_table(runs: list[Run], options: argparse.Namespace) -> None:
    """Checks every answer against one operator, and prints the comparison.

    This must follow all timing: a child's peak memory starts from its parent's.
    """
    problem = build(np.load(options.points).astype(np.float64, copy=False), options.epsilon)
    ours = runs[0]
    our_gaps = np.array(ours.report["gaps"])
    # An exact 0, from a disconnected graph, has no relative difference of its own.
    gap_scale = np.where(our_gaps > 0, our_gaps, our_gaps[-1])

    print(
        f"{options.points.name}: {len(problem.order):,} points, ε = {options.epsilon:g}, "
        f"1 - λ₁₀ = {our_gaps[-1]:.4e}; {os.cpu_count()} CPUs, best of {options.repeats}\n"
    )
    headings = ["wall s", "CPU s", "peak GB", "speed-up", "residual", "gap diff"]
    print(" " * 8 + "".join(f"{heading:>10}" for heading in headings))
    for run in runs:
        residual = problem.residuals(np.load(run.coordinates)).max() / our_gaps[-1]
        difference = np.max(np.abs(run.report["gaps"] - our_gaps) / gap_scale)
        print(
            f"{run.name:8}{run.seconds:10.2f}{run.cpu_seconds:10.2f}{run.peak_bytes / 1e9:10.2f}"
            f"{run.seconds / ours.seconds:10.1f}{residual:10.1e}{difference:10.1e}"
        )
    print(f"\n{LEGEND}\n")
    for run in runs:
        counts = [key for key in ("n_entries", "products") if key in run.report]
        details = [f"{key} {run.report[key]:,}" for key in counts]
        details += [f"{stage} {seconds:.2f} s" for stage, seconds in run.report["seconds"].items()]
        print(f"{run.name}: {', '.join(details)}")


def parse_options() -> argparse.Namespace:
    """The command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("points", type=Path, help="a .npy file with a row for each point")
    parser.add_argument("--epsilon", type=float, required=True, help="the kernel's bandwidth")
    parser.add_argument("--heatwalk", default="target/release/heatwalk", help="the binary to time")
    parser.add_argument("--solver", default="auto", help="heatwalk's solver")
    parser.add_argument("--peers", nargs="*", choices=SOLVERS, default=["primme"])
    parser.add_argument("--repeats", type=int, default=1, help="runs of each; the fastest counts")
    options = parser.parse_args()
    if options.repeats < 1:
        parser.error(f"--repeats is {options.repeats}, but must be at least 1")
    return options


def main() -> None:
    """Runs the comparison."""
    options = parse_options()
    if "OPENBLAS_CORETYPE" in os.environ:
        print("OPENBLAS_CORETYPE may slow the peers: unset it for a fair run", file=sys.stderr)
    with tempfile.TemporaryDirectory() as folder:
        print_table(race(options, Path(folder)), options)


if __name__ == "__main__":
    main()
