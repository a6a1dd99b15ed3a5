"""A report's results as tables of text, for the terminal, the page and LaTeX alike."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from tttlab.game.tables import Floats
from tttlab.reporting.analysis import Analysis
from tttlab.reporting.duels import LEGEND, duel_text
from tttlab.reporting.labels import counted, ranges_text
from tttlab.reporting.metrics import (
    EXPLOITABILITY,
    curve_of,
    heading,
    is_area,
    is_share,
    result_name,
    value_text,
)
from tttlab.reporting.ranking import Estimate, Ranked, mean_of
from tttlab.reporting.statistics import ROUNDING, interval_of_median, median

VERDICT = "Verdict"
_MANY = 10

Cell = list[str]
"""A value, and then what stands beneath it in small print."""


@dataclass(frozen=True)
class Table:
    title: str
    names: list[str]  # of the rows
    columns: dict[str, list[Cell]]  # by heading
    notes: list[str]

    @property
    def rows(self) -> Iterator[tuple[str, list[Cell]]]:
        for n, name in enumerate(self.names):
            yield name, [cells[n] for cells in self.columns.values()]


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


def mean_cell(estimate: Estimate | None, metric: str) -> Cell:
    return _cell(estimate, partial(value_text, metric))


def _gap_cell(gap: Estimate, metric: str) -> Cell:
    cell = [("+" if gap.value > 0 else "") + value_text(metric, gap.value)]
    if gap.interval is not None:
        cell.append(f"± {value_text(metric, gap.interval[1] - gap.value)}")
    return cell


def _games_cell(games: Floats) -> Cell:
    cell = _cell(median_of(games), lambda count: f"{count:,.0f}" if count < math.inf else "never")
    if (arrived := np.isfinite(games).sum()) < len(games):
        cell.append(f"{arrived:,} of {len(games):,} seeds")
    return cell


def _final(each: Ranked, metric: str) -> Estimate | None:
    return mean_of(each.group.final(metric)) if metric in each.group.curves else None


def results_table(analysis: Analysis) -> Table:
    ranked, metric, reference = analysis.ranked, analysis.metric, analysis.reference
    curve, notes = curve_of(metric), ["Ranges and ± are 95% intervals."]
    results = [mean_cell(each.result, metric) for each in ranked]
    if len({len(each.group.seeds) for each in ranked}) > 1:
        results = [[*cell, seeds_text([each])] for cell, each in zip(results, ranked, strict=True)]
    columns = {heading("Area" if is_area(metric) else "Final", metric): results}
    if len(ranked) > 1:
        gaps = [[""] if each is reference else _gap_cell(each.gap, metric) for each in ranked]
        columns |= {f"Gap to {reference.rank}": gaps, VERDICT: [[each.verdict] for each in ranked]}
        notes.append("The chance of any false verdict is held to 5%.")
    if len(ranked) > _MANY:
        notes.append("Among so many, that takes a large gap: run the leaders again on new seeds.")

    if is_area(metric):
        columns[heading("Final", curve)] = [mean_cell(_final(r, curve), curve) for r in ranked]
    elif analysis.by_area:
        areas = [each.result if each else None for each in map(analysis.area_of, ranked)]
        columns[heading("Area", curve)] = [mean_cell(each, curve) for each in areas]
    if analysis.by_area:
        notes.append("The area is the mean over episodes {:,} to {:,}.".format(*analysis.span))
    if analysis.goal is not None:
        goal = f"{100 * analysis.goal:g}%" if is_share(curve) else f"{analysis.goal:g}"
        games = [analysis.games_to_goal(each, analysis.goal) for each in ranked]
        columns[f"Games to {goal}"] = list(map(_games_cell, games))
        notes.append("Games are the median of all seeds; a count says that only so many got there.")
    finals = [_final(each, EXPLOITABILITY) for each in ranked]
    if any(finals) and curve != EXPLOITABILITY:
        columns["Exploitability"] = [mean_cell(each, EXPLOITABILITY) for each in finals]
        notes.append("Exploitability is the final one, and 0 for perfect play.")
    if any(["–"] in cells for cells in columns.values()):
        notes.append("A dash means that it was not measured.")
    title = f"{result_name(metric)}, over {seeds_text(ranked)}"
    return Table(title, list(map(str, ranked)), columns, notes)


def tables(analysis: Analysis) -> Iterator[Table]:
    yield results_table(analysis)
    if (wins := analysis.duels) is not None:
        players = range(len(wins))
        beaten = [np.flatnonzero(margins > ROUNDING) + 1 for margins in wins - wins.T]
        columns = {"Beats": [[ranges_text(ranks.tolist()) or "none"] for ranks in beaten]}
        for column in players:
            columns[f"vs {column + 1}"] = [[duel_text(wins, row, column)] for row in players]
        note = "A row beats a column if its saved agents win more often than they lose."
        yield Table("Head to head", list(map(str, analysis.ranked)), columns, [note, LEGEND])
