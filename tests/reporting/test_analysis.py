import csv
import io

import numpy as np
import pytest

import tttlab
from tttlab.game.fieldsets import RANDOM_POLICY
from tttlab.reporting.duels import duel, head_to_head
from tttlab.reporting.exports import csv_table
from tttlab.reporting.groups import Group
from tttlab.reporting.settings import shared_settings, typed, varied_settings
from tttlab.reporting.tables import tables
from tttlab.training.checkpoints import EXACT

NOISE = np.linspace(-0.05, 0.05, 20)


def verdicts(analysis):
    return [each.verdict for each in analysis.ranked]


def test_the_ranking_says_what_is_within_noise(group, analysed):
    finals = [0.5 + NOISE, 0.805 + NOISE, 0.8 + NOISE, [0.2, 0.21], [0.1]]
    groups = [group(each, a=n) for n, each in enumerate(finals)]
    ranked = analysed(groups).ranked
    assert [(each.group.varied["a"], each.verdict) for each in ranked] == [
        ("1", "ahead; within noise"),
        ("2", "within noise"),
        ("0", "worse"),
        ("3", "too few seeds to tell"),
        ("4", "too few seeds to tell"),
    ]
    assert ranked[2].difference.value == pytest.approx(-0.305)
    assert ranked[1].difference.interval[1] > 0 > ranked[2].difference.interval[1]
    assert ranked[-1].final.interval is None


@pytest.mark.parametrize("metric", ["loss_rate", "exact/first/invalid", "exact/exploitability"])
def test_for_some_metrics_lower_is_better(group, analysed, metric):
    analysis = analysed([group(0.8 + NOISE, a=1), group(0.2 + NOISE, a=2)], metric)
    assert [each.group.label for each in analysis.ranked] == ["a=2", "a=1"]
    assert verdicts(analysis) == ["best", "worse"]
    assert "lower is better" in next(tables(analysis)).title


@pytest.mark.parametrize(
    ("finals", "expected"),
    [
        ([0.5 + NOISE], ["nothing to compare"]),
        ([[0.9], [0.5]], ["ahead; too few seeds to tell", "too few seeds to tell"]),
        ([[0.9] * 9, [0.9] * 9, 0.5 + NOISE], ["tied", "tied", "worse"]),
        (
            [[0.9], 0.8 + NOISE, 0.5 + NOISE],
            ["ahead; too few seeds to tell", "too few seeds to tell", "worse than rank 2"],
        ),
    ],
)
def test_only_a_clear_winner_is_called_best(group, analysed, finals, expected):
    assert verdicts(analysed([group(each, a=n) for n, each in enumerate(finals)])) == expected


def test_seeds_from_one_saved_agent_are_compared_only_with_that_start(group, analysed):
    groups = [
        group(0.9 + NOISE, agent__load="abc", agent__alpha=0.1),
        group(0.7 + NOISE, agent__load="abc", agent__alpha=0.5),
        group(0.5 + NOISE, agent__load="abc", agent__load_seed=1),
        group(0.3 + NOISE, agent__load="null"),
        group([0.2] * 20, agent="fixed", agent__source="bot.py"),
    ]
    analysis = analysed(groups)
    assert verdicts(analysis)[1:] == ["worse", *["one saved agent: no verdict"] * 3]
    assert verdicts(analysis)[0] != "best"
    assert analysis.ranked[3].difference.interval is None
    assert "ranks 1–3, 5 start from one saved agent" in analysis.notes[0]
    against_saved = [group(mean + NOISE, opponent__load=mean) for mean in (0.9, 0.5)]
    assert verdicts(analysed(against_saved)) == ["best", "worse"]


def test_every_setting_is_either_in_the_table_or_listed_as_shared():
    configurations = [
        {"agent": "qlearn", "agent.alpha": "0.01", "agent.mask": "true", "seat": "first"},
        {"agent": "td", "agent.alpha": "0.5", "seat": "first"},
        {"agent": "mine", "lr": "1"},
        {"agent": "mine", "lr": "1", "double": "true"},
    ]
    assert varied_settings(configurations) == [
        {"agent": "qlearn", "agent.alpha": "0.01"},
        {"agent": "td", "agent.alpha": "0.5"},
        {"agent": "mine"},
        {"agent": "mine", "double": "true"},
    ]
    assert shared_settings(configurations) == {
        "qlearn": {"agent.mask": "true"},
        "mine": {"lr": "1"},
        "qlearn, td": {"seat": "first"},
    }


def test_an_id_that_looks_like_a_number_stays_text():
    assert [typed("lr", text) for text in ("1e-05", "3", "true", "null")] == [1e-5, 3, True, None]
    for key, text in (("agent.code", "1234567"), ("agent", "1"), ("x", "007"), ("x", "12e45")):
        assert typed(key, text) == text


def test_the_area_is_over_the_episodes_that_all_cover(group, analysed):
    analysis = analysed(
        [
            group([[0, 1, 1]], (0, 100, 400), a=1),
            group([[0.2, 0.2, 0.6], [0.2, 0.2, 0.8]], (50, 100, 200), a=2),
            group([[0.1]], (5,), a=3),
        ]
    )
    assert analysis.span == (50, 200)
    assert {rank: each.value for rank, each in analysis.areas.items()} == pytest.approx(
        {1: (50 * 0.75 + 100) / 150, 2: (50 * 0.2 + 100 * 0.45) / 150}
    )
    assert "after 5 to 400 episodes" in analysis.notes[0]


def test_seeds_that_never_reach_the_goal_are_counted(group, analysed):
    curves = [[0.9, 0.1, 0.1], [0.1, 0.9, 0.9], [0.1, 0.1, 0.95], [0.1] * 3, [0.5] * 3]
    groups = [group(curves, (10, 20, 30), mean="x"), group([[0.2] * 3] * 5, (10, 20, 30), mean="y")]
    analysis = analysed(groups, "exact/win", 0.9)
    assert [row[2:4] for row in list(tables(analysis))[1].rows] == [
        ["30 (10–never)", "3 of 5"],
        ["never", "0 of 5"],
    ]
    first, _ = csv.DictReader(io.StringIO(csv_table(analysis)))
    assert [first[f"reach{end}"] for end in ("", "_high", "_seeds")] == ["30.0", "inf", "3"]
    assert (first["params.mean"], float(first["mean"])) == ("x", pytest.approx(0.51))
    lowest = analysed(groups[:1], "exact/exploitability", 0.1).reaches[1]
    assert (lowest.games.value, lowest.seeds) == (10, 4)


def test_seeds_with_other_checkpoints_count_with_their_own(group, analysed):
    (longer,) = group([[0.0, 0.2, 1.0]], (0, 100, 200)).parts
    (shorter,) = group([[0.1, np.nan, 0.9, 0.7]], (0, 70, 160, 180)).parts
    shorter.seeds[0] = 1
    pooled = Group({"agent": "mine"}, [shorter, longer])
    assert pooled.episodes.tolist() == [0, 100, 200]
    assert pooled.curves["exact/win"].ravel() == pytest.approx([0, 0.2, 1, 0.1, 0.6, 0.7])
    shorter.curves["win_rate"] = np.array([[np.nan, np.nan, 0.5, 0.6]])
    assert np.isnan(shorter.at("win_rate", pooled.episodes)).tolist() == [[True, True, False]]
    reach = analysed([pooled], "exact/win", 0.9).reaches[1]
    assert (reach.games.value, reach.seeds) == (160, 2)


def test_a_configuration_without_the_metric_is_named(group, analysed):
    groups = [group([0.5]), group([0.6], metrics=EXACT, agent="mine")]
    assert analysed(groups, "win_rate").notes == ["Left out: agent=mine, which has no win_rate."]
    with pytest.raises(tttlab.InputError, match="Did you mean win_rate"):
        analysed(groups, "winrate")


def test_a_duel_is_the_exact_mean_over_all_pairs():
    perfect, corner = tttlab.minimax().chances, np.eye(9)[[0] * len(RANDOM_POLICY)]
    assert duel([RANDOM_POLICY, perfect], [RANDOM_POLICY]) == pytest.approx(
        ((737 / 1260 + 75257 / 77760) / 2, 121 / 420 / 2)
    )
    # Whoever names field 0 again loses, and against itself that is the second player.
    assert head_to_head([[perfect], [corner]]) == [
        ["0 / 0", "100.0 / 0"],
        ["0 / 100.0", "100.0 / 0"],
    ]
