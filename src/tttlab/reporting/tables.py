"""A report's results as rows of text, for the terminal and the page."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from tttlab.reporting import duels
from tttlab.reporting.analysis import Analysis
from tttlab.reporting.ranking import EXPLOITABILITY, Estimate, Ranked, metric_title
from tttlab.tracking.identity import lower_is_better

_MANY = 10


@dataclass(frozen=True)
class Table:
    title: str
    headings: list[str]
    rows: list[list[str]]  # one for each configuration, best first
    note: str


def points(share: float) -> str:
    return f"{100 * share:.2f}".replace("-0.00", "0.00").replace("-", "−")


def games(count: float) -> str:
    return f"{count:,.0f}" if math.isfinite(count) else "never"


def estimate_text(estimate: Estimate | None, text: Callable[[float], str] = points) -> str:
    if estimate is None:
        return "–"
    if estimate.interval is None or estimate.interval[0] == math.inf:
        return text(estimate.value)
    return f"{text(estimate.value)} ({'–'.join(map(text, estimate.interval))})"


def difference_text(each: Ranked) -> str:
    gap, edges = each.difference.value, each.difference.interval
    margin = "" if edges is None else f" ± {points(edges[1] - gap)}"
    return points(gap) + margin if each.rank > 1 else ""


def _final_results(analysis: Analysis) -> Table:
    note = "Brackets and ± give 95% intervals."
    if len(analysis.ranked) > 1:
        note += ' The chance of any false "worse" in this table is held to 5%.'
    if len(analysis.ranked) > _MANY:
        note += " Among so many, that takes a large gap: run the leaders again on new seeds."
    return Table(
        f"Final {metric_title(analysis.metric)}"
        + " (lower is better)" * lower_is_better(analysis.metric),
        ["#", "Configuration", "Seeds", "Mean (%)", "Gap to 1", "Verdict"],
        [
            [
                *(str(each.rank), each.group.label, f"{len(each.group.seeds):,}"),
                *(estimate_text(each.final), difference_text(each), each.verdict),
            ]
            for each in analysis.ranked
        ],
        note,
    )


def _further_results(analysis: Analysis) -> Iterator[tuple[str, dict[int, str], str]]:
    """For each column, its heading, its cells by rank and what it means."""

    def texts(estimates: dict[int, Estimate]) -> dict[int, str]:
        return {rank: estimate_text(estimate) for rank, estimate in estimates.items()}

    if analysis.span:
        first, last = analysis.span
        meaning = f"The area under the curve is its mean over episodes {first:,} to {last:,}."
        yield "Area (%)", texts(analysis.areas), meaning
    if analysis.goal is not None:
        reaches = [(each, analysis.reaches[each.rank]) for each in analysis.ranked]
        medians = {each.rank: estimate_text(reach.games, games) for each, reach in reaches}
        yield f"Games to {100 * analysis.goal:g}%", medians, "Games are the median of all seeds,"
        counts = {each.rank: f"{r.seeds:,} of {len(each.group.seeds):,}" for each, r in reaches}
        yield "Got there", counts, "those that never got there included."
    if analysis.exploitabilities and analysis.metric != EXPLOITABILITY:
        meaning = "Exploitability is the final one; lower is better, and 0 is unbeatable."
        yield "Exploitability (%)", texts(analysis.exploitabilities), meaning


def tables(analysis: Analysis) -> Iterator[Table]:
    yield _final_results(analysis)
    ranks = [each.rank for each in analysis.ranked]
    if columns := list(_further_results(analysis)):
        rows = [[str(rank), *(cells.get(rank, "–") for _, cells, _ in columns)] for rank in ranks]
        meanings = [meaning for _, _, meaning in columns]
        meanings += ["A dash means that it was not measured."] * any("–" in row for row in rows)
        headings = ["#", *(heading for heading, _, _ in columns)]
        yield Table("How fast, and how safe", headings, rows, " ".join(meanings))
    if analysis.duels:
        yield Table(
            "Head to head",
            ["#", *(f"vs {rank}" for rank in ranks)],
            [[str(rank), *row] for rank, row in zip(ranks, analysis.duels, strict=True)],
            "The exact wins / losses in percent of the row, which moves first, over all pairs of "
            f"saved seeds. {duels.LEGEND}",
        )
