"""Configurations in order of their final result, with what the seeds can and cannot tell."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tttlab.errors import InputError, suggest
from tttlab.game.tables import Floats
from tttlab.reporting.groups import Group
from tttlab.reporting.statistics import ROUNDING, Scores, compare, interval_of_mean
from tttlab.tracking.identity import lower_is_better

WINS, EXPLOITABILITY = "exact/win", "exact/exploitability"
WORSE, NOISE = "worse", "within noise"
TOO_FEW, ONE_START = "too few seeds to tell", "one saved agent: no verdict"

_TITLES = {
    WINS: "exact win rate against random, mean of both seats",
    EXPLOITABILITY: "exploitability",
}


@dataclass(frozen=True)
class Estimate:
    value: float
    interval: Floats | None


@dataclass(frozen=True)
class Ranked:
    rank: int
    group: Group
    final: Estimate
    difference: Estimate  # from the first
    verdict: str


def metric_title(metric: str) -> str:
    return _TITLES.get(metric, metric)


def scores(group: Group, metric: str) -> Scores:
    """A metric's curves, as booleans if it is a yes or a no."""
    values = group.curves[metric]
    return values == 1 if metric.endswith(("/unbeatable", "/estimated")) else values


def mean_of(values: Scores) -> Estimate:
    """Seeds that all agree say nothing of how far others might differ, so they get no interval."""
    interval = interval_of_mean(values)
    has_width = interval is not None and np.ptp(interval) > ROUNDING
    return Estimate(float(values.mean()), interval if has_width else None)


def saved_start(group: Group, metric: str) -> tuple[str, ...] | None:
    """The one saved agent that all seeds of the player that `metric` grades start from, if any."""
    side = "opponent" if metric.startswith("opponent_exact") else "agent"
    key = "source" if group.settings.get(side) == "fixed" else "load"
    if group.settings.get(f"{side}.{key}", "null") == "null":
        return None
    return tuple(
        group.settings.get(f"{side}.{each}", "") for each in (key, "load_seed", "load_side")
    )


def with_metric(groups: list[Group], metric: str, notes: list[str]) -> list[Group]:
    """The groups that can be ranked by `metric`. Notes name the others."""
    having = [group for group in groups if metric in group.curves]
    if not having:
        known = dict.fromkeys(name for group in groups for name in group.curves)
        old = " Runs of tttlab 1.0 lack it: train them again." * (metric == EXPLOITABILITY)
        raise InputError(
            f"--metric: no configuration has {metric} for all its seeds."
            f"{old or suggest(metric, known)} They have: {', '.join(known)}."
        )
    notes += [
        f"Left out: {group.label}, which has no {metric}."
        for group in groups
        if metric not in group.curves
    ]
    return having


def ranking(groups: list[Group], metric: str = WINS) -> list[Ranked]:
    """Best first. For losses, invalid moves and exploitability, that is the lowest."""
    sign = 1 if lower_is_better(metric) else -1
    groups = sorted(groups, key=lambda g: (sign * round(g.final(metric).mean(), 12), g.label))
    finals = [scores(group, metric)[:, -1] for group in groups]
    comparison = compare(finals)
    starts = [saved_start(group, metric) for group in groups]
    # Seeds with one start show what follows from it, and not how such starts vary.
    alike = np.array([[one == other for other in starts] for one in starts])
    is_worse = (comparison.is_lower.T if sign > 0 else comparison.is_lower) & alike
    gaps = comparison.differences[:, 0].round(12) + 0.0
    margins = np.where(alike[:, 0], comparison.margins[:, 0], np.nan)

    verdicts = [
        _verdict(is_worse[n], gaps[n] == 0, margins[n], alike[n, 0]) for n in range(len(groups))
    ]
    verdicts[0] = _leaders_verdict(verdicts[1:])
    ranked = []
    for n, group in enumerate(groups):
        edges = gaps[n] + margins[n] * np.array([-1, 1])
        difference = Estimate(gaps[n], edges if n and margins[n] > 1e-9 else None)
        ranked.append(Ranked(n + 1, group, mean_of(finals[n]), difference, verdicts[n]))
    return ranked


def _verdict(worse_than: NDArray[np.bool_], is_tie: bool, margin: float, alike: bool) -> str:
    if worse_than.any():
        # A noisy leader, or one with a single seed, must not hide what the others show.
        return WORSE if worse_than[0] else f"{WORSE} than rank {worse_than.argmax() + 1}"
    if is_tie:
        return "tied"
    if not alike:
        return ONE_START
    return TOO_FEW if np.isnan(margin) else NOISE


def _leaders_verdict(others: list[str]) -> str:
    if not others:
        return "nothing to compare"
    if "tied" in others:
        return "tied"
    doubts = [verdict for verdict in others if not verdict.startswith(WORSE)]
    return f"ahead; {doubts[0]}" if doubts else "best"
