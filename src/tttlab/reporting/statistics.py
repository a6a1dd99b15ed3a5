"""Intervals and comparisons over seeds. Every array here has a row per seed.

Scores pile up at a ceiling and trail off below it, and there are often few. The methods are chosen
for that, and tests/reporting/test_statistics.py measures them on real runs.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tttlab.game.tables import Floats, Integers

FEWEST_SEEDS_TO_COMPARE = 5
ROUNDING = 1e-12
_RISK = 0.05

Scores = NDArray[Any]
"""Numbers, or booleans for what a seed either does or does not achieve."""


def middle_range(values: Floats) -> Floats | None:
    """The range that holds the middle 95% of single runs. One seed has none."""
    return np.quantile(values, (_RISK / 2, 1 - _RISK / 2), axis=0) if len(values) > 1 else None


def interval_of_mean(values: Scores, bounds: tuple[float, float] = (0, 1)) -> Floats | None:
    """The 95% interval of the mean: its lower edges and its upper ones. One seed has none.

    It is Student's, lengthened on the side of the sample's tail by the Cornish-Fisher term for
    skewness (Johnson, 1978). Booleans get Clopper and Pearson's. No value lies beyond `bounds`.
    """
    from scipy import special  # every run draws a `middle_range`, and should not wait for this

    seeds = len(values)
    if seeds < 2:
        return None
    if values.dtype == bool:
        hits = np.array([values.sum(axis=0), (~values).sum(axis=0)])
        least = np.where(hits, special.betaincinv(hits, seeds + 1 - hits, _RISK / 2), 0)
        return np.array([least[0], 1 - least[1]])

    mean, deviation = values.mean(axis=0), values.std(axis=0, ddof=1)
    cubes = (((values - mean) / np.maximum(deviation, ROUNDING)) ** 3).sum(axis=0)
    skewness = cubes * seeds / ((seeds - 1) * max(seeds - 2, 1))
    t = special.stdtrit(seeds - 1, 1 - _RISK / 2)
    tail = skewness * (2 * t**2 + 1) / (6 * math.sqrt(seeds))
    errors = np.array([-t + np.minimum(tail, 0), t + np.maximum(tail, 0)])
    interval: Floats = mean + errors * deviation / math.sqrt(seeds)
    return interval.clip(*bounds)


def first_episode(episodes: Integers, reached: NDArray[np.bool_]) -> Floats:
    """For each seed, the first of `episodes` at which `reached` holds, or infinity."""
    return np.where(reached.any(axis=1), episodes[reached.argmax(axis=1)], np.inf)


def median(values: Floats) -> float:
    """The least value that half of the seeds do not exceed. Values may be infinite."""
    return float(np.quantile(values, 0.5, method="inverted_cdf"))


def interval_of_median(values: Floats) -> Floats | None:
    """Two of the values, between which the median lies with 95% (of five seeds: 94%) at least."""
    from scipy import special

    seeds = len(values)
    if seeds < FEWEST_SEEDS_TO_COMPARE:
        return None
    too_low = special.bdtr(np.arange(seeds), seeds, 0.5) <= _RISK / 2
    outer = max(int(too_low.sum()) - 1, 0)
    return np.sort(values)[[outer, -1 - outer]]


@dataclass(frozen=True)
class Comparison:
    """Each sample's mean minus each other's, as square arrays."""

    differences: Floats
    margins: Floats  # half of each interval; NaN where the seeds are too few to tell

    @property
    def is_lower(self) -> NDArray[np.bool_]:
        return self.differences < -self.margins - ROUNDING


def compare(samples: Sequence[Scores]) -> Comparison:
    """Intervals for all pairs, of which any misses its true difference with at most 5% in all.

    The best is known only afterwards, and a baseline may be picked afterwards, so every pair takes
    a share of that risk (Bonferroni). A pair gets the wider of Welch's interval and Student's:
    Welch's alone would trust a few seeds that happen to agree, and Student's alone a quiet sample
    beside a noisy one. Samples with columns get a square for each column.
    """
    from scipy import special

    risk = _RISK / max(math.comb(len(samples), 2), 1)
    seeds = np.array([len(each) for each in samples])
    means = np.array([each.mean(axis=0) for each in samples]).T
    variances = np.array([each.var(axis=0, ddof=1 if len(each) > 1 else 0) for each in samples]).T

    def both(values: Scores) -> Scores:
        return np.asarray(values[..., :, None] + values[..., None, :])

    freedom = np.maximum(seeds - 1, 1)
    squared_errors = np.maximum(variances, ROUNDING**2 / 100) / seeds
    welch_freedom = both(squared_errors) ** 2 / both(squared_errors**2 / freedom)
    welch = special.stdtrit(welch_freedom, 1 - risk / 2) * np.sqrt(both(squared_errors))
    pooled = both(variances * freedom) / both(freedom) * both(1 / seeds)
    student = special.stdtrit(both(freedom), 1 - risk / 2) * np.sqrt(pooled)

    differences = means[..., :, None] - means[..., None, :]
    # Two samples with no spread leave only the exact test: the chance that shuffling parts them.
    parted = 2 / special.comb(both(seeds), seeds)
    by_luck = (both(variances) < ROUNDING**2) & (abs(differences) > ROUNDING) & (parted > risk)
    too_few = np.minimum.outer(seeds, seeds) < FEWEST_SEEDS_TO_COMPARE
    return Comparison(differences, np.where(too_few | by_luck, np.nan, np.maximum(welch, student)))
