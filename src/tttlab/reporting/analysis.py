"""All the numbers of a report on one game, from which its tables and figures are made."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from tttlab.errors import InputError, suggest
from tttlab.game.rules import Rules
from tttlab.game.tables import Floats
from tttlab.reporting.area import AREA, area
from tttlab.reporting.groups import Collection, Group
from tttlab.reporting.labels import ranks_text
from tttlab.reporting.metrics import WINS, curve_of, is_area, lower_is_better
from tttlab.reporting.ranking import Ranked, ranking, saved_start, scores
from tttlab.reporting.settings import varied_keys
from tttlab.reporting.statistics import ROUNDING, first_episode


@dataclass
class Analysis:
    metric: str
    ranked: list[Ranked]
    span: tuple[int, int]  # the episodes that the areas cover
    by_area: list[Ranked]  # lacks a configuration that has no curve
    goal: float | None
    notes: list[str]
    duels: Floats | None = None  # as `head_to_head` gives them, by rank

    @property
    def game(self) -> Rules:
        return self.ranked[0].group.game

    @property
    def reference(self) -> Ranked:
        """What the gaps are measured from."""
        return next((each for each in self.ranked if each.group.is_baseline), self.ranked[0])

    def area_of(self, each: Ranked) -> Ranked | None:
        """The same configuration in the ranking by area."""
        return next((other for other in self.by_area if other.group is each.group), None)

    def games_to_goal(self, each: Ranked, goal: float) -> Floats:
        """For each seed, the first checkpoint at which it reaches the goal, or infinity."""
        sign = -1 if lower_is_better(self.metric) else 1
        curves = [part.measured(curve_of(self.metric)) for part in each.group.parts]
        return np.concatenate(
            [first_episode(at, sign * (values - goal) >= -ROUNDING) for at, values in curves]
        )


def _has_curve(group: Group, metric: str) -> bool:
    return all(len(part.measured(metric)[0]) > 1 for part in group.parts)


def _ends_early(group: Group, metric: str) -> bool:
    return not all(np.isfinite(part.curves[curve_of(metric)][:, -1]).all() for part in group.parts)


def _by_area(groups: Sequence[Group], metric: str) -> tuple[tuple[int, int], list[Ranked]]:
    """The episodes that all curves cover, and the ranking by the areas over them."""
    groups = [group for group in groups if _has_curve(group, metric)]
    checkpoints = [part.measured(metric)[0] for group in groups for part in group.parts]
    first = max((int(episodes[0]) for episodes in checkpoints), default=0)
    last = min((int(episodes[-1]) for episodes in checkpoints), default=0)
    if first >= last:
        return (first, last), []

    def areas(group: Group) -> Iterator[Floats]:
        for part in group.parts:
            inside = np.unique(part.measured(metric)[0].clip(first, last))
            yield area(inside, part.at(metric, inside))

    return (first, last), ranking(groups, [np.hstack([*areas(each)]) for each in groups], metric)


def _analysis(groups: Sequence[Group], metric: str, goal: float | None) -> Analysis:
    curve = curve_of(metric)
    span, by_area = _by_area(sorted(groups, key=lambda group: group.label), curve)
    if is_area(metric):
        if not by_area:
            raise InputError(
                f"--metric: the runs of {groups[0].game} share no stretch of episodes, so their "
                "areas cannot be compared. Leave some out with --filter."
            )
        ranked = by_area
    else:
        # Of two that end alike, the one that got there sooner comes first.
        groups = list(dict.fromkeys([*(each.group for each in by_area), *groups]))
        ranked = ranking(groups, [scores(group, curve)[:, -1] for group in groups], metric)
    analysis = Analysis(metric, ranked, span, by_area, goal, [])
    analysis.notes += _remarks(analysis)
    return analysis


def _remarks(analysis: Analysis) -> Iterator[str]:
    ranked, groups = analysis.ranked, [each.group for each in analysis.ranked]
    level = {each.group: each.rank for each in ranked if not each.worse_than}
    areas = [each for each in analysis.by_area if each.group in level]
    if any(other.rank in each.worse_than for each in areas for other in areas):
        yield (
            f"The final results do not tell {ranks_text(level.values())} apart, but the areas "
            f"tell some: {areas[0].group.label} has the best. "
            f"Rank by that with --metric {AREA}{analysis.metric}."
        )
    if loaded := [each.rank for each in ranked if saved_start(each.group, analysis.metric)]:
        yield (
            f"All seeds of {ranks_text(loaded)} start from one saved agent, so they are not "
            "independent replicates of it. Intervals hold only for that start, and verdicts are "
            "given only between configurations that share it."
        )
    unlabelled = {key for group in groups for key in group.settings.keys() - group.telling}
    varied = varied_keys([group.settings for group in groups])
    if hidden := [key for key in varied if key in unlabelled and not key.endswith(".code")]:
        yield f"The players also differ in {', '.join(hidden)}: see the settings."
    if len(lengths := sorted({int(group.episodes[-1]) for group in groups})) > 1:
        yield f"The final results are after {lengths[0]:,} to {lengths[-1]:,} episodes."
    if early := [each.rank for each in ranked if _ends_early(each.group, analysis.metric)]:
        yield (
            f"For {ranks_text(early)}, {curve_of(analysis.metric)} is missing or not finite at the "
            "end of a run. Its last finite value counts."
        )
    if any(group.estimated for group in groups):
        yield 'An estimated policy was sampled, so its "exact" figures are estimates.'


def analyse(
    collection: Collection, metric: str = WINS, goal: float | None = None
) -> list[Analysis]:
    """One for each game. The collection's notes gain the configurations that lack the metric."""
    curve, games = curve_of(metric), defaultdict(list)
    for group in collection.groups:
        if curve in group.curves and (not is_area(metric) or _has_curve(group, curve)):
            games[group.game].append(group)
        else:
            collection.notes.append(f"Left out: {group.label}, which has no {metric}.")
    if not games:
        known = dict.fromkeys(name for group in collection.groups for name in group.curves)
        if curve in known:
            raise InputError(f"--metric: {metric} needs runs with two checkpoints or more.")
        raise InputError(
            f"--metric: no configuration has {curve} for all its seeds."
            f"{suggest(curve, known)} They have: {', '.join(known)}."
        )
    analyses = [_analysis(groups, metric, goal) for groups in games.values()]
    if any(group.is_baseline for group in collection.groups):
        for analysis in analyses:
            if not analysis.reference.group.is_baseline:
                analysis.notes.append("The baseline has no result here, so gaps are to the first.")
    return analyses
