"""Configurations in order of their results, with what the seeds can and cannot tell."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tttlab.game.tables import Floats
from tttlab.reporting.groups import Group
from tttlab.reporting.metrics import Metric
from tttlab.reporting.statistics import ROUNDING, Scores, compare, interval_of_mean

BEST, BASELINE, BETTER, WORSE = "best", "baseline", "better", "worse"
TIED, NOISE = "tied", "within noise"
TOO_FEW, ONE_START = "too few seeds to tell", "one saved agent: no verdict"


@dataclass(frozen=True)
class Estimate:
    value: float
    interval: Floats | None


@dataclass(frozen=True)
class Ranked:
    rank: int
    group: Group
    result: Estimate
    gap: Estimate  # to the baseline, or else to the first
    verdict: str
    worse_than: set[int]  # the ranks that are better beyond noise
    doubt: str  # why it is not shown to be worse than the first
    scores: Scores  # by seed

    def __str__(self) -> str:
        return f"{self.rank}. {self.group.label}"


def as_scores(values: Floats, metric: Metric) -> Scores:
    """As booleans if the metric is a yes or a no."""
    is_flag = metric.name.endswith(("exact/unbeatable", "exact/optimal", "exact/estimated"))
    return values == 1 if is_flag else values


def mean_of(values: Scores, metric: Metric) -> Estimate:
    """Seeds that all agree say nothing of how far others might differ, so they get no interval."""
    interval = interval_of_mean(values, metric.bounds)
    has_width = interval is not None and np.ptp(interval) > ROUNDING
    return Estimate(float(values.mean()), interval if has_width else None)


def saved_start(group: Group, metric: Metric) -> tuple[str, ...] | None:
    """The one saved agent that all seeds of the player that `metric` grades start from, if any."""
    side = "opponent" if metric.curve.name.startswith("opponent_exact") else "agent"
    key = "source" if group.settings.get(side) == "fixed" else "load"
    if group.settings.get(f"{side}.{key}", "null") == "null":
        return None
    return tuple(
        group.settings.get(f"{side}.{each}", "") for each in (key, "load_seed", "load_side")
    )


def ranking(groups: Sequence[Group], results: Sequence[Scores], metric: Metric) -> list[Ranked]:
    """Best first, from each group's result for each seed. Groups that tie keep their order."""
    sign = -1 if metric.lower_is_better else 1
    order = sorted(range(len(groups)), key=lambda n: -sign * round(results[n].mean(), 12))
    groups, results = [groups[n] for n in order], [results[n] for n in order]
    comparison = compare(results)
    starts = [saved_start(group, metric) for group in groups]
    # Seeds with one start show what follows from it, and not how such starts vary.
    alike = np.array([[one == other for other in starts] for one in starts])
    is_worse = (comparison.is_lower if sign > 0 else comparison.is_lower.T) & alike

    base = next((n for n, group in enumerate(groups) if group.is_baseline), 0)
    gaps = comparison.differences[:, base].round(12) + 0.0
    margins = np.where(alike[:, base], comparison.margins[:, base], np.nan)

    def verdict(n: int) -> str:
        if is_worse[n, base]:
            return WORSE
        if is_worse[base, n]:
            return BETTER
        if is_worse[n].any() and not groups[base].is_baseline:
            # A noisy leader, or one with a single seed, must not hide what the others show.
            return f"{WORSE} than rank {is_worse[n].argmax() + 1}"
        return TIED if gaps[n] == 0 else doubt(n, base)

    def doubt(n: int, other: int) -> str:
        if not alike[n, other]:
            return ONE_START
        return TOO_FEW if np.isnan(comparison.margins[n, other]) else NOISE

    verdicts = [verdict(n) for n in range(len(groups))]
    verdicts[base] = BASELINE if groups[base].is_baseline else _leaders_verdict(verdicts[1:])
    ranked = []
    for n, group in enumerate(groups):
        edges = gaps[n] + margins[n] * np.array([-1, 1])
        gap = Estimate(gaps[n], edges if n != base and margins[n] > 1e-9 else None)
        worse_than = {int(other) + 1 for other in np.flatnonzero(is_worse[n])}
        result, judged = mean_of(results[n], metric), (verdicts[n], worse_than, doubt(n, 0))
        ranked.append(Ranked(n + 1, group, result, gap, *judged, results[n]))
    return ranked


def _leaders_verdict(others: list[str]) -> str:
    if not others:
        return "nothing to compare"
    if TIED in others:
        return TIED
    doubts = [verdict for verdict in others if not verdict.startswith(WORSE)]
    return f"ahead; {doubts[0]}" if doubts else BEST
