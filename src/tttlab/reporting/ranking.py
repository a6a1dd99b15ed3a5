"""Configurations in order of their final result, with what the seeds can and cannot tell."""

from dataclasses import dataclass

import numpy as np

from tttlab.errors import InputError, suggest
from tttlab.game.tables import Floats
from tttlab.reporting.groups import Group
from tttlab.reporting.statistics import (
    FEWEST_SEEDS_TO_COMPARE,
    percentile_interval,
    resampled_means,
)

_ROUNDING = 1e-12


@dataclass(frozen=True)
class Ranked:
    rank: int
    group: Group
    mean: float
    interval: Floats | None
    difference: float  # from the best
    difference_interval: Floats | None
    verdict: str


def metric_title(metric: str | None) -> str:
    return metric or "exact win rate against random, mean of both seats"


def _scores(group: Group, metric: str | None) -> Floats:
    if metric is None:
        return (group.final("exact/first/win") + group.final("exact/second/win")) / 2
    if metric not in group.curves:
        raise InputError(
            f"--metric: {group.label} has no metric {metric}.{suggest(metric, group.curves)} "
            f"It has: {', '.join(group.curves)}."
        )
    return group.final(metric)


def ranking(groups: list[Group], metric: str | None = None) -> list[Ranked]:
    """Best first. For a metric of losses or invalid moves, that is the lowest."""
    sign = 1 if metric and ("loss" in metric or "invalid" in metric) else -1
    scored = [(group, _scores(group, metric)) for group in groups]
    scored.sort(key=lambda pair: (sign * round(float(pair[1].mean()), 12), pair[0].label))
    best = scored[0][1]
    best_means = resampled_means(best, 1)

    ranked = []
    for rank, (group, scores) in enumerate(scored, 1):
        means = resampled_means(scores, rank)
        fewest = min(len(scores), len(best))
        gap = percentile_interval(means - best_means) if rank > 1 and fewest > 1 else None
        if rank == 1:
            verdict = "best"
        elif gap is None or fewest < FEWEST_SEEDS_TO_COMPARE:
            verdict = "too few seeds to tell"
        else:
            verdict = "within noise" if gap[0] - _ROUNDING <= 0 <= gap[1] + _ROUNDING else "worse"
        interval = percentile_interval(means) if len(scores) > 1 else None
        difference = float(np.round(scores.mean() - best.mean(), 12)) + 0.0
        ranked.append(Ranked(rank, group, float(scores.mean()), interval, difference, gap, verdict))
    return ranked
