"""Runs the contenders that the command line selects, each in a fresh process, and records them."""

import json
import shlex
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import numpy as np

from harness.environment import PEERS
from harness.inputs import Inputs
from harness.results import OURS, Case, Results, Row
from peers import Floats, Task

Words = Sequence[str | Path]

START_UP = 300
"""The seconds that a peer may spend on imports and compiling, outside its time limit."""


@dataclass(frozen=True)
class Selection:
    """What to run, and for how long. run.py's help explains each field."""

    quick: bool
    only: list[str]
    sizes: list[int]
    peers: list[str]
    points: list[Path]
    timeout: float
    repeats: int
    deadline: float


@dataclass
class Outcome:
    """A row, and what its process wrote."""

    row: Row
    report: dict[str, Any] = field(default_factory=dict)


class OutOfTimeError(Exception):
    """The budget for the whole run is spent."""


@dataclass
class Bench:
    """What a suite works with."""

    chosen: Selection
    binary: Path
    interpreters: dict[str, dict[str, str]]
    inputs: Inputs
    scratch: Path
    results: Results

    def cases(self, like: Case, sizes: Sequence[int], quick: Sequence[int] = ()) -> Iterator[Case]:
        """`like` at each size, if it is selected. `sizes` and `quick` are the defaults."""
        names = (like.workload, like.group, f"{like.group}/{like.workload}")
        if any(fnmatch(name, pattern) for name in names for pattern in self.chosen.only):
            for n in [like.n] if like.n else self.chosen.sizes or self.pick(sizes, quick):
                yield replace(like, n=n)

    def pick(self, full: Sequence[int], quick: Sequence[int]) -> Sequence[int]:
        """The sizes for this mode."""
        return quick if self.chosen.quick else full

    def peers(self, *names: str) -> list[str]:
        """Those of `names` that are selected."""
        return [name for name in names if any(fnmatch(name, p) for p in self.chosen.peers)]

    def heatwalk(self, case: Case, words: Words, name: str = OURS, growth: float = 0) -> Outcome:
        """Times a command of the binary, start-up included."""
        return self._time(Row(case, name), [self.binary, *words], self.chosen.timeout, growth)

    def embed(self, case: Case, words: Words, name: str = OURS, growth: float = 0) -> Outcome:
        """Times `heatwalk embed`, with a report, and with output to .npy unless it has an `-o`."""
        output: Words = [] if "-o" in words else ["-o", self._output]
        words = ["embed", *words, *output, "--report", self._report]
        return self.heatwalk(case, words, name, growth)

    def peer(self, case: Case, name: str, points: Path, task: Task, growth: float = 1) -> Outcome:
        """Times a peer, from after its imports."""
        peer, limit = PEERS[name], self.chosen.timeout
        pythons = [path for path, has in self.interpreters.items() if set(peer.needs) <= set(has)]
        if not pythons:
            return Outcome(Row(case, name, "absent", f"needs {', '.join(peer.needs)}"))
        told = json.dumps(asdict(replace(task, method=peer.method)))
        words: Words = [pythons[0], "-m", "peers", peer.module, points, "--task", told]
        words = [*words, "--timeout", str(limit), "-o", self._output, "--report", self._report]
        return self._time(Row(case, name), words, limit + START_UP, growth)

    def check_budget(self) -> None:
        """Raises `OutOfTimeError` if nothing more may start."""
        if time.monotonic() > self.chosen.deadline:
            raise OutOfTimeError

    def coordinates(self) -> Floats:
        """What the last contender wrote."""
        return np.asarray(np.load(self._output), dtype=np.float64)

    def record(self, row: Row) -> None:
        """Keeps a row, and says so."""
        self.results.add(row)
        self.results.save()
        place = " ".join(filter(None, (row.case.suite, row.case.group, row.case.workload)))
        taken = f"{row.seconds:.3f} s" if row.finished else ""
        verdict = " ".join(filter(None, (taken, row.status, row.note)))
        print(f"{place}, {row.case.n:,}, {row.contender}: {verdict}", file=sys.stderr)

    @property
    def _output(self) -> Path:
        return self.scratch / "out.npy"

    @property
    def _report(self) -> Path:
        return self.scratch / "report.json"

    def _time(self, row: Row, words: Words, limit: float, growth: float) -> Outcome:
        """The fastest of the repeats. Short runs are noisy, so they get up to five."""
        start = time.monotonic()
        self.check_budget()
        if growth and (reason := self._hopeless(row, growth)):
            return Outcome(
                replace(row, status="too slow", note=reason, seconds=self.chosen.timeout)
            )
        outcomes = [self._once(row, words, limit)]
        while outcomes[-1].row.finished:
            short = not self.chosen.quick and len(outcomes) < 5 and time.monotonic() < start + 1
            if not short and len(outcomes) >= self.chosen.repeats:
                return min(outcomes, key=lambda outcome: outcome.row.seconds)
            outcomes.append(self._once(row, words, limit))
        return outcomes[-1]

    def _hopeless(self, row: Row, growth: float) -> str | None:
        """Why `row` would time out, given that its time grows at least as n ** `growth`."""
        case = row.case
        earlier = self.results.rows(row.contender, suite=case.suite, workload=case.workload)
        smaller = [other for other in earlier if other.case.n < case.n and other.command]
        # Short times are mostly overhead, which does not grow.
        if not smaller or (last := smaller[-1]).seconds < 1 or last.status == "failed":
            return None
        if last.seconds * (case.n / last.case.n) ** growth <= self.chosen.timeout:
            return None
        return f"{'over ' if last.over_limit else ''}{last.seconds:.3g} s at {last.case.n:,} points"

    def _once(self, row: Row, words: Words, limit: float) -> Outcome:
        self._report.unlink(missing_ok=True)
        # Replacing a large file takes time.
        self._output.unlink(missing_ok=True)
        here = Path(__file__).resolve().parent
        stopwatch: Words = [sys.executable, "-IS", here / "stopwatch.py", str(limit), *words]
        done = subprocess.run(
            stopwatch, capture_output=True, text=True, cwd=here.parent, check=True
        )
        cost = json.loads(done.stdout)
        # Without its folders, a command reads the same on any machine.
        names = [Path(word).name if Path(word).is_absolute() else str(word) for word in words]
        row, status = replace(row, command=shlex.join(names)), cost.pop("status")

        if status == -signal.SIGALRM:
            return Outcome(replace(row, status="timed out", seconds=self.chosen.timeout))
        if status:
            lines = [line for line in done.stderr.splitlines() if "error" in line.lower()]
            return Outcome(replace(row, status="failed", note=[f"status {status}", *lines][-1]))
        report = json.loads(self._report.read_text()) if self._report.exists() else {}
        cost["process_seconds"] = cost.pop("seconds")
        counts = {key: report[key] for key in ("n_entries", "iterations") if key in report}
        row.seconds = report.get("own_seconds", cost["process_seconds"])
        row.figures, row.stages = cost | counts, report.get("seconds", {})
        return Outcome(row, report)
