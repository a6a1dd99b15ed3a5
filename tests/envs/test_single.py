import copy
import pickle
import warnings
from collections import Counter
from importlib.util import find_spec

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.classic.tictactoe import tictactoe
from support import after, needs

import tttlab
from tttlab.course.tictactoe import RANDOM_POLICY
from tttlab.envs import MASKS, OBSERVATIONS

ID = "tttlab/TicTacToe-v0"
LOWEST_FREE = MASKS.argmax(axis=1)
ROW = {observation.tobytes(): row for row, observation in enumerate(OBSERVATIONS)}
REWARDS = {"win": 2, "draw": 1, "loss": -3, "step": 0.5, "invalid": -7, "opponent_invalid": 4}


def play(env, policy, games, seed):
    """Each game's rows of tttlab.BOARDS, and its outcome."""
    rng, played = np.random.default_rng(seed), []
    for game in range(games):
        (observation, info), rows = env.reset(seed=None if game else seed), []
        while "outcome" not in info:
            rows.append(ROW[observation.tobytes()])
            assert info["action_mask"].tolist() == MASKS[rows[-1]].tolist()
            assert env.action_masks().tolist() == MASKS[rows[-1]].tolist()
            move = policy[rows[-1]].cumsum().searchsorted(rng.random())
            observation, _, _, _, info = env.step(move)
        played.append((rows, info["outcome"]))
    return played


@pytest.mark.parametrize("seat", ["first", "second", "alternate"])
def test_gymnasium_finds_no_fault(seat):
    with warnings.catch_warnings(action="error"):
        check_env(gymnasium.make(ID, seat=seat, opponent="minimax").unwrapped)


@pytest.mark.parametrize(
    ("opponent", "moves", "outcome", "board"),
    [
        (LOWEST_FREE, [3, 4, 5], "win", "O O .\nX X X\n. . .\n"),
        (LOWEST_FREE, [8, 7, 3], "loss", "O O O\nX . .\n. X X\n"),
        (LOWEST_FREE, [4, 1, 3, 6, 8], "draw", "O X O\nX X O\nX O X\n"),
        (LOWEST_FREE, [4, 0], "invalid", "O . .\n. X .\n. . .\n"),
        (LOWEST_FREE, [4, -1], "invalid", "O . .\n. X .\n. . .\n"),
        (LOWEST_FREE, [9], "invalid", ". . .\n. . .\n. . .\n"),
        (np.zeros_like(LOWEST_FREE), [4, 5], "opponent_invalid", "O . .\n. X X\n. . .\n"),
    ],
)
def test_games_worked_by_hand(opponent, moves, outcome, board):
    env = gymnasium.make(ID, opponent=opponent, seat="first", rewards=REWARDS, render_mode="ansi")
    env.reset()
    observations, rewards, ends, cuts, infos = zip(*map(env.step, moves), strict=True)
    assert rewards == (*[0.5] * (len(moves) - 1), REWARDS[outcome])
    assert (sum(ends), ends[-1], any(cuts), infos[-1]["outcome"]) == (1, True, False, outcome)
    assert env.render() == board
    marks = np.reshape(board.split(), (3, 3, 1))
    assert (observations[-1] == (marks == ["X", "O"])).all()
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(2)


def test_random_games_end_as_often_as_the_exact_fractions_say():
    games = play(gymnasium.make(ID), RANDOM_POLICY, 6000, seed=0)
    for seat, (wins, losses) in enumerate([(737 / 1260, 121 / 420), (121 / 420, 737 / 1260)]):
        counts = Counter(outcome for _, outcome in games[seat::2])
        shares = [counts[outcome] / 3000 for outcome in ("win", "draw", "loss")]
        assert shares == pytest.approx([wins, 8 / 63, losses], abs=0.035)  # four standard errors


def test_a_seed_repeats_its_games_whatever_went_before():
    env = gymnasium.make(ID)
    games = play(env, RANDOM_POLICY, 15, seed=4)
    assert games == play(env, RANDOM_POLICY, 15, seed=4) != play(env, RANDOM_POLICY, 15, seed=6)
    assert games == play(pickle.loads(pickle.dumps(env)), RANDOM_POLICY, 15, seed=4)


def test_seats_alternate_even_if_every_game_is_seeded():
    env = gymnasium.make(ID)
    assert [env.reset(seed=seed)[0].sum() for seed in range(4)] == [0, 1, 0, 1]


def test_writing_to_what_it_returned_changes_nothing():
    env = gymnasium.make(ID, seat="first")
    observation, info = env.reset()
    observation[:], info["action_mask"][:], env.action_masks()[:] = 1, 0, False
    observation, info = env.reset()
    assert (observation.sum(), info["action_mask"].sum(), env.action_masks().sum()) == (0, 9, 9)


@pytest.mark.parametrize("mode", ["sync", pytest.param("async", marks=pytest.mark.slow)])
def test_vector_environments(mode):
    envs = gymnasium.make_vec(ID, 3, mode, opponent="minimax")
    _, info = envs.reset(seed=0)
    outcomes = Counter()
    for _ in range(30):
        assert (np.array(envs.call("action_masks")) == info["action_mask"]).all()
        _, _, ended, _, info = envs.step(info["action_mask"].argmax(axis=1))
        outcomes.update(info["outcome"][ended] if ended.any() else [])
    envs.close()
    assert outcomes["loss"] > 10
    assert set(outcomes) <= {"loss", "draw"}


def test_a_file_as_opponent_plays_only_the_seats_that_it_covers(tmp_path):
    rows = [
        f"{board},{board.rindex('.')}\n" for board in tttlab.BOARDS if board.count(".") % 2 == 1
    ]
    (tmp_path / "first.csv").write_text("".join(["board,move\n", *rows]))
    observation, _ = gymnasium.make(ID, opponent=tmp_path / "first.csv", seat="second").reset()
    assert (observation == OBSERVATIONS[after(8)]).all()
    with pytest.raises(tttlab.InputError, match=r"cannot play second\. Set seat='second'"):
        gymnasium.make(ID, opponent=tmp_path / "first.csv")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"seat": "frist"}, "Did you mean first"),
        ({"rewards": {"wins": 1}}, "Did you mean win"),
        ({"rewards": {"win": float("nan")}}, "rewards.win must be"),
        ({"rewards": 3}, "rewards must be"),
        ({"opponent": np.vstack([RANDOM_POLICY[0] / 2, RANDOM_POLICY[1:]])}, "names? no field"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(tttlab.InputError, match=message):
        gymnasium.make(ID, **options)


@pytest.mark.parametrize("action", [(1, 1), 4.5, None, np.arange(9)])
def test_an_action_that_is_no_number_is_refused_and_not_played(action):
    env = gymnasium.make(ID, seat="first")
    env.reset()
    with pytest.raises(tttlab.InputError, match="whole number from 0 to 8"):
        env.step(action)
    assert env.action_masks().all()


def test_a_policy_for_pettingzoo_is_graded_as_it_is():
    """PettingZoo draws fields by column, but its observations and actions are numbered as ours."""
    weights = np.random.default_rng(0).normal(size=(18, 9))  # a policy with no symmetry
    env = tictactoe.env()

    def choose(observations, masks):
        return np.where(masks, observations.reshape(-1, 18) @ weights, -np.inf).argmax(axis=1)

    def wins_there(seat, moves=()):
        """Its exact chance of beating random, by playing every game in PettingZoo itself."""
        env.reset()
        for move in moves:
            env.step(move)
        seen, _, over, _, _ = env.last()
        if over:
            return float(env.rewards[env.possible_agents[seat]] == 1)
        assert (seen["observation"] == OBSERVATIONS[after(*moves)]).all()
        assert (seen["action_mask"] == MASKS[after(*moves)]).all()
        free, own = seen["action_mask"].nonzero()[0], len(moves) % 2 == seat
        options = choose(seen["observation"], seen["action_mask"]) if own else free
        return np.mean([wins_there(seat, (*moves, move)) for move in options.tolist()])

    graded = tttlab.evaluate(choose(OBSERVATIONS, MASKS))["win"].tolist()
    assert graded == pytest.approx([wins_there(0), wins_there(1)], abs=1e-12)


def test_with_gravity_an_action_is_a_column():
    game = tttlab.Rules(rows=2, columns=3, line=3, gravity=True)
    options = {"game": game, "seat": "first", "render_mode": "ansi"}
    env = gymnasium.make(ID, opponent=game.masks.argmax(axis=1), **options)
    check_env(env)
    env.reset()
    observation, _, _, _, info = env.step(0)
    assert (env.render(), info["action_mask"].tolist()) == ("O . .\nX . .\n", [0, 1, 1])
    assert (observation == game.observations[game.boards.index("O..X..")]).all()
    assert env.step(0)[-1]["outcome"] == "invalid"
    with pytest.raises(tttlab.InputError, match="plays tictactoe"):
        gymnasium.make(ID, opponent=tttlab.minimax(), game=game)


def opening(env, **options):
    return env.reset(**options)[0][:, :, 1].argmax()


def test_the_opponent_can_be_changed():
    env, highest = gymnasium.make(ID, seat="second"), 8 - MASKS[:, ::-1].argmax(axis=1)
    assert [opening(env, options={"opponent": highest}), opening(env)] == [8, 8]
    env.opponent = LOWEST_FREE
    assert opening(env) == 0
    with pytest.warns(UserWarning, match="ignores 'oponent'"):
        env.reset(options={"oponent": highest})
    with pytest.raises(tttlab.InputError):
        env.reset(options={"opponent": highest[:5]})
    assert opening(env) == 0


def test_an_opponent_that_changes_by_itself_is_not_passed_over_in_silence():
    moves = LOWEST_FREE.copy()
    env = gymnasium.make(ID, opponent=moves, seat="second")
    with warnings.catch_warnings(action="error"):
        assert [opening(env) for _ in range(7)] == [0] * 7
    moves[0] = 4
    with pytest.warns(UserWarning, match="has changed.*reset"):
        assert opening(env) == 0


def test_the_picture_shows_each_mark_in_its_field():
    env = gymnasium.make(ID, opponent=LOWEST_FREE, seat="second", render_mode="rgb_array")
    env.reset()
    env.step(5)
    picture = env.render()
    assert (picture.shape, picture.dtype) == ((192, 192, 3), np.uint8)
    ink = (picture[..., 0] == 0).reshape(3, 64, 3, 64)[:, 2:-2, :, 2:-2]
    assert np.flatnonzero(ink.any(axis=(1, 3))).tolist() == [0, 1, 5]
    assert np.flatnonzero(ink[:, 30, :, 30]).tolist() == [0, 1]  # an X has a middle


def test_a_copy_follows_its_own_random_numbers():
    env = gymnasium.make(ID, seat="first")
    env.reset(seed=0)
    twins = [copy.deepcopy(env) for _ in range(100)]
    for seed, twin in enumerate(twins[1:]):
        twin.np_random = np.random.default_rng(seed)
    replies = [each.step(4)[0][..., 1].argmax() for each in (env, *twins)]
    assert replies[0] == replies[1]
    assert len(set(replies)) == 8


@pytest.mark.slow
def test_stable_baselines_changes_the_opponent_as_it_learns():
    needs(find_spec("stable_baselines3"), "stable-baselines3")
    from stable_baselines3 import PPO
    from stable_baselines3.common.env_util import make_vec_env

    envs, openings = make_vec_env(ID, 2, env_kwargs={"seat": "second", "opponent": LOWEST_FREE}), []

    def on_step(step, _):
        openings.extend(step["new_obs"][step["dones"]][..., 1].reshape(-1, 9).argmax(axis=1))
        if len(openings) >= 10 and 8 not in openings:
            envs.env_method("set_wrapper_attr", "opponent", 8 - MASKS[:, ::-1].argmax(axis=1))
        return True

    PPO("MlpPolicy", envs, n_steps=64, seed=0, device="cpu").learn(128, on_step)
    assert (set(openings[:10]), set(openings[12:])) == ({0}, {8})
