import sys

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import finish, untimed

import tttlab
from tttlab.loop import compiler
from tttlab.training import training
from tttlab.training.checkpoints import RATES
from tttlab.training.plan import Plan


@pytest.mark.slow
def test_the_default_learner_ends_near_the_ceiling_with_every_seed():
    last = tttlab.train(tttlab.qlearn(), seeds=10, checkpoints=[])
    assert (last["exact/first/win"] >= 0.99).all()
    assert (last["exact/second/win"] >= 0.925).all()
    assert (last[["invalid_rate", "exact/first/invalid", "exact/second/invalid"]] == 0).all(
        axis=None
    )


def test_the_score_learner_matches_an_independent_simulation():
    curves = tttlab.train(
        tttlab.score(), episodes=20_000, seeds=1000, checkpoints=[1200, 2100, 8250]
    )
    means = curves.groupby("episode")["win_rate"].mean()
    assert means.tolist() == pytest.approx([0.735, 0.776, 0.810, 0.817], abs=0.004)


@pytest.mark.slow
def test_negamax_is_unbeatable_after_a_thousand_games():
    last = tttlab.train(tttlab.negamax(), "self", episodes=1000, seeds=100, checkpoints=[])
    assert last["exact/unbeatable"].mean() >= 0.95


def test_a_seed_is_the_same_alone_among_others_on_any_threads_and_at_any_checkpoints(monkeypatch):
    def seed_seven(threads, **settings):
        monkeypatch.setattr(compiler, "thread_count", lambda: threads)
        curves = tttlab.train(
            tttlab.qlearn(), tttlab.qlearn(), episodes=3000, window=70, swap_every=7, **settings
        )
        return untimed(curves).query("seed == 7 and episode in (1500, 3000)").reset_index(drop=True)

    alone = seed_seven(1, seed=7, checkpoints=[1500])
    monkeypatch.setattr(training, "wave_size", lambda game: 4)
    monkeypatch.setattr(training, "checkpoints_at_once", lambda game: 3)
    monkeypatch.setattr(training, "_SLICE_SECONDS", 0)
    pd.testing.assert_frame_equal(
        alone, seed_seven(3, seed=2, seeds=11, checkpoints=30), check_exact=True
    )
    assert len(alone) == 2


def test_with_its_own_schedule_a_short_run_is_the_start_of_a_long_one():
    agent = tttlab.qlearn(epsilon_episodes=700)
    short, long = (tttlab.train(agent, episodes=n, checkpoints=[500]) for n in (500, 5000))
    assert untimed(short).iloc[0].tolist() == untimed(long).iloc[0].tolist()


def test_rates_cover_the_window_and_an_opponents_invalid_move_is_no_win():
    curves = tttlab.train(tttlab.qlearn(), tttlab.qlearn(), episodes=40, window=10, checkpoints=40)
    assert curves[list(RATES)].sum(axis=1).tolist() == pytest.approx([1] * 40)
    assert curves["opponent_invalid_rate"].max() > 0
    assert "opponent_exact/unbeatable" in curves
    whole = tttlab.train(tttlab.qlearn(), tttlab.qlearn(), episodes=40, checkpoints=40)
    counts = whole[list(RATES)].mul(whole["episode"], axis=0)
    assert ((counts - counts.shift(10)) / 10)[10:].to_numpy() == pytest.approx(
        curves[list(RATES)][10:].to_numpy()
    )


def test_self_play_learns_both_seats_from_one():
    agent = tttlab.qlearn(alpha=0.1, epsilon=0.2, mask_illegal=True)
    last = tttlab.train(agent, "self", episodes=1_000_000, seat="first", seeds=4, checkpoints=[])
    assert (last["exact/second/loss"] < 0.01).all()
    assert "opponent_exact/first/win" not in last


def test_training_leaves_the_given_agent_as_it_was():
    agent = tttlab.qlearn()
    tttlab.train(agent, episodes=100)
    assert not agent.q.table.visits.any()


def test_checkpoints():
    assert Plan(episodes=3000, checkpoints=3).checkpoint_episodes() == [
        1,
        2,
        5,
        10,
        20,
        50,
        100,
        200,
        500,
        1000,
        2000,
        3000,
    ]
    assert Plan(episodes=3).checkpoint_episodes() == [1, 2, 3]
    assert Plan(episodes=30, checkpoints=[7, 2, 7]).checkpoint_episodes() == [2, 7, 30]


@given(st.integers(1, 10**10), st.integers(1, 2000))
def test_checkpoints_rise_and_end_at_the_last_episode(episodes, count):
    points = Plan(episodes=episodes, checkpoints=count).checkpoint_episodes()
    assert points == sorted(set(points))
    assert (points[0], points[-1]) == (1, episodes)


def test_the_api_needs_neither_hydra_nor_mlflow_nor_matplotlib(tmp_path):
    code = "import sys, tttlab; tttlab.train(tttlab.random(), episodes=5); print(*sys.modules)"
    loaded = finish("-c", code, program=[sys.executable], cwd=tmp_path).stdout.split()
    assert not {"hydra", "mlflow", "matplotlib"} & set(loaded)
    assert not list(tmp_path.iterdir())


def test_the_api_refuses_bad_input():
    with pytest.raises(tttlab.InputError, match="NamedTuple"):
        tttlab.train("qlearn")
    with pytest.raises(tttlab.InputError, match="add up to 1"):
        tttlab.evaluate(tttlab.minimax().chances * 2)
    with pytest.raises(tttlab.InputError, match="Did you mean episodes"):
        tttlab.train(tttlab.qlearn(), episods=5)
    with pytest.raises(tttlab.InputError, match="Did you mean alpha"):
        tttlab.qlearn(alhpa=0.1)
    with pytest.raises(tttlab.InputError, match="Did you mean loss"):
        tttlab.Rewards(los=-2)
    with pytest.raises(tttlab.InputError, match="one seed"):
        tttlab.train_policy(tttlab.qlearn(), seeds=3)
    with pytest.raises(tttlab.InputError, match="as_policy"):
        tttlab.train(tttlab.qlearn(), tttlab.minimax().chances[:9])


@pytest.mark.slow
def test_a_target_can_be_the_opponent():
    last = tttlab.train(tttlab.random(), "minimax", episodes=1000, checkpoints=[]).iloc[-1]
    assert last["win_rate"] == 0 < last["loss_rate"]


def test_a_policy_can_be_the_opponent():
    against = (tttlab.minimax(), tttlab.minimax().chances)
    pd.testing.assert_frame_equal(
        *(untimed(tttlab.train(tttlab.td(), each, episodes=99)) for each in against)
    )
