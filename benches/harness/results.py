"""Every measurement so far, in one JSON file that later runs add to."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

OURS = "Heatwalk"

Status = Literal["ok", "inaccurate", "timed out", "too slow", "failed", "absent"]
"""A contender that is `too slow` was not run: its time on fewer points rules it out."""


@dataclass(frozen=True)
class Case:
    """One problem, which several contenders may solve."""

    suite: str
    workload: str
    n: int
    group: str = ""
    """The part of the sweep."""


@dataclass
class Row:
    """One contender on one case."""

    case: Case
    contender: str
    status: Status = "ok"
    note: str = ""
    seconds: float = 0.0
    """Wall time. If it did not finish, a lower bound."""
    figures: dict[str, float] = field(default_factory=dict)
    stages: dict[str, float] = field(default_factory=dict)
    command: str = ""
    run: int = 0
    """Its place in `Results.runs`."""

    @property
    def finished(self) -> bool:
        """Whether there is a time and an answer, right or not."""
        return self.status in ("ok", "inaccurate")

    @property
    def over_limit(self) -> bool:
        """Whether it is known to need more than `seconds`."""
        return self.status in ("timed out", "too slow")

    @property
    def is_peer(self) -> bool:
        """Whether the contender is another tool."""
        return not self.contender.startswith(OURS)


class Results:
    """The rows, and the machine, versions and command line of each run."""

    def __init__(self, path: Path) -> None:
        """Reads `path`, if it exists."""
        saved = json.loads(path.read_text()) if path.exists() else {"runs": [], "rows": []}
        self.path = path
        self.runs: list[dict[str, Any]] = saved["runs"]
        rows = (Row(**{**row, "case": Case(**row["case"])}) for row in saved["rows"])
        self._rows = {(row.case, row.contender): row for row in rows}

    def add(self, row: Row) -> None:
        """Replaces any earlier row for the same case and contender, unless this one never ran."""
        row.run, earlier = len(self.runs) - 1, self._rows.get((row.case, row.contender))
        if row.command or not (earlier and earlier.command):
            self._rows[row.case, row.contender] = row

    def save(self) -> None:
        """Writes the file, whole or not at all."""
        rows = [asdict(row) for row in self._rows.values()]
        draft = self.path.with_suffix(".draft")
        draft.write_text(json.dumps({"runs": self.runs, "rows": rows}, indent=1) + "\n")
        draft.replace(self.path)

    def rows(self, contender: str | None = None, **case: str | int) -> list[Row]:
        """The rows whose case has these values, by workload and then by size."""
        rows = [
            row
            for row in self._rows.values()
            if contender in (None, row.contender)
            and all(getattr(row.case, key) == value for key, value in case.items())
        ]
        workloads = list(dict.fromkeys(row.case.workload for row in rows))
        return sorted(rows, key=lambda row: (workloads.index(row.case.workload), row.case.n))

    def ours(self, case: Case) -> Row | None:
        """Heatwalk's row for `case`, if it has a good one."""
        row = self._rows.get((case, OURS))
        return row if row and row.status == "ok" else None
