"""The project's speed targets, each judged on whatever has been measured."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace

from harness.results import OURS, Case, Results, Row

HEADLINES = {Case("sparse", "roll", 1_000_000): 30, Case("high", "tree", 1_000_000): 15}


@dataclass(frozen=True)
class Verdict:
    """One target on one case."""

    target: str
    case: str
    measured: str
    met: bool | None
    """None if a time-out leaves it open."""


def verdicts(results: Results) -> list[Verdict]:
    """Every target that the results bear on."""
    return [v for judge in (_peers, _shapes, _growth, _small, _threads) for v in judge(results)]


def entry_cost(results: Results, row: Row) -> float | None:
    """The time for each kernel entry, over that of the roll in the same part of the sweep."""
    roll = results.ours(replace(row.case, workload="roll"))
    if not roll or "n_entries" not in row.figures:
        return None
    return row.seconds / row.figures["n_entries"] / (roll.seconds / roll.figures["n_entries"])


def fastest_peer(results: Results, case: Case) -> Row | None:
    """The fastest accurate peer. One that ran out of time counts only if none finished."""
    peers = [row for row in results.rows(**asdict(case)) if row.is_peer]
    rivals = [row for row in peers if row.status == "ok"] or [r for r in peers if r.over_limit]
    return min(rivals, key=lambda row: row.seconds, default=None)


def _name(case: Case) -> str:
    return f"{case.workload}, {case.n:,}"


def _peers(results: Results) -> Iterator[Verdict]:
    leads = []
    for ours in results.rows(OURS):
        if ours.status == "ok" and (peer := fastest_peer(results, ours.case)):
            lead = peer.seconds / ours.seconds
            text = f"{'over ' if peer.over_limit else ''}{lead:.1f}× {peer.contender}"
            leads.append((lead, _name(ours.case), text))
            if least := HEADLINES.get(ours.case):
                met = None if peer.over_limit and lead < least else lead >= least
                yield Verdict(f"{least}× the fastest peer", _name(ours.case), text, met)
    # The closest race, and every one that was lost.
    for place, (lead, case, text) in enumerate(sorted(leads)):
        if place == 0 or lead < 1:
            yield Verdict(f"No peer is faster, in {len(leads)} races", case, text, lead >= 1)


def _shapes(results: Results) -> Iterator[Verdict]:
    target = "An entry costs at most 3× the roll's"
    for row in results.rows(group="shapes"):
        if not row.finished:
            yield Verdict(target, _name(row.case), row.status, False)
        elif row.case.workload != "roll" and (cost := entry_cost(results, row)):
            yield Verdict(target, _name(row.case), f"{cost:.2f}×", cost <= 3)


def _growth(results: Results) -> Iterator[Verdict]:
    for small in results.rows(group="sizes"):
        if small.finished and (large := results.ours(replace(small.case, n=10 * small.case.n))):
            most = 20 if small.case.workload == "tree" else 13
            time = large.seconds / small.seconds
            memory = large.figures["peak_bytes"] / small.figures["peak_bytes"]
            yield Verdict(
                f"10× the points: at most {most}× the time and 11× the memory",
                f"{_name(small.case)} to {large.case.n:,}",
                f"{time:.1f}× and {memory:.1f}×",
                time <= most and memory <= 11,
            )


def _small(results: Results) -> Iterator[Verdict]:
    for row in results.rows(OURS, group="sizes", n=1000):
        measured = f"{row.seconds:.3f} s" if row.finished else row.status
        met = row.finished and row.seconds < 0.1
        yield Verdict("1,000 points in under 0.1 s", _name(row.case), measured, met)


def _threads(results: Results) -> Iterator[Verdict]:
    for one in results.rows(f"{OURS} --threads 1"):
        for two in results.rows(f"{OURS} --threads 2", **asdict(one.case)):
            if one.finished and two.finished:
                gain = one.seconds / two.seconds
                yield Verdict(
                    "Two threads are 1.8× one", _name(one.case), f"{gain:.2f}×", gain >= 1.8
                )
