"""The results as pictures: time and memory against size, and the headline."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, NullFormatter, StrMethodFormatter

from harness.environment import PEERS
from harness.results import OURS, Case, Results, Row
from harness.targets import fastest_peer

ACCENT, GREY = "#d9480f", "#868e96"
PALETTE = ("#1971c2", "#2f9e44", "#7048e8", "#0c8599", "#c2255c", "#e0a800", "#495057")
STYLE = {"axes.spines.top": False, "axes.spines.right": False, "font.size": 10}
TITLES = {"roll": "Swiss roll in 3 dimensions", "tree": "Branching cloud in 50 dimensions"}


def draw(results: Results, folder: Path) -> None:
    """Writes a PNG for each suite that has run at several sizes, and headline.png."""
    with rc_context(STYLE):
        figures = {name: _scaling(results.rows(suite=name)) for name in ("dense", "sparse", "high")}
        figures["sweep"] = _scaling(results.rows(group="sizes"))
        figures["headline"] = _headline(results)
        for name, figure in figures.items():
            if figure:
                figure.savefig(folder / f"{name}.png", dpi=130)


def _scaling(rows: list[Row]) -> Figure | None:
    """A column for each workload, with time above and memory below."""
    workloads = [
        name
        for name in dict.fromkeys(row.case.workload for row in rows)
        if len({row.case.n for row in rows if row.case.workload == name and row.finished}) > 1
    ]
    if not workloads:
        return None
    others = dict.fromkeys(row.contender for row in rows if row.contender != OURS)
    colours = {OURS: ACCENT} | {name: PALETTE[i % len(PALETTE)] for i, name in enumerate(others)}
    figure = Figure((3.5 + 3.4 * len(workloads), 6.5), layout="constrained")
    grid = figure.subplots(2, len(workloads), sharex="col", sharey="row", squeeze=False)
    for workload, (time, memory) in zip(workloads, grid.T, strict=True):
        for name, colour in colours.items():
            own = [row for row in rows if (row.case.workload, row.contender) == (workload, name)]
            _line(time, own, colour, lambda row: row.seconds)
            _line(memory, own, colour, lambda row: row.figures["peak_bytes"] / 1e6)
            for place, row in enumerate(own):
                if row.status == "timed out":
                    ends = [*(before for before in own[:place] if before.finished), row][-2:]
                    sizes, times = [end.case.n for end in ends], [end.seconds for end in ends]
                    time.plot(sizes, times, ":^", color=colour, linewidth=1, markevery=[-1])
        time.set_title(workload)
        memory.set_xlabel("Points")
    grid[0, 0].set_ylabel("Seconds (▲ timed out, × inaccurate)")
    grid[1, 0].set_ylabel("Peak memory, MB")
    lines = {line.get_label(): line for axes in grid[0] for line in axes.lines}
    figure.legend(handles=[lines[n] for n in colours if n in lines], loc="outside right center")
    return figure


def _line(axes: Axes, rows: list[Row], colour: str, value: Callable[[Row], float]) -> None:
    if rows := [row for row in rows if row.finished]:
        sizes, values = [row.case.n for row in rows], list(map(value, rows))
        width = 2.5 if rows[0].contender == OURS else 1.3
        axes.loglog(sizes, values, color=colour, linewidth=width, label=rows[0].contender)
        for row in rows:
            axes.plot(row.case.n, value(row), "." if row.status == "ok" else "x", color=colour)
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.yaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_minor_formatter(NullFormatter())
        axes.grid(alpha=0.25)


def _headline(results: Results) -> Figure | None:
    """Bars for the largest roll and the largest tree on which Heatwalk met a peer."""
    races = []
    for suite, workload in (("sparse", "roll"), ("high", "tree")):
        cases = [row.case for row in results.rows(OURS, suite=suite, workload=workload)]
        races += [case for case in cases if results.ours(case) and fastest_peer(results, case)][-1:]
    if not races:
        return None
    fields = [_field(results, case) for case in races]
    figure = Figure((8, 0.5 + sum(0.6 + 0.3 * len(rows) for rows in fields)))
    figure.set_layout_engine("constrained", h_pad=0.1, w_pad=0.15)
    grid = figure.subplots(len(races), squeeze=False, height_ratios=list(map(len, fields)))
    for axes, case, rows in zip(grid[:, 0], races, fields, strict=True):
        _bars(axes, rows)
        title = f"{TITLES[case.workload]}, {case.n:,} points"
        axes.set_title(title, loc="left", fontweight="bold", fontsize=11, pad=8)
    machine = results.runs[fields[0][0].run]["machine"]
    caption = f"Wall time for 10 coordinates, on {machine['cores']} cores of {machine['processor']}"
    figure.supxlabel(caption, fontsize=9, color="#495057")
    return figure


def _field(results: Results, case: Case) -> list[Row]:
    """Heatwalk, then the peers that have a time or a bound, fastest first."""
    rows = [row for row in results.rows(**asdict(case)) if row.seconds]
    return sorted(rows, key=lambda row: (row.is_peer, row.over_limit, row.seconds))


def _bars(axes: Axes, rows: list[Row]) -> None:
    def label(row: Row) -> str:
        time = f"{row.seconds:.3g} s" if row.seconds < 1000 else f"{row.seconds:,.0f} s"
        return {
            "ok": f"{time}  ({row.seconds / rows[0].seconds:.1f}×)" if row.is_peer else time,
            "inaccurate": f"{time}, not converged",
            "timed out": f"stopped at {time}",
        }.get(row.status, f"over {time}, by extrapolation")

    bars = axes.barh(
        [PEERS[row.contender].title if row.is_peer else row.contender for row in rows],
        [row.seconds for row in rows],
        height=0.68,
        color=[ACCENT, *(GREY if row.status == "ok" else "#dee2e6" for row in rows[1:])],
    )
    axes.bar_label(bars, list(map(label, rows)), padding=5)[0].set_fontweight("bold")
    axes.set(xlim=(0, 1.5 * max(row.seconds for row in rows)), xticks=[])
    axes.set_ylim(len(rows) - 0.5, -0.5)
    axes.spines["bottom"].set_visible(False)
    axes.tick_params(length=0)
