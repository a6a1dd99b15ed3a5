"""The methods against SciPy and hand-worked values, and their error rates on real runs' scores.

`pytest -m slow -s` on this file prints the rates that docs/reports.md gives.
"""

from functools import cache

import numpy as np
import pytest
from scipy import stats

import tttlab
from tttlab.reporting.area import area
from tttlab.reporting.statistics import (
    ROUNDING,
    compare,
    interval_of_mean,
    interval_of_median,
    median,
)

MASKED = {"mask_illegal": True, "symmetry": True}
LEARNERS = {
    "early": ({}, None, 5_000),
    "greedy": (MASKED | {"alpha": 0.5, "epsilon": 0.01, "ties": "lowest"}, None, 5_000),
    "self-play": (MASKED | {"epsilon": 0.3}, "self", 7_000),
    "trained": (MASKED, None, 20_000),
    "converged": (MASKED, None, 60_000),
}
RARE_FAILURES = ("self-play", "converged")  # which a small sample seldom holds
METRICS = ("exact/win", "exact/exploitability", "exact/unbeatable")
TABLES = {
    "2x5": [5] * 2,
    "6x10": [10] * 6,
    "16x30": [30] * 16,
    "6x5": [5] * 6,
    "16x5": [5] * 16,
    "unequal": [5, 10, 30, 100],
}


@cache
def trained(learner, seeds):
    settings, opponent, episodes = LEARNERS[learner]
    agent = tttlab.qlearn(**settings)
    return tttlab.train(agent, opponent, episodes=episodes, checkpoints=[episodes], seeds=seeds)


def scores(learner, metric="exact/win", seeds=200):
    """Samples drawn from these, with replacement, are seeds of one and the same configuration."""
    values = trained(learner, seeds)[metric].to_numpy()
    return values == 1 if metric.endswith("unbeatable") else values


def drawn(values, sizes, tables):
    """A sample of each size, with a column for each table."""
    seeds = np.random.default_rng(0).choice(values, (tables, sum(sizes))).T
    return np.split(seeds, np.cumsum(sizes)[:-1])


def false_alarms(values, sizes, tables):
    return compare(drawn(values, sizes, tables)).is_lower.any(axis=(1, 2)).mean()


def power(values, sizes, gap, tables):
    """How often the one configuration that lies `gap` deviations lower is called worse."""
    first, *others = drawn(values, sizes, tables)
    return compare([first - gap * values.std(), *others]).is_lower[:, 0].any(axis=1).mean()


def coverage(values, seeds):
    """How many of the intervals hold the mean, and how many samples agree too well to get one."""
    low, high = interval_of_mean(np.random.default_rng(0).choice(values, (seeds, 10_000)))
    given = high - low > ROUNDING
    return np.mean(((low <= values.mean()) & (values.mean() <= high))[given]), np.mean(~given)


def five_percent_of(tables):
    """With what a simulation of this size may add by chance."""
    return stats.binom.ppf(0.99, tables, 0.05) / tables


@pytest.mark.parametrize("sizes", [(5, 5, 5), (5, 40, 12)])
def test_a_pair_gets_the_wider_of_scipys_two_intervals_at_a_third_of_the_risk(sizes):
    rng = np.random.default_rng(0)
    samples = [rng.normal(n, 1 + n, size) for n, size in enumerate(sizes)]
    comparison = compare(samples)
    for a, b in ((0, 1), (2, 0), (1, 2)):
        low, high = min(
            stats.ttest_ind(samples[a], samples[b], equal_var=pooled).confidence_interval(
                1 - 0.05 / 3
            )
            for pooled in (True, False)
        )
        assert comparison.differences[a, b] == pytest.approx((low + high) / 2)
        assert comparison.margins[a, b] == pytest.approx((high - low) / 2)


def test_each_column_is_compared_as_it_would_be_alone():
    samples = drawn(np.array([0, 0.5, *[1] * 8]), [1, 5, 5, 12], 50)
    together = compare(samples)
    for column in range(50):
        alone = compare([each[:, column] for each in samples])
        assert together.differences[column] == pytest.approx(alone.differences)
        assert together.margins[column] == pytest.approx(alone.margins, nan_ok=True)


def test_seeds_that_all_agree_are_judged_by_the_chance_of_that():
    """Shuffling parts five ones from five zeros with 2/252, which is 5% over 6.3 pairs."""
    for configurations, judged in ((4, True), (5, False)):
        samples = [np.zeros(5), *[np.ones(5)] * (configurations - 1)]
        assert compare(samples).is_lower[0, 1] == judged


def test_the_interval_is_students_and_longer_towards_a_tail():
    even = np.array([0.4, 0.45, 0.5, 0.55, 0.6])
    assert interval_of_mean(even) == pytest.approx(stats.ttest_1samp(even, 0).confidence_interval())
    trailing = np.array([0.8, 0.9, 0.9, 0.91, 0.92])
    low, high = stats.ttest_1samp(trailing, 0).confidence_interval()
    longer = stats.skew(trailing, bias=False) * (2 * 2.776445**2 + 1) / 6 / 5**0.5
    assert interval_of_mean(trailing) == pytest.approx([low + longer * stats.sem(trailing), high])
    assert interval_of_mean(np.array([0.0, 0.1, 1.0])).tolist() == [0, 1]
    assert interval_of_mean(np.array([0.5])) is None


@pytest.mark.parametrize("hits", [0, 3, 10])
def test_a_share_of_seeds_gets_the_exact_interval(hits):
    expected = stats.binomtest(hits, 10).proportion_ci()
    assert interval_of_mean(np.arange(10) < hits) == pytest.approx(expected)


@pytest.mark.parametrize("seeds", [6, 9, 30, 101])
def test_the_interval_of_a_median_is_scipys(seeds):
    values = np.random.default_rng(seeds).random(seeds)
    assert interval_of_median(values) == pytest.approx(
        stats.quantile_test(values).confidence_interval()
    )


def test_seeds_that_never_arrive_count_in_the_median():
    assert median(np.array([10, 20, 30, np.inf, np.inf])) == 30
    assert median(np.array([10, 20, np.inf, np.inf, np.inf])) == np.inf
    assert interval_of_median(np.array([10, 20, 30, 40, np.inf])).tolist() == [10, np.inf]


@pytest.mark.parametrize("table", ["2x5", "6x10", "16x30", "unequal"])
def test_real_scores_seldom_get_a_false_worse_and_real_gaps_are_found(table):
    wins = scores("self-play")
    assert stats.skew(wins) < -1
    assert len(set(wins.round(9))) < len(wins) / 2
    for values in (wins, scores("self-play", "exact/unbeatable")):
        assert false_alarms(values, TABLES[table], 400) <= five_percent_of(400)
    if table != "unequal":
        assert power(wins, TABLES[table], 3, 100) > 0.8


@pytest.mark.slow
@pytest.mark.parametrize("learner", LEARNERS)
def test_the_error_rates_in_the_manual(learner):
    for metric in METRICS:
        values = scores(learner, metric, 1000)
        alarms = {name: false_alarms(values, sizes, 2000) for name, sizes in TABLES.items()}
        covered = {seeds: coverage(values, seeds) for seeds in (5, 10, 30)}
        print(f"\n{learner}, {metric}: false worse", *(f"{k} {v:.1%}" for k, v in alarms.items()))
        print(*(f"  {n} seeds: {a:.0%} cover, {b:.0%} get none" for n, (a, b) in covered.items()))
        least = min(share for share, _ in covered.values())
        assert max(alarms.values()) <= five_percent_of(2000)
        if metric == "exact/unbeatable":
            assert least >= 0.95
        elif metric == "exact/win":
            assert least >= (0.75 if learner in RARE_FAILURES else 0.9)
            gaps = {"2x5": 3, "6x10": 2, "16x30": 1}
            found = {name: power(values, TABLES[name], gap, 1000) for name, gap in gaps.items()}
            print("  power", *(f"{name} {share:.0%}" for name, share in found.items()))
            assert min(found.values()) > 0.75


@pytest.mark.slow
@pytest.mark.parametrize("learner", ["early", "greedy", "self-play"])
def test_areas_seldom_get_a_false_worse(learner):
    settings, opponent, episodes = LEARNERS[learner]
    agent = tttlab.qlearn(**settings)
    curves = tttlab.train(agent, opponent, episodes=episodes, checkpoints=20, seeds=1000)
    wins = curves.pivot(index="seed", columns="episode", values="exact/win")
    areas = area(wins.columns.to_numpy(), wins.to_numpy())
    worst = max(false_alarms(areas, sizes, 2000) for sizes in TABLES.values())
    print(f"\n{learner}, area/exact/win: false worse at most {worst:.1%}")
    assert worst <= five_percent_of(2000)
