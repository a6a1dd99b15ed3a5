"""How fast configurations learn: the area under the curve, and the games to reach a value."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tttlab.game.tables import Floats
from tttlab.reporting.groups import Group
from tttlab.reporting.ranking import Estimate
from tttlab.reporting.statistics import ROUNDING, first_episode, interval_of_median, median
from tttlab.tracking.identity import lower_is_better


@dataclass(frozen=True)
class Reach:
    games: Estimate  # the median over all seeds, which is infinite unless half got there
    seeds: int  # how many got there


def common_span(groups: Sequence[Group], metric: str) -> tuple[int, int] | None:
    """The episodes that every curve covers. Areas over different spans could not be compared."""
    curves = [part.measured(metric)[0] for group in groups for part in group.parts]
    curves = [episodes for episodes in curves if len(episodes) > 1]
    first = max((int(episodes[0]) for episodes in curves), default=0)
    last = min((int(episodes[-1]) for episodes in curves), default=0)
    return (first, last) if first < last else None


def areas(group: Group, metric: str, span: tuple[int, int]) -> Floats | None:
    """Each seed's mean over the episodes of `span`. A single checkpoint makes no curve."""
    means = []
    for part in group.parts:
        episodes, _ = part.measured(metric)
        if len(episodes) < 2:
            return None
        inside = np.unique(episodes.clip(*span))
        means.append(np.trapezoid(part.at(metric, inside), inside) / np.ptp(span))
    return np.concatenate(means)


def reach(group: Group, metric: str, value: float) -> Reach:
    sign = -1 if lower_is_better(metric) else 1
    curves = [part.measured(metric) for part in group.parts]
    games = np.concatenate(
        [first_episode(at, sign * (values - value) >= -ROUNDING) for at, values in curves]
    )
    return Reach(Estimate(median(games), interval_of_median(games)), int(np.isfinite(games).sum()))
