import csv
import io

import numpy as np
import pytest

import tttlab
from tttlab.course.tictactoe import RANDOM_POLICY
from tttlab.game.rules import TICTACTOE
from tttlab.reporting.analysis import analyse
from tttlab.reporting.duels import duel_text, head_to_head
from tttlab.reporting.exports import csv_table
from tttlab.reporting.groups import Collection, Group, label
from tttlab.reporting.settings import shared_settings, typed, varied_keys
from tttlab.reporting.tables import results_table, tables
from tttlab.training.checkpoints import EXACT

NOISE = np.linspace(-0.05, 0.05, 20)


def verdicts(analysis):
    return [each.verdict for each in analysis.ranked]


def test_the_ranking_says_what_is_within_noise(group, analysed):
    finals = [0.5 + NOISE, 0.805 + NOISE, 0.8 + NOISE, [0.2, 0.21], [0.1]]
    groups = [group(each, a=n) for n, each in enumerate(finals)]
    ranked = analysed(groups).ranked
    assert [(each.group.telling["a"], each.verdict) for each in ranked] == [
        ("1", "ahead; within noise"),
        ("2", "within noise"),
        ("0", "worse"),
        ("3", "too few seeds to tell"),
        ("4", "too few seeds to tell"),
    ]
    assert ranked[2].gap.value == pytest.approx(-0.305)
    assert ranked[1].gap.interval[1] > 0 > ranked[2].gap.interval[1]
    assert ranked[-1].result.interval is None


@pytest.mark.parametrize("metric", ["loss_rate", "exact/first/invalid", "exact/exploitability"])
def test_for_some_metrics_lower_is_better(group, analysed, metric):
    analysis = analysed([group(0.8 + NOISE, a=1), group(0.2 + NOISE, a=2)], metric)
    assert [each.group.label for each in analysis.ranked] == ["a=2", "a=1"]
    assert verdicts(analysis) == ["best", "worse"]
    assert "lower is better" in results_table(analysis).title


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
    assert analysis.ranked[3].gap.interval is None
    assert "ranks 1–3, 5 start from one saved agent" in analysis.notes[0]
    against_saved = [group(mean + NOISE, opponent__load=mean) for mean in (0.9, 0.5)]
    assert verdicts(analysed(against_saved)) == ["best", "worse"]


def test_a_baseline_takes_the_place_of_the_first(group, analysed):
    finals = [0.9 + NOISE, 0.71 + NOISE, 0.7 + NOISE, 0.69 + NOISE, 0.5 + NOISE, [0.2, 0.21]]
    groups = [group(each, a=n) for n, each in enumerate(finals)]
    groups[2].is_baseline = True
    analysis = analysed(groups)
    assert verdicts(analysis) == [
        *("better", "within noise", "baseline", "within noise", "worse", "too few seeds to tell")
    ]
    gaps = [cell[0] for cell in results_table(analysis).columns["Gap to 3"]]
    assert gaps == ["+20.00", "+1.00", "", "−1.00", "−20.00", "−49.50"]
    assert verdicts(analysed(groups, "loss_rate"))[1::4] == ["better", "worse"]


def test_every_setting_is_either_in_a_label_or_listed_as_shared(group):
    configurations = [
        {"agent": "qlearn", "agent.alpha": "0.01", "agent.mask": "true", "seat": "first"},
        {"agent": "td", "agent.alpha": "0.5", "seat": "first"},
        {"agent": "mine", "lr": "1"},
        {"agent": "mine", "lr": "1", "double": "true"},
    ]
    label(groups := [Group(each, group([0.5]).parts, TICTACTOE) for each in configurations])
    assert [each.label for each in groups] == ["qlearn", "td", "mine", "mine double=true"]
    assert varied_keys(configurations) == ["agent", "agent.alpha", "double"]
    assert shared_settings(configurations) == {
        "qlearn": {"agent.alpha": "0.01", "agent.mask": "true"},
        "td": {"agent.alpha": "0.5"},
        "mine": {"lr": "1"},
        "qlearn, td": {"seat": "first"},
    }


def test_a_label_shows_a_rules_own_settings_and_no_idle_epsilon(group, analysed):
    groups = [
        group([0.9], agent="ucb", agent__code="abc", agent__epsilon=0, agent__c=2),
        group([0.8], agent="softmax", agent__code="def", agent__epsilon=0, agent__tau=0.1),
        group([0.7], agent__epsilon=0.1),
        group([0.6], agent__epsilon=0.3),
    ]
    analysis = analysed(groups)
    labels = ["ucb c=2", "softmax tau=0.1", "qlearn epsilon=0.1", "qlearn epsilon=0.3"]
    assert [each.label for each in groups] == labels
    assert analysis.notes == ["The players also differ in agent.epsilon: see the settings."]


def test_a_given_name_is_the_label_as_far_as_it_tells_configurations_apart(group):
    groups = [group([0.5], a=n) for n in range(4)]
    for each, name in zip(groups, ["Ours", "sweep", "sweep", ""], strict=True):
        each.name = name
    label(groups)
    assert [each.label for each in groups] == ["Ours", "sweep a=1", "sweep a=2", "a=3"]


def test_a_label_rounds_what_a_search_picked(group):
    label(
        groups := [group([0.5], a=a, b=a) for a in (0.004657033552861506, 0.12345, 1.23456789e-05)]
    )
    assert [each.label[2:].split()[0] for each in groups] == ["0.004657", "0.12345", "1.235e-05"]


def test_only_shares_are_written_in_percent(group, analysed):
    metrics = (*EXACT, "loss")
    groups = [group([0.5, 0.5], metrics=metrics)]
    assert results_table(analysed(groups)).columns == {
        "Final (%)": [["50.00"]],
        "Area (%)": [["37.50"]],
        "Exploitability": [["0.500"]],
    }
    assert results_table(analysed(groups, "area/exact/exploitability")).columns == {
        "Area": [["0.375"]],
        "Final": [["0.500"]],
    }
    assert results_table(analysed(groups, "loss")).columns["Final"] == [["0.5"]]


def test_a_users_metric_takes_no_column_of_the_summary(group, analysed):
    groups = [group([0.5, 0.7], metrics=EXACT)]
    columns = next(csv.reader(io.StringIO(csv_table([analysed(groups, "exact/win", 0.6)])[1:])))
    names = [name for name in columns if name not in EXACT]
    groups = [group([0.5, 0.7], metrics=EXACT)]
    groups[0].parts[0].curves.update(dict.fromkeys(names, np.full((2, 2), 7.0)))
    (row,) = csv.DictReader(io.StringIO(csv_table([analysed(groups, "exact/win", 0.6)])))
    assert float(row["mean"]) == pytest.approx(0.6)
    assert [key for key in row if row[key] == "7.0"] == [f"metrics.{name}" for name in names]


def test_a_metric_that_has_diverged_does_not_pass_for_a_final_one(group, analysed):
    curves = ([[0.9, 0.1, np.inf]], [[0.9, 0.5, 0.3]])
    groups = [group(each, (1, 2, 3), ["loss"], a=n) for n, each in enumerate(curves)]
    assert [each.group for each in analysed(groups, "loss").ranked] == groups[1:]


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
    assert {each.rank: each.result.value for each in analysis.by_area} == pytest.approx(
        {1: (50 * 0.75 + 100) / 150, 2: (50 * 0.2 + 100 * 0.45) / 150}
    )
    assert "after 5 to 400 episodes" in analysis.notes[0]


def test_where_final_results_tie_the_areas_are_pointed_out_and_can_rank(group, analysed):
    def learner(name, middle):
        return group([[0, middle + noise, 1] for noise in NOISE], (0, 100, 200), agent=name)

    groups = [learner("a", 0.2), learner("b", 0.5), learner("c", 0.9)]
    by_final = analysed(groups)
    assert [(each.group.label, each.verdict) for each in by_final.ranked] == [
        (name, "tied") for name in "cba"
    ]
    assert "do not tell ranks 1–3 apart, but the areas tell some: c has" in by_final.notes[0]
    by_area = analysed([*groups, group([[1]], (200,), agent="d")], "area/exact/win")
    assert verdicts(by_area) == ["best", "worse", "worse"]
    assert [each.result.value for each in by_area.ranked] == pytest.approx([0.7, 0.5, 0.35])
    assert not by_area.notes
    assert not analysed([learner("a", 0.5), learner("b", 0.501)]).notes
    with pytest.raises(tttlab.InputError, match="two checkpoints"):
        analysed([group([[1]], (200,))], "area/exact/win")
    with pytest.raises(tttlab.InputError, match="share no stretch"):
        analysed([group([1], (1, 2), a=1), group([1], (3, 4), a=2)], "area/exact/win")


def test_seeds_that_never_reach_the_goal_are_counted(group, analysed):
    curves = [[0.9, 0.1, 0.1], [0.1, 0.9, 0.9], [0.1, 0.1, 0.95], [0.1] * 3, [0.5] * 3]
    groups = [group(curves, (10, 20, 30), mean="x"), group([[0.2] * 3] * 5, (10, 20, 30), mean="y")]
    analysis = analysed(groups, "exact/win", 0.9)
    assert results_table(analysis).columns["Games to 90%"] == [
        ["30", "10–never", "3 of 5 seeds"],
        ["never", "0 of 5 seeds"],
    ]
    first, _ = csv.DictReader(io.StringIO(csv_table([analysis])))
    assert [first[f"reach{end}"] for end in ("", "_high", "_seeds")] == ["30.0", "inf", "3"]
    assert (first["params.mean"], float(first["mean"])) == ("x", pytest.approx(0.51))
    lowest = analysed(groups[:1], "exact/exploitability", 0.1)
    assert lowest.games_to_goal(lowest.ranked[0], 0.1).tolist() == [20, 10, 10, 10, np.inf]


def test_seeds_with_other_checkpoints_count_with_their_own(group, analysed):
    (longer,) = group([[0.0, 0.2, 1.0]], (0, 100, 200)).parts
    (shorter,) = group([[0.1, np.nan, 0.9, 0.7]], (0, 70, 160, 180)).parts
    shorter.seeds[0] = 1
    pooled = Group({"agent": "mine"}, [shorter, longer], TICTACTOE)
    assert pooled.episodes.tolist() == [0, 100, 200]
    assert pooled.curves["exact/win"].ravel() == pytest.approx([0, 0.2, 1, 0.1, 0.6, 0.7])
    shorter.curves["win_rate"] = np.array([[np.nan, np.nan, 0.5, 0.6]])
    assert np.isnan(shorter.at("win_rate", pooled.episodes)).tolist() == [[True, True, False]]
    analysis = analysed([pooled], "exact/win", 0.9)
    assert analysis.games_to_goal(analysis.ranked[0], 0.9).tolist() == [160, 200]


def test_a_configuration_without_the_metric_is_named(group, analysed):
    groups = [group([0.5]), group([0.6], metrics=EXACT, agent="mine")]
    label(groups)
    analyse(collection := Collection("tttlab", groups, []), "win_rate")
    assert collection.notes == ["Left out: mine, which has no win_rate."]
    with pytest.raises(tttlab.InputError, match="Did you mean win_rate"):
        analysed(groups, "winrate")


def test_a_duel_is_the_exact_mean_over_all_pairs():
    perfect, corner = tttlab.minimax().chances, np.eye(9)[[0] * len(RANDOM_POLICY)]
    mixed = head_to_head(TICTACTOE, [[RANDOM_POLICY, perfect], [RANDOM_POLICY]])
    chance, best = 737 / 1260 + 121 / 420, 75257 / 77760 + 2645 / 3402
    assert mixed.ravel() == pytest.approx([0, (chance + best) / 4, chance / 4, 0])
    wins = head_to_head(TICTACTOE, [[perfect], [RANDOM_POLICY], [corner]])
    assert wins[0] == pytest.approx([0, (75257 / 77760 + 2645 / 3402) / 2, 1])
    assert [duel_text(wins, 2, column) for column in (0, 2)] == ["0 / 100.0", ""]


def test_moving_first_wins_no_duel(group, analysed):
    analysis = analysed([group([0.9 - n / 10], a=n) for n in range(3)])
    analysis.duels = head_to_head(
        TICTACTOE, [[RANDOM_POLICY], [RANDOM_POLICY], [tttlab.minimax().chances]]
    )
    _, duels = tables(analysis)
    assert duels.names == ["1. a=0", "2. a=1", "3. a=2"]
    assert duels.columns["Beats"] == [["none"], ["none"], ["a=0; a=1"]]
    assert duels.columns["vs 2"][0] == ["43.7 / 43.7"]  # (737/1260 + 121/420) / 2
