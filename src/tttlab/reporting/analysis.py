"""All the numbers of a report, from which its tables and figures are made."""

from dataclasses import dataclass, field

from tttlab.reporting.groups import Collection
from tttlab.reporting.labels import ranks_text
from tttlab.reporting.ranking import (
    EXPLOITABILITY,
    WINS,
    Estimate,
    Ranked,
    mean_of,
    ranking,
    saved_start,
    with_metric,
)
from tttlab.reporting.speed import Reach, areas, common_span, reach


@dataclass
class Analysis:
    experiment: str
    metric: str
    ranked: list[Ranked]
    notes: list[str]
    span: tuple[int, int] | None  # of the areas
    goal: float | None  # of the reaches
    # These are by rank, and lack a configuration that has no such result.
    areas: dict[int, Estimate] = field(default_factory=dict)
    reaches: dict[int, Reach] = field(default_factory=dict)
    exploitabilities: dict[int, Estimate] = field(default_factory=dict)
    duels: list[list[str]] = field(default_factory=list)


def analyse(collection: Collection, metric: str = WINS, goal: float | None = None) -> Analysis:
    notes = list(collection.notes)
    groups = with_metric(collection.groups, metric, notes)
    span = common_span(groups, metric)
    analysis = Analysis(collection.experiment, metric, ranking(groups, metric), notes, span, goal)
    for each in analysis.ranked:
        group = each.group
        if span and (values := areas(group, metric, span)) is not None:
            analysis.areas[each.rank] = mean_of(values)
        if goal is not None:
            analysis.reaches[each.rank] = reach(group, metric, goal)
        if EXPLOITABILITY in group.curves:
            analysis.exploitabilities[each.rank] = mean_of(group.final(EXPLOITABILITY))

    if loaded := [each.rank for each in analysis.ranked if saved_start(each.group, metric)]:
        notes.append(
            f"All seeds of {ranks_text(loaded)} start from one saved agent, so they are not "
            "independent replicates of it. Intervals hold only for that start, and verdicts are "
            "given only between configurations that share it."
        )
    if len({int(group.episodes[-1]) for group in groups}) > 1:
        lengths = sorted(int(group.episodes[-1]) for group in groups)
        notes.append(f"The final results are after {lengths[0]:,} to {lengths[-1]:,} episodes.")
    if any(group.estimated for group in groups):
        notes.append('An estimated policy was sampled, so its "exact" figures are estimates.')
    return analysis
