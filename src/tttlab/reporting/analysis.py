"""All the numbers of a report on one game, from which its tables and figures are made."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from tttlab.errors import InputError, suggest
from tttlab.game.tables import Floats, Game
from tttlab.reporting.area import AREA, area
from tttlab.reporting.groups import Collection, Group
from tttlab.reporting.labels import counted, ranks_text
from tttlab.reporting.metrics import WINS, Metric
from tttlab.reporting.ranking import Ranked, as_scores, ranking, saved_start
from tttlab.reporting.settings import varied_keys
from tttlab.reporting.statistics import ROUNDING, first_episode


@dataclass
class Analysis:
    metric: Metric
    ranked: list[Ranked]
    span: tuple[float, float]  # that the areas cover
    by_area: list[Ranked]  # lacks a configuration that has no curve
    goal: float | None
    notes: list[str]
    axis: str  # what the curves run over: episodes or seconds
    duels: Floats | None = None  # as `head_to_head` gives them, by rank

    @property
    def game(self) -> Game:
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
        sign = -1 if self.metric.lower_is_better else 1
        curves = [part.measured(self.metric.curve.name) for part in each.group.parts]
        return np.concatenate(
            [first_episode(at, sign * (values - goal) >= -ROUNDING) for at, values in curves]
        )


def _has_curve(group: Group, metric: str) -> bool:
    return all(len(part.measured(metric)[0]) > 1 for part in group.parts)


def _ends_early(group: Group, metric: str) -> bool:
    return not all(np.isfinite(part.curves[metric][:, -1]).all() for part in group.parts)


def _by_area(groups: Sequence[Group], curve: Metric) -> tuple[tuple[float, float], list[Ranked]]:
    """The span that all curves cover, and the ranking by the areas over it."""
    groups = [group for group in groups if _has_curve(group, curve.name)]
    checkpoints = [part.measured(curve.name)[0] for group in groups for part in group.parts]
    first = max((episodes[0].item() for episodes in checkpoints), default=0)
    last = min((episodes[-1].item() for episodes in checkpoints), default=0)
    if first >= last:
        return (first, last), []

    def areas(group: Group) -> Iterator[Floats]:
        for part in group.parts:
            inside = np.unique(part.measured(curve.name)[0].clip(first, last))
            yield area(inside, part.at(curve.name, inside))

    return (first, last), ranking(groups, [np.hstack([*areas(each)]) for each in groups], curve)


def final_ranking(groups: Sequence[Group], curve: Metric) -> list[Ranked]:
    return ranking(groups, [as_scores(group.final(curve.name), curve) for group in groups], curve)


def _analysis(groups: Sequence[Group], metric: Metric, goal: float | None, axis: str) -> Analysis:
    span, by_area = _by_area(sorted(groups, key=lambda group: group.label), metric.curve)
    if metric.is_area:
        if not by_area:
            raise InputError(
                f"--metric: the runs of {groups[0].game} share no stretch of {axis}, so their "
                "areas cannot be compared. Leave some out with --filter."
            )
        ranked = by_area
    else:
        # Of two that end alike, the one that got there sooner comes first.
        ranked = final_ranking([*dict.fromkeys([*(r.group for r in by_area), *groups])], metric)
    analysis = Analysis(metric, ranked, span, by_area, goal, [], axis)
    analysis.notes += _remarks(analysis)
    return analysis


def _remarks(analysis: Analysis) -> Iterator[str]:
    ranked, groups = analysis.ranked, [each.group for each in analysis.ranked]
    curve = analysis.metric.curve.name
    level = {each.group: each.rank for each in ranked if not each.worse_than}
    areas = [each for each in analysis.by_area if each.group in level]
    if any(other.rank in each.worse_than for each in areas for other in areas):
        yield (
            f"The final results do not tell {ranks_text(level.values())} apart, but the areas "
            f"tell some: {areas[0].group.label} has the best. "
            f"Rank by that with --metric {AREA}{curve}."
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
    if budget := groups[0].budget:
        yield f"The final results are after {budget:.3g} s of training, the shortest run's time."
    elif len(lengths := sorted({int(group.episodes[-1]) for group in groups})) > 1:
        yield f"The final results are after {lengths[0]:,} to {lengths[-1]:,} episodes."
    if early := [each.rank for each in ranked if _ends_early(each.group, curve)]:
        yield f"For {ranks_text(early)}, {curve} was not logged at the end. Its last value counts."
    if any(group.estimated for group in groups):
        yield 'An estimated policy was sampled, so its "exact" figures are estimates.'


def _why_left_out(group: Group, metric: Metric) -> str | None:
    curve = metric.curve.name
    if curve in group.curves and (lost := [p for p in group.parts if p.has_diverged(curve)]):
        return f"whose {curve} ended as NaN or infinite in {counted(len(lost), 'run')}"
    if curve not in group.curves or (metric.is_area and not _has_curve(group, curve)):
        return f"which has no {metric.name}"
    return None


def analyse(
    collection: Collection,
    name: str = WINS,
    goal: float | None = None,
    minimise: bool | None = None,
) -> list[Analysis]:
    """One for each game. The collection's notes gain the configurations that cannot be ranked."""
    flag = f"{name.removeprefix(AREA).rpartition('/')[0]}/estimated"
    estimated = flag.startswith("vs/") and any(group.has(flag) for group in collection.groups)
    metric, games, reasons = Metric(name, minimise, estimated), defaultdict(list), []
    for group in collection.groups:
        if why := _why_left_out(group, metric):
            reasons.append(f"Left out: {group.label}, {why}.")
        else:
            games[group.game].append(group)
    collection.notes += reasons
    if not games:
        curve = metric.curve.name
        known = dict.fromkeys(each for group in collection.groups for each in group.curves)
        if curve in known:
            needs = "two checkpoints or more" if metric.is_area else "finite values"
            raise InputError(f"--metric: {name} needs runs with {needs}. {reasons[0]}")
        raise InputError(
            f"--metric: no configuration has {curve} for all its seeds."
            f"{suggest(curve, known)} They have: {', '.join(known)}."
        )
    analyses = [_analysis(groups, metric, goal, collection.axis) for groups in games.values()]
    if any(group.is_baseline for group in collection.groups):
        for analysis in analyses:
            if not analysis.reference.group.is_baseline:
                analysis.notes.append("The baseline has no result here, so gaps are to the first.")
    return analyses
