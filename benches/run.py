"""Times Heatwalk and its peers, checks their answers, and writes JSON, Markdown and plots.

Each run adds to the results in --output. The status is 1 if Heatwalk failed or was inaccurate,
and under --quick if any contender was. A missed speed target shows only in the table.
"""

import argparse
import math
import os
import shlex
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime
from importlib.util import find_spec
from pathlib import Path

from harness import environment, tables
from harness.bench import Bench, OutOfTimeError, Selection
from harness.inputs import Inputs
from harness.results import Results
from suites import dense, high, sparse, sweep

ROOT = Path(__file__).resolve().parents[1]
SUITES = {"dense": dense.run, "sparse": sparse.run, "high": high.run, "sweep": sweep.run}
FEWEST_POINTS = 500


def parse_options() -> argparse.Namespace:
    """The command line."""

    def path(text: str) -> Path:
        return Path(text).absolute()

    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--quick", action="store_true", help="check tiny cases for correctness, and keep nothing")
    add("--suite", nargs="*", choices=SUITES, default=[*SUITES], help="with none, only redraw")
    add("--only", nargs="+", default=["*"], help="inputs or parts of the sweep: roll, 'shapes/c*'")
    add("--sizes", nargs="+", type=int, default=[], help="points, in place of each case's own")
    add("--peers", nargs="*", default=["*"], help=f"patterns: {', '.join(environment.PEERS)}")
    add("--points", nargs="+", type=path, default=[], help="more .npy files for the high suite")
    add("--timeout", type=float, default=120, help="seconds for one contender (default 120)")
    add("--budget", type=float, default=math.inf, help="seconds after which nothing more starts")
    add("--repeats", type=int, default=1, help="runs of each; the fastest counts")
    add("--binary", type=path, default=ROOT / "target/release/heatwalk")
    add("--environments", type=path, default=ROOT / ".peers", help="what install-peers made")
    add("--inputs", type=path, default=ROOT / "target/bench/inputs", help="the cache of inputs")
    add("--output", type=path, default=ROOT / "target/bench", help="the folder for the results")
    options = parser.parse_args()

    if options.suite and not os.access(options.binary, os.X_OK):
        parser.error(f"cannot run {options.binary}; build it, or name another with --binary")
    if missing := [str(file) for file in options.points if not file.is_file()]:
        parser.error(f"--points names no file: {', '.join(missing)}")
    if not (0 < options.timeout < 1e8 and options.repeats > 0):
        parser.error("--timeout and --repeats must be positive and finite")
    if min(options.sizes, default=FEWEST_POINTS) < FEWEST_POINTS:
        parser.error(f"--sizes has {min(options.sizes)}, but the least is {FEWEST_POINTS}")
    return options


def measure(options: argparse.Namespace, results: Results, scratch: Path) -> None:
    """Runs the chosen suites as one more run of `results`."""
    if "OPENBLAS_CORETYPE" in os.environ:
        print("OPENBLAS_CORETYPE may slow the peers: unset it for a fair run", file=sys.stderr)
    if options.quick:
        # Compiling takes scanpy half a minute, and BLAS threads stall on a shared machine.
        os.environ.update(NUMBA_DISABLE_JIT="1", OPENBLAS_NUM_THREADS="1")
    chosen = Selection(
        quick=options.quick,
        only=options.only,
        sizes=sorted(options.sizes),
        peers=options.peers,
        points=options.points,
        timeout=options.timeout,
        repeats=options.repeats,
        deadline=time.monotonic() + options.budget,
    )
    interpreters = environment.interpreters(options.environments)
    run = {
        "date": datetime.now(UTC).isoformat(timespec="seconds"),
        "command": shlex.join(sys.argv),
        "machine": environment.machine(),
        "load": os.getloadavg()[0],
        "heatwalk": subprocess.check_output([options.binary, "--version"], text=True).strip(),
        "environments": list(interpreters.values()),
    }
    results.runs.append(run)
    inputs = Inputs(scratch if options.quick else options.inputs, options.binary)
    bench = Bench(chosen, options.binary, interpreters, inputs, scratch, results)
    try:
        for suite in options.suite:
            SUITES[suite](bench)
    except (OutOfTimeError, KeyboardInterrupt):
        print("stopped early; the cases so far are kept", file=sys.stderr)


def present(results: Results, folder: Path) -> None:
    """Writes the tables and the plots."""
    (folder / "results.md").write_text(tables.markdown(results))
    if find_spec("matplotlib"):
        from harness import plots

        plots.draw(results, folder)
    else:
        print("no plots: they need matplotlib", file=sys.stderr)


def main() -> None:
    """Runs the benchmarks."""
    options = parse_options()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch) if options.quick else options.output
        folder.mkdir(parents=True, exist_ok=True)
        results = Results(folder / "results.json")
        earlier = len(results.runs)
        if options.suite:
            measure(options, results, Path(scratch))
        present(results, folder)
        if not options.quick:
            print(f"The results are in {folder}", file=sys.stderr)

    rows = [row for row in results.rows() if row.run == earlier]
    if options.suite and not rows:
        sys.exit("nothing ran; check --only and --budget")
    wrong = ("failed", "inaccurate", "timed out") if options.quick else ("failed", "inaccurate")
    if bad := [row for row in rows if row.status in wrong and (options.quick or not row.is_peer)]:
        sys.exit("\n".join(f"{row.status}: {row.command} {row.note}" for row in bad))


if __name__ == "__main__":
    main()
