import numpy as np
import pytest

from tttlab.reporting.answers import answers

NOISE = np.linspace(-0.05, 0.05, 10)


def test_a_clear_lead_a_doubtful_one_and_a_tie(group, analysed):
    def best(*means):
        groups = [group(mean + NOISE, a=n) for n, mean in enumerate(means)]
        return dict(answers(analysed(groups)))["Ends best"]

    assert best(0.5, 0.9) == "a=1, with 90.00%. It is better than every other, beyond noise."
    assert best(0.5, 0.51, 0.1) == "a=1, with 51.00%. Its lead over a=0: within noise."
    assert best(0.5, 0.5, 0.1) == "a tie at 50.00%, of a=0; a=1."
    assert best(0.5, 0.5, 0.49).endswith("a=0; a=1. Their lead over a=2: within noise.")


def test_a_grid_shows_a_setting_that_no_single_pair_does(group, analysed):
    shuffled = np.random.default_rng(0).permutation
    groups = [
        group(0.5 + alpha / 10 + shuffled(NOISE), agent__alpha=alpha, agent__gamma=gamma)
        for alpha in (0.1, 0.5)
        for gamma in (-1, -10, -3, 0.5)
    ]
    analysis = analysed(groups)
    assert not any(each.worse_than for each in analysis.ranked)
    found = dict(answers(analysis))
    assert found["The mean at each agent.alpha"] == (
        "51.00% at 0.1, 55.00% at 0.5. 0.5 is better than 0.1, beyond noise."
    )
    assert found["The mean at each agent.gamma"] == (
        "53.00% at -10, 53.00% at -3, 53.00% at -1, 53.00% at 0.5. "
        "The differences are within noise."
    )


def test_an_interval_is_cut_only_at_what_its_metric_cannot_pass(group, analysed):
    groups = [group([0.2, 0.95, 0.9, 0.99, 0.6], metrics=["kl", "exact/win"])]
    assert analysed(groups, "kl").ranked[0].result.interval == pytest.approx(
        [0.077, 1.141], abs=1e-3
    )
    assert analysed(groups).ranked[0].result.interval[1] == 1


@pytest.mark.parametrize(("minimise", "first"), [(None, "a=1"), (True, "a=0"), (False, "a=1")])
def test_the_user_says_which_way_is_better(group, analysed, minimise, first):
    groups = [group([value], metrics=["kl"], a=n) for n, value in enumerate([0.1, 0.2])]
    analysis = analysed(groups, "kl", None, minimise)
    assert analysis.ranked[0].group.label == first
    assert ("lower" if minimise else "higher") in analysis.metric.result_title
