"""The measures against other players, and the opponents that are more than one policy."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from games import Truth
from support import SMALL, after, runs_in

import tttlab
from tttlab.game.dots_and_boxes import DotsAndBoxes

GAME = DotsAndBoxes(1, 2)
TRUTH = Truth(GAME)


def lowest(position):
    return {GAME.legal_moves(position)[0]: 1}


def sloppy(position):
    moves = GAME.legal_moves(position)
    return {moves[0]: Fraction(1, 4), moves[-1]: Fraction(3, 4)} if moves[1:] else {moves[0]: 1}


def policy_of(player):
    return tttlab.as_policy(lambda at: {m: float(p) for m, p in player(at).items()}, game=GAME)


def last_row(*players, **settings):
    settings = {"episodes": 10, "checkpoints": [], "game": GAME} | settings
    return tttlab.train(*players, **settings).iloc[-1]


def test_every_measure_equals_its_fraction_and_a_pool_is_the_mean_of_its_members():
    members = [policy_of(lowest), "minimax"]
    row = last_row(policy_of(sloppy), members, against=["minimax", lowest, "opponent"])
    expected = TRUTH.grades(sloppy)
    results = {
        "minimax": TRUTH.results(sloppy, TRUTH.minimax),
        "lowest": TRUTH.results(sloppy, lowest),
    }
    for key in ("win", "draw", "loss", "return"):
        expected |= {f"vs/{name}/{key}": each[key] for name, each in results.items()}
        expected[f"vs/opponent/{key}"] = np.mean([each[key] for each in results.values()])
    assert row[list(expected)].to_dict() == pytest.approx(expected, abs=1e-12)
    mean_policy = (policy_of(lowest) + tttlab.as_policy("minimax", game=GAME)) / 2
    wins = tttlab.evaluate(policy_of(sloppy), mean_policy, game=GAME)["win"].mean()
    assert abs(wins - row["vs/opponent/win"]) > 1e-3


def test_a_pool_draws_once_a_game_in_training():
    games, members = 40_000, [policy_of(lowest), "minimax"]
    row = last_row(policy_of(sloppy), members, episodes=games, window=games, against=["opponent"])
    assert row["win_rate"] == pytest.approx(row["vs/opponent/win"], abs=4 * 0.5 / games**0.5)


@pytest.mark.slow
def test_an_invalid_move_is_a_loss_and_the_others_a_win():
    first_field = np.eye(9)[np.zeros(len(tttlab.BOARDS), int)]
    row = last_row(first_field, game="tictactoe", against=["random"])
    assert (row["vs/random/loss"], row["exact/loss"], row["exact/return"]) == pytest.approx(
        (1, 1, -1)
    )
    row = last_row(tttlab.random(), game="tictactoe", against={"stuck": first_field})
    assert row["vs/stuck/win"] == pytest.approx(1)


@pytest.mark.slow
def test_past_selves_are_the_policies_that_the_agent_had():
    def agent():
        return tttlab.qlearn(epsilon=0.3, mask_illegal=True)

    past = tttlab.past(every=500, keep=2)
    row = last_row(agent(), past, game="tictactoe", episodes=1200, against=["opponent"])
    then, before, now = (tttlab.train_policy(agent(), past, episodes=n) for n in (1000, 500, 1200))
    wins = [tttlab.evaluate(now, each)["win"].mean() for each in (then, before)]
    assert row["vs/opponent/win"] == pytest.approx(np.mean(wins), abs=1e-12)


def test_the_best_response_gets_the_exploitability():
    policy = policy_of(sloppy)
    graded = tttlab.evaluate(tttlab.best_response(policy, game=GAME), policy, game=GAME)
    exploitability = TRUTH.grades(sloppy)["exact/exploitability"]
    assert (graded["win"] - graded["loss"]).mean() == pytest.approx(exploitability, abs=1e-12)


@pytest.mark.parametrize(
    ("depth", "moves", "chosen"),
    [
        (1, (0, 3, 1, 4), [2]),
        (1, (0, 3, 1), [2, 4, 5, 6, 7, 8]),
        (2, (0, 3, 1), [2]),
        (2, (0,), [1, 2, 3, 4, 5, 6, 7, 8]),
        (9, (0,), [4]),
    ],
)
def test_a_depth_of_one_takes_wins_and_two_also_blocks(depth, moves, chosen):
    assert np.flatnonzero(tttlab.minimax(depth=depth).chances[after(*moves)]).tolist() == chosen


def test_quick_ties_resist_a_bot_that_stacks_one_column():
    def stacker(board):
        return board.index(" ") % 4 if " " not in board[:4] else board[:4].index(" ")

    def wins(ties):
        other = tttlab.minimax(ties=ties, game="connect_three")
        return tttlab.evaluate(stacker, other, game="connect_three").loc["first", "win"]

    assert wins("random") > 0.4
    assert wins("quick") == 0


@pytest.mark.slow
def test_curves_against_a_pool_with_weights_and_a_noisy_player(cli, lab):
    pool = ("opponent=pool", "opponent.sources=[random,minimax]", "opponent.weights=[3,1]")
    cli(*pool, *SMALL, "against=[random,minimax,opponent]", "objective=vs/minimax/return")
    cli(
        "opponent=fixed",
        "opponent.source=minimax",
        "opponent.noise=1",
        *SMALL,
        "against=[opponent]",
    )
    weighted, noisy = (run.curves for run in runs_in(lab))
    mean = 0.75 * weighted["vs/random/return"] + 0.25 * weighted["vs/minimax/return"]
    assert weighted["vs/opponent/return"].tolist() == pytest.approx(mean.tolist())
    assert noisy["vs/opponent/return"].tolist() == pytest.approx(noisy["exact/return"].tolist())
    assert runs_in(lab)[0].timed_curves["seconds"].is_monotonic_increasing
    said = cli("report", "--metric", "area/vs/minimax/return")
    assert "higher is better" in said.out.lower()
    assert (
        "lower is better"
        in cli("report", "--metric", "exact/mistakes", "--x", "seconds").out.lower()
    )


@pytest.mark.slow
def test_runs_are_pooled_on_a_curve_only_against_the_same_player(cli, lab):
    for seed, index in enumerate(("index", "index", "rindex")):
        (lab / "bot.py").write_text(f"def move(board):\n    return ''.join(board).{index}(' ')\n")
        cli(*SMALL, "against=[bot.py]", f"seed={seed}")

    def seeds(*metric):
        cli("report", *metric)
        return sorted(pd.read_csv(lab / "report/summary.csv")["seeds"])

    assert seeds() == [3]
    assert seeds("--metric", "vs/bot.py/return") == [1]


@pytest.mark.slow
def test_a_curve_against_a_sampled_player_is_an_estimate(lab):
    def drawing(board):
        return np.random.choice([n for n in range(9) if board[n] == " "][:2])  # noqa: NPY002

    with (
        pytest.warns(UserWarning, match="It draws random numbers"),
        tttlab.track("mine", against=["minimax", drawing]) as run,
    ):
        grades = run.checkpoint(1, "minimax")
    assert (grades["vs/minimax/draw"], grades["vs/drawing/estimated"]) == pytest.approx((1, 1))
    assert "vs/minimax/estimated" not in grades
