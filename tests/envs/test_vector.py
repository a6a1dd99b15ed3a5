import pickle
from collections import Counter

import gymnasium
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode

import tttlab
from tttlab.envs import MASKS

ID = "tttlab/TicTacToe-v0"
LOWEST, HIGHEST = MASKS.argmax(axis=1), 8 - MASKS[:, ::-1].argmax(axis=1)


def random_moves(info, rng):
    return (info["action_mask"] * rng.uniform(1, 2, info["action_mask"].shape)).argmax(axis=1)


@pytest.mark.parametrize("mode", AutoresetMode)
def test_it_does_what_gymnasium_makes_of_single_environments(mode):
    options = {"opponent": LOWEST, "rewards": {"step": 0.5, "draw": 2}}
    ours = gymnasium.make_vec(ID, 5, autoreset_mode=mode, **options)
    theirs = gymnasium.make_vec(ID, 5, "sync", {"autoreset_mode": mode}, **options)
    assert (ours.observation_space, ours.action_space) == (
        theirs.observation_space,
        theirs.action_space,
    )
    (seen, info), rng = ours.reset(seed=3), np.random.default_rng(0)
    assert (seen == theirs.reset(seed=3)[0]).all()
    for _ in range(100):
        moves = np.where(rng.random(5) < 0.1, 4, random_moves(info, rng))
        (*got, info), (*expected, their_info) = ours.step(moves), theirs.step(moves)
        np.testing.assert_equal(got, expected)
        assert (info["action_mask"] == their_info["action_mask"]).all()
        assert info["action_mask"].any(axis=1).all()
        if not (over := got[2]).any():
            continue
        ends = their_info.get("final_info", their_info)
        assert (info["outcome"][over] == ends["outcome"][over]).all()
        if mode is AutoresetMode.SAME_STEP:
            assert (info["final_obs"][over] == np.stack(their_info["final_obs"][over])).all()
        if mode is AutoresetMode.DISABLED:
            seen, info = ours.reset(options={"reset_mask": over})
            assert (seen == theirs.reset(options={"reset_mask": over})[0]).all()


@pytest.mark.parametrize(
    ("game", "wins"), [("tictactoe", 737 / 1260), ("dots_and_boxes", 0.420491)]
)
def test_random_games_end_as_often_as_they_should(game, wins):
    envs = gymnasium.make_vec(ID, 10_000, seat="first", game=game)
    (_, info), rng, outcomes = envs.reset(seed=0), np.random.default_rng(0), {}
    while len(outcomes) < 10_000:
        _, _, over, _, info = envs.step(random_moves(info, rng))
        outcomes = dict(zip(over.nonzero()[0], info["outcome"][over], strict=True)) | outcomes
    assert Counter(outcomes.values())["win"] / 10_000 == pytest.approx(wins, abs=0.02)


def openings(envs, **options):
    return envs.reset(**options)[0][..., 1].reshape(-1, 9).argmax(axis=1).tolist()


def test_a_seed_repeats_its_games_and_the_opponent_may_be_a_pool_and_be_changed():
    envs = gymnasium.make_vec(ID, 200, seat="second", opponent=[LOWEST, HIGHEST])
    assert openings(envs, seed=1) == openings(envs, seed=1) != openings(envs, seed=2)
    assert openings(pickle.loads(pickle.dumps(envs)), seed=1) == openings(envs, seed=1)
    assert set(openings(envs)) == {0, 8}
    envs.unwrapped.opponent = HIGHEST
    assert set(openings(envs)) == {8}


@pytest.mark.parametrize("actions", [[1, 2], [0.5] * 3, None])
def test_actions_of_another_form_are_refused(actions):
    envs = gymnasium.make_vec(ID, 3)
    envs.reset()
    with pytest.raises(tttlab.InputError, match="3 whole numbers"):
        envs.step(actions)


def test_actions_out_of_range_are_invalid_moves():
    envs = gymnasium.make_vec(ID, 3)
    envs.reset()
    assert envs.step([-1, 9, 10**12])[-1]["outcome"].tolist() == ["invalid"] * 3
