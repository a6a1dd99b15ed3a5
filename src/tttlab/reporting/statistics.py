"""Intervals over seeds. Every array here has a row per seed."""

import numpy as np

from tttlab.game.tables import Floats

RESAMPLES = 2000
FEWEST_SEEDS_TO_COMPARE = 5
"""With fewer, a bootstrap interval is far too narrow to call a difference real."""

_EDGES = (2.5, 97.5)


def spread(values: Floats) -> Floats | None:
    """The range that holds the middle 95% of single runs. One seed has none."""
    return percentile_interval(values) if len(values) > 1 else None


def resampled_means(values: Floats, stream: int = 0) -> Floats:
    """Bootstrap means, a row per resample. Different streams are independent."""
    rng, seeds = np.random.default_rng(stream), len(values)
    batches = [RESAMPLES] if seeds <= 1000 else [RESAMPLES // 100] * 100  # to bound memory
    uniform = np.full(seeds, 1 / seeds)
    return np.concatenate([rng.multinomial(seeds, uniform, n) @ values / seeds for n in batches])


def percentile_interval(resampled: Floats) -> Floats:
    return np.percentile(resampled, _EDGES, axis=0)


def interval_of_mean(values: Floats) -> Floats | None:
    """The 95% percentile bootstrap interval of the mean. One seed has none."""
    return percentile_interval(resampled_means(values)) if len(values) > 1 else None
