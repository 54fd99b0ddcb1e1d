"""The results as Markdown."""

from collections.abc import Callable, Iterable, Sequence

from harness.results import OURS, Results, Row
from harness.targets import entry_cost, verdicts

Column = Callable[[Row], str]

LEGENDS = {
    "dense": "Errors are from LAPACK's answer, so those of `--cutoff 0` are what the cutoff causes."
    " Up to 2,000 points, the kernel's tail reaches the roll's next layer. The angle, in radians,"
    " is the largest between the two subspaces.",
    "sparse": "The residual is the worst ‖Su - λu‖ over 1 - λ₁₀; all were asked for 1e-4. The error"
    " is from a much tighter solve. scikit-learn ignores the kernel's diagonal, which shows in its"
    " error; its residual is for its own operator.",
    "high": "scanpy is timed once numba has compiled. Its whole process also has the imports, and"
    " the compiling run on up to 8,192 points.",
}


def markdown(results: Results) -> str:
    """The machine, the targets, and a table for each suite and each part of the sweep."""
    parts = ["# Benchmark results", *_setting(results)]
    words = {True: "met", False: "**missed**", None: "open"}
    if judged := [(v.target, v.case, v.measured, words[v.met]) for v in verdicts(results)]:
        parts += ["## Targets", _table(["Target", "Case", "Measured", "Verdict"], judged)]

    columns = _columns(results)
    for suite, group in sorted({(row.case.suite, row.case.group) for row in results.rows()}):
        rows = results.rows(suite=suite, group=group)
        names = [*columns][:4] + _details(suite, group)
        names = [name for name in names if any(map(columns[name], rows))]
        cells = [[columns[name](row) for name in names] for row in rows]
        parts += [f"## {suite.capitalize()}{group and ': '}{group}", _table(names, cells)]
        parts += [LEGENDS[suite]] if suite in LEGENDS else []
    return "\n\n".join(parts) + "\n"


def _details(suite: str, group: str) -> list[str]:
    return {
        "dense": ["Peak", "Over Heatwalk", "Error in 1 - λ", "Angle"],
        "sparse": ["Peak", "Over Heatwalk", "Residual", "Error in 1 - λ"],
        "high": ["Peak", "Over Heatwalk", "Recall", "Kernel", "Solve", "Whole process"],
        "formats": ["Peak", "Read", "Write"],
        "commands": ["Peak", "Busy cores"],
        "rust": [],
        "python": [],
    }.get(group or suite, ["Peak", "Busy cores", "Kernel", "Solve", "Iterations", "Entry / roll's"])


def _columns(results: Results) -> dict[str, Column]:
    def figure(key: str, form: str, unit: float = 1) -> Column:
        return lambda row: form.format(row.figures[key] / unit) if key in row.figures else ""

    def stage(key: str) -> Column:
        return lambda row: _seconds(row.stages[key]) if key in row.stages else ""

    def ratio(row: Row) -> str:
        ours = results.ours(row.case)
        if not ours or row.contender == OURS or not row.seconds:
            return ""
        return f"{'over ' if row.over_limit else ''}{row.seconds / ours.seconds:,.1f}×"

    def busy(row: Row) -> str:
        return f"{row.figures['cpu_seconds'] / row.seconds:.2f}" if row.finished else ""

    return {
        "Input": lambda row: row.case.workload,
        "Points": lambda row: f"{row.case.n:,}",
        "Contender": lambda row: row.contender,
        "Time": _time,
        "Peak": figure("peak_bytes", "{:,.0f} MB", 1e6),
        "Over Heatwalk": ratio,
        "Residual": figure("residual", "{:.1e}"),
        "Error in 1 - λ": figure("gap_error", "{:.1e}"),
        "Angle": figure("angle", "{:.1e}"),
        "Recall": figure("recall", "{:.3f}"),
        "Whole process": figure("process_seconds", "{:.1f} s"),
        "Busy cores": busy,
        "Iterations": figure("iterations", "{:.0f}"),
        "Entry / roll's": lambda row: f"{cost:.2f}×" if (cost := entry_cost(results, row)) else "",
        **{key.capitalize(): stage(key) for key in ("read", "kernel", "solve", "write")},
    }


def _seconds(seconds: float) -> str:
    return f"{seconds:.{3 if seconds < 1 else 2 if seconds < 10 else 1}f} s"


def _time(row: Row) -> str:
    return {
        "ok": _seconds(row.seconds),
        "inaccurate": f"{_seconds(row.seconds)}, inaccurate",
        "timed out": f"timed out at {row.seconds:g} s",
        "too slow": f"not run: {row.note}",
    }.get(row.status, f"{row.status}: {row.note}")


def _setting(results: Results) -> Iterable[str]:
    """One paragraph for each distinct machine and set of versions that a row comes from."""
    paragraphs = []
    for number in sorted({row.run for row in results.rows()}):
        run = results.runs[number]
        machine = run["machine"]
        sets = (", ".join(map(" ".join, versions.items())) for versions in run["environments"])
        paragraphs += [
            f"{machine['processor']} ({machine['simd']}), {machine['cores']} cores, "
            f"{machine['memory_bytes'] / 2**30:.0f} GiB; {run['heatwalk']}.",
            *(f"Environment: {versions}." for versions in sets),
        ]
    note = "A command's time is for the whole process. The others leave out start-up and imports."
    return [*dict.fromkeys(paragraphs), note]


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join(f"| {' | '.join(c.replace('|', '/') for c in line)} |" for line in lines)
