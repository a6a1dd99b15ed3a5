"""What a report found, in words: who ends best, learns soonest and is safest, and what matters."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from tttlab.reporting.analysis import Analysis, final_ranking
from tttlab.reporting.metrics import EXPLOITABILITY, Metric
from tttlab.reporting.ranking import Ranked, saved_start
from tttlab.reporting.settings import in_order
from tttlab.reporting.statistics import ROUNDING, compare

_MOST_NAMED, _MOST_VALUES = 3, 12


def _names(ranked: Sequence[Ranked]) -> str:
    names = "; ".join(each.group.label for each in ranked[:_MOST_NAMED])
    return names + (f"; and {len(ranked) - _MOST_NAMED:,} more" * (len(ranked) > _MOST_NAMED))


def _leader(ranked: Sequence[Ranked], metric: Metric) -> str:
    first, *others = ranked
    value = metric.text_with_unit(first.result.value)
    tied = [each for each in others if abs(each.result.value - first.result.value) < ROUNDING]
    level = [each for each in others[len(tied) :] if first.rank not in each.worse_than]
    said = f"{first.group.label}, with {value}."
    if tied:
        said = f"a tie at {value}, of {_names([first, *tied])}."
    if not level:
        return said if tied else f"{said} It is better than every other, beyond noise."
    doubt = level[0].doubt if level[0].doubt == level[-1].doubt else "not shown"
    return f"{said} {'Their' if tied else 'Its'} lead over {_names(level)}: {doubt}."


def _grid(ranked: Sequence[Ranked]) -> dict[str, dict[str, list[Ranked]]]:
    """By setting and value, the configurations that have it, if every value meets all the rest."""
    grid = {}
    for key in dict.fromkeys(key for each in ranked for key in each.group.telling):
        by_value, rests = defaultdict(list), defaultdict(set)
        for each in (each for each in ranked if key in each.group.telling):
            rest = dict(each.group.telling)
            by_value[value := rest.pop(key)].append(each)
            rests[value].add(frozenset(rest.items()))
        first, *others = rests.values()
        if len(first) > 1 and 0 < len(others) < _MOST_VALUES and all(first == r for r in others):
            grid[key] = {value: by_value[value] for value in in_order(key, by_value)}
    return grid


def _effect(by_value: dict[str, list[Ranked]], metric: Metric) -> str:
    """A seed's mean over the other settings is one sample, so seeds that are alike do no harm."""
    members = [each for ranked in by_value.values() for each in ranked]
    seeds = min(len(each.scores) for each in members)
    samples = [np.mean([each.scores[:seeds] for each in at], axis=0) for at in by_value.values()]
    values, means = list(by_value), np.array([each.mean() for each in samples])
    listed = ", ".join(
        f"{metric.text_with_unit(m)} at {v}" for v, m in zip(values, means, strict=True)
    )
    comparison, best = (
        compare(samples),
        int(means.argmin() if metric.lower_is_better else means.argmax()),
    )
    is_worse = (comparison.is_lower.T if metric.lower_is_better else comparison.is_lower)[:, best]
    if (
        np.isnan(comparison.margins).any()
        or len({saved_start(r.group, metric) for r in members}) > 1
    ):
        return f"{listed}. These seeds allow no verdict."
    if not is_worse.any():
        return f"{listed}. The differences are within noise."
    worse = ", ".join(value for value, holds in zip(values, is_worse, strict=True) if holds)
    return f"{listed}. {values[best]} is better than {worse}, beyond noise."


def answers(analysis: Analysis) -> Iterator[tuple[str, str]]:
    """Questions and their answers. One configuration alone has none."""
    if len(analysis.ranked) < 2:
        return
    curve, groups = analysis.metric.curve, [each.group for each in analysis.ranked]
    yield "Ends best", _leader(final_ranking(groups, curve), curve)
    if len(analysis.by_area) > 1:
        yield "Learns soonest, by the area under its curve", _leader(analysis.by_area, curve)
    measured = [group for group in groups if EXPLOITABILITY in group.curves]
    if len(measured) > 1 and curve.name != EXPLOITABILITY:
        safety = Metric(EXPLOITABILITY)
        yield "Safest, by its exploitability", _leader(final_ranking(measured, safety), safety)
    for key, by_value in _grid(analysis.ranked).items():
        yield f"The mean at each {key}", _effect(by_value, analysis.metric)
