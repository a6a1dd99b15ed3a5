"""A report's results as tables of text, for the terminal, the page and LaTeX alike."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from tttlab.game.tables import Floats
from tttlab.reporting.analysis import Analysis
from tttlab.reporting.duels import LEGEND, duel_text
from tttlab.reporting.labels import counted
from tttlab.reporting.metrics import EXPLOITABILITY, Metric
from tttlab.reporting.ranking import Estimate, Ranked, mean_of
from tttlab.reporting.statistics import interval_of_median, median
from tttlab.training.checkpoints import SECONDS

VERDICT, BEATS = "Verdict", "Beats"
_LEAST_LEAD = 0.001  # a smaller one would not show in the table
_MANY = 10

Cell = list[str]
"""A value, and then what stands beneath it in small print."""


@dataclass(frozen=True)
class Table:
    title: str
    names: list[str]  # of the rows
    columns: dict[str, list[Cell]]  # by heading
    notes: list[str]


def seeds_text(ranked: Sequence[Ranked]) -> str:
    fewest, *more = sorted({len(each.group.seeds) for each in ranked})
    return f"{fewest:,} to {more[-1]:,} seeds" if more else counted(fewest, "seed")


def median_of(games: Floats) -> Estimate:
    return Estimate(median(games), interval_of_median(games))


def _cell(estimate: Estimate | None, text: Callable[[float], str]) -> Cell:
    if estimate is None:
        return ["–"]
    if estimate.interval is None or estimate.interval[0] == math.inf:
        return [text(estimate.value)]
    low, high = estimate.interval
    return [text(estimate.value), f"{text(low)}{' to ' if low < 0 else '–'}{text(high)}"]


def mean_cell(estimate: Estimate | None, metric: Metric) -> Cell:
    return _cell(estimate, metric.text)


def _gap_cell(gap: Estimate, metric: Metric) -> Cell:
    cell = [("+" if gap.value > 0 else "") + metric.text(gap.value)]
    if gap.interval is not None:
        cell.append(f"± {metric.text(gap.interval[1] - gap.value)}")
    return cell


def _amount(count: float) -> str:
    """Of episodes, or of seconds."""
    if count == math.inf:
        return "never"
    return f"{count:,.0f}" if count >= 100 else f"{count:.3g}"


def _games_cell(games: Floats) -> Cell:
    cell = _cell(median_of(games), _amount)
    if (arrived := np.isfinite(games).sum()) < len(games):
        cell.append(f"{arrived:,} of {len(games):,} seeds")
    return cell


def _final(each: Ranked, metric: Metric) -> Estimate | None:
    return (
        mean_of(each.group.final(metric.name), metric) if metric.name in each.group.curves else None
    )


def results_table(analysis: Analysis) -> Table:
    ranked, metric, reference = analysis.ranked, analysis.metric, analysis.reference
    curve, notes = metric.curve, ["Ranges and ± are 95% intervals."]
    results = [mean_cell(each.result, metric) for each in ranked]
    if len({len(each.group.seeds) for each in ranked}) > 1:
        results = [[*cell, seeds_text([each])] for cell, each in zip(results, ranked, strict=True)]
    columns = {metric.heading("Area" if metric.is_area else "Final"): results}
    if len(ranked) > 1:
        gaps = [[""] if each is reference else _gap_cell(each.gap, metric) for each in ranked]
        columns |= {f"Gap to {reference.rank}": gaps, VERDICT: [[each.verdict] for each in ranked]}
        notes.append("The chance of any false verdict is held to 5%.")
    if len(ranked) > _MANY:
        notes.append("Among so many, that takes a large gap: run the leaders again on new seeds.")

    if metric.is_area:
        columns[curve.heading("Final")] = [mean_cell(_final(r, curve), curve) for r in ranked]
    elif analysis.by_area:
        areas = [each.result if each else None for each in map(analysis.area_of, ranked)]
        columns[curve.heading("Area")] = [mean_cell(each, curve) for each in areas]
    if analysis.by_area:
        first, last = map(_amount, analysis.span)
        notes.append(f"The area is the mean over {analysis.axis} {first} to {last}.")
    if analysis.goal is not None:
        goal = f"{100 * analysis.goal:g}%" if curve.is_share else f"{analysis.goal:g}"
        games = [analysis.games_to_goal(each, analysis.goal) for each in ranked]
        unit = "Seconds" if analysis.axis == SECONDS else "Games"
        columns[f"{unit} to {goal}"] = list(map(_games_cell, games))
        notes.append(f"{unit} are the median of all seeds; a count says how many got there.")
    finals = [_final(each, Metric(EXPLOITABILITY)) for each in ranked]
    if any(finals) and curve.name != EXPLOITABILITY:
        columns["Exploitability"] = [mean_cell(each, Metric(EXPLOITABILITY)) for each in finals]
        notes.append("Exploitability is the final one, and 0 for perfect play.")
    if any(["–"] in cells for cells in columns.values()):
        notes.append("A dash means that it was not measured.")
    title = f"{metric.result_title}, over {seeds_text(ranked)}"
    return Table(title, list(map(str, ranked)), columns, notes)


def tables(analysis: Analysis) -> Iterator[Table]:
    yield results_table(analysis)
    if (wins := analysis.duels) is not None:
        players = range(len(wins))
        names = np.array([each.group.label for each in analysis.ranked])
        columns = {
            BEATS: [["; ".join(names[gaps >= _LEAST_LEAD]) or "none"] for gaps in wins - wins.T]
        }
        for column in players:
            columns[f"vs {column + 1}"] = [[duel_text(wins, row, column)] for row in players]
        note = "A row beats a column if its saved agents lead by 0.1 percentage points or more."
        yield Table("Head to head", list(map(str, analysis.ranked)), columns, [note, LEGEND])
