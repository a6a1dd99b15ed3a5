import sys
from fractions import Fraction as F
from functools import cache, partial
from importlib.util import find_spec

import numpy as np
import pytest
from support import after, board_after, needs, random_policy

import tttlab
from tttlab.course.tictactoe import RANDOM_POLICY
from tttlab.exact.ceilings import best_response, ceilings
from tttlab.exact.mistakes import losing_turn, mistakes
from tttlab.exact.outcomes import GRADES, chances, exploitability, grade, new_reach
from tttlab.game.rules import TICTACTOE
from tttlab.game.tables import tables_of

close = partial(pytest.approx, abs=1e-12)
BEST_FIRST = (F(191, 192), F(1, 192), 0)
FACTS = {
    "random": (
        lambda seat: RANDOM_POLICY,
        (F(737, 1260), F(8, 63), F(121, 420)),
        (F(121, 420), F(8, 63), F(737, 1260)),
    ),
    "minimax": (
        lambda seat: tttlab.minimax().chances,
        (F(75257, 77760), F(2503, 77760), 0),
        (F(2645, 3402), F(757, 3402), 0),
    ),
    "minimax, lowest": (
        lambda seat: tttlab.minimax(ties="lowest").chances,
        BEST_FIRST,
        (F(254, 315), F(61, 315), 0),
    ),
    "most wins": (
        lambda seat: np.eye(9)[best_response(TICTACTOE, seat, loss=-1e-9)[1]],
        BEST_FIRST,
        (F(887, 945), F(43, 945), F(1, 63)),
    ),
    "most wins unbeaten": (
        lambda seat: np.eye(9)[best_response(TICTACTOE, seat, loss=0, unbeaten=True)[1]],
        BEST_FIRST,
        (F(866, 945), F(79, 945), 0),
    ),
}


@pytest.mark.parametrize("seat", [0, 1])
@pytest.mark.parametrize("name", FACTS)
def test_known_results_against_random(name, seat):
    policy, *expected = FACTS[name]
    results = chances(TICTACTOE, policy(seat), RANDOM_POLICY, seat)
    assert list(results.values()) == pytest.approx([*expected[seat], 0, 0], abs=1e-13)


def test_ceilings():
    assert ceilings(TICTACTOE, 0) == pytest.approx([191 / 192] * 3, abs=1e-13)
    assert ceilings(TICTACTOE, 1) == pytest.approx([887 / 945, 866 / 945, 874 / 945], abs=1e-13)


def test_minimax_with_full_noise_is_random():
    assert tttlab.minimax(noise=1).chances == pytest.approx(RANDOM_POLICY)


def brute_force(policy, seat):
    """Chances, the shortest defeat and the best reply's gain, with none of our rules."""
    rows = dict(zip(tttlab.BOARDS, policy.tolist(), strict=True))
    own, forfeit = "XO"[seat], (np.eye(4)[3], 0, 1)

    @cache
    def walk(board):
        lines = [
            board[0:3],
            board[3:6],
            board[6:9],
            board[0::3],
            board[1::3],
            board[2::3],
            board[0::4],
            board[2:7:2],
        ]
        if "XXX" in lines or "OOO" in lines:
            return (np.eye(4)[0], np.inf, -1) if own * 3 in lines else (np.eye(4)[2], 0, 1)
        if "." not in board:
            return np.eye(4)[1], np.inf, 0
        mark = "X" if board.count("X") == board.count("O") else "O"
        weights = (
            rows[board] if mark == own else [(cell == ".") / board.count(".") for cell in board]
        )
        total, shortest, gains = np.zeros(4), np.inf, []
        for field, weight in enumerate(weights):
            if weight:
                following = board[:field] + mark + board[field + 1 :]
                result, length, gain = walk(following) if board[field] == "." else forfeit
                total, shortest = total + weight * result, min(shortest, length + 1)
                gains.append(weight * gain if mark == own else gain)
        return total, shortest, sum(gains) if mark == own else max(gains)

    return walk("." * 9)


def logged(policy):
    grade(tables_of(TICTACTOE), policy, new_reach(TICTACTOE), out := np.empty(len(GRADES)))
    return dict(zip(GRADES, out.tolist(), strict=True))


@pytest.mark.parametrize("seed", range(24))
def test_random_policies_agree_with_brute_force(seed):
    policy = random_policy(seed)
    table, metrics = tttlab.evaluate(policy), logged(policy)
    truths = [brute_force(policy, seat) for seat in (0, 1)]
    for seat, (name, row) in enumerate(table.iterrows()):
        expected, shortest, gain = truths[seat]
        for outcome, chance in zip(("win", "draw", "loss", "invalid"), expected, strict=True):
            assert [row[outcome], metrics[f"{name}/{outcome}"]] == close([chance, chance])
        assert exploitability(TICTACTOE, policy, seat) == close(gain)
        assert row["unbeatable"] == (shortest == np.inf)
        line = row["losing_line"] or []
        assert len(line) == (0 if row["unbeatable"] else shortest)
        assert all(policy[after(*line[:turn]), line[turn]] for turn in range(seat, len(line), 2))
    assert metrics["unbeatable"] == table["unbeatable"].all()
    assert metrics["win"] == close(np.mean([truth[0][0] for truth in truths]))
    assert metrics["exploitability"] == close(np.mean([truth[2] for truth in truths]))


def test_known_exploitabilities():
    lowest_free = np.eye(9)[RANDOM_POLICY.argmax(axis=1)]
    assert logged(RANDOM_POLICY)["exploitability"] == close(F(116101, 120960))
    assert logged(tttlab.minimax().chances)["exploitability"] == 0
    assert logged(lowest_free)["exploitability"] == 1


@pytest.fixture
def openspiel_game():
    if sys.platform == "win32":
        pytest.skip("OpenSpiel has no build for Windows")
    needs(find_spec("pyspiel"), "OpenSpiel")
    import pyspiel

    return pyspiel.load_game("tic_tac_toe")


def test_losing_lines_lose_in_openspiel(openspiel_game):
    verdicts = set()
    for seed in range(24):
        for seat, line in enumerate(tttlab.evaluate(random_policy(seed))["losing_line"]):
            if line is None:
                verdicts.add("unbeatable")
                continue
            state = openspiel_game.new_initial_state()
            for move in line[:-1]:
                assert move in state.legal_actions()
                state.apply_action(move)
            if line[-1] in state.legal_actions():
                assert state.child(line[-1]).returns()[seat] == -1
                verdicts.add("loses")
            else:
                assert state.current_player() == seat
                verdicts.add("invalid")
    assert verdicts == {"unbeatable", "loses", "invalid"}


@pytest.mark.slow
def test_the_logged_exploitability_is_openspiels(openspiel_game):
    from open_spiel.python.algorithms.exploitability import exploitability as referee
    from open_spiel.python.policy import Policy

    agent, games = tttlab.menace(), 5000
    rows = dict(
        zip(tttlab.BOARDS, tttlab.train_policy(agent, episodes=games).tolist(), strict=True)
    )

    class HalfTrained(Policy):
        def action_probabilities(self, state, player_id=None):
            row = rows[str(state).replace("\n", "").upper()]
            return {move: row[move] for move in state.legal_actions()}

    ours = tttlab.train(agent, episodes=games)["exact/exploitability"].iloc[-1]
    assert 0.1 < ours < 0.9
    assert ours == close(referee(openspiel_game, HalfTrained(openspiel_game, [0, 1])))


@pytest.mark.parametrize(
    ("before", "move", "kind", "chance", "cost", "right"),
    [
        ((0, 1, 3, 2), 4, None, 0, 0, None),  # still wins by force, so no mistake
        ((0, 4, 1), 8, "missed block", 1 / 63, 1, [2]),
        ((4,), 1, "allowed fork", 1 / 9, 1, [0, 2, 6, 8]),
        ((4,), 4, "taken field", 1 / 9, 1, [0, 2, 6, 8]),
        ((0, 1), 2, "missed forced win", 1 / 8, 1, [3, 4, 6]),
        ((0, 1, 3, 4), 2, "missed win", 1 / 48, 2, [6]),
    ],
)
def test_one_planted_mistake_is_found_and_named(before, move, kind, chance, cost, right):
    policy = tttlab.minimax(ties="lowest").chances.copy()
    policy[after(*before)] = np.eye(9)[move]
    found = mistakes(TICTACTOE, policy, len(before) % 2).costliest
    if right is None:
        assert found == []
    else:
        assert found == [(after(*before), move, kind, pytest.approx(chance), cost, right)], (
            board_after(*before)
        )


def test_the_losing_move_is_the_one_that_gave_up_the_draw():
    assert losing_turn(TICTACTOE, [4, 1, 0, 8, 6, 3, 2], 1) == 1
    assert losing_turn(TICTACTOE, [4, 0, 8, 4], 1) == 3
