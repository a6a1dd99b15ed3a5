import pytest
from pettingzoo.test import api_test, seed_test

from tttlab.envs import two_player


@pytest.mark.filterwarnings("ignore::UserWarning")  # as for PettingZoo's own board games
@pytest.mark.parametrize("game", ["tictactoe", "nim", "dots_and_boxes"])
def test_pettingzoo_finds_no_fault(game, capsys):
    api_test(two_player(game), 100)
    seed_test(lambda: two_player(game), 100)
    assert "Passed API test" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("game", "moves", "movers", "rewards"),
    [
        ("tictactoe", [0, 3, 1, 4, 2], "12121", [1, -1]),
        ("tictactoe", [0, 0], "12", [0, -1]),
        ("dots_and_boxes(rows=1,columns=2)", [0, 2, 4, 5, 1, 3, 6], "1212212", [-1, 1]),
    ],
)
def test_games_worked_by_hand(game, moves, movers, rewards):
    env = two_player(game)
    env.reset()
    for move, mover in zip(moves, movers, strict=True):
        assert (env.agent_selection, env.last()[2]) == (f"player_{mover}", False)
        env.step(move)
    assert (list(env.rewards.values()), all(env.terminations.values())) == (rewards, True)
