from fractions import Fraction as F
from functools import cache

import numpy as np
import pytest
from support import after, board_after, random_policy

import tttlab
from tttlab.exact.ceilings import best_response, ceilings
from tttlab.exact.mistakes import losing_turn, mistakes
from tttlab.exact.outcomes import chances, grade, new_reach
from tttlab.game.fieldsets import RANDOM_POLICY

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
        lambda seat: best_response(seat, loss=-1e-9)[1],
        BEST_FIRST,
        (F(887, 945), F(43, 945), F(1, 63)),
    ),
    "most wins unbeaten": (
        lambda seat: best_response(seat, loss=0, unbeaten=True)[1],
        BEST_FIRST,
        (F(866, 945), F(79, 945), 0),
    ),
}


@pytest.mark.parametrize("seat", [0, 1])
@pytest.mark.parametrize("name", FACTS)
def test_known_results_against_random(name, seat):
    policy, *expected = FACTS[name]
    results = chances(policy(seat), RANDOM_POLICY, seat)
    assert list(results.values()) == pytest.approx([*expected[seat], 0, 0], abs=1e-13)


def test_ceilings():
    assert ceilings(0) == pytest.approx([191 / 192] * 3, abs=1e-13)
    assert ceilings(1) == pytest.approx([887 / 945, 866 / 945, 874 / 945], abs=1e-13)


def test_minimax_with_full_noise_is_random():
    assert tttlab.minimax(noise=1).chances == pytest.approx(RANDOM_POLICY)


def brute_force(policy, seat):
    """Chances and the length of the shortest defeat, from boards alone, with none of our rules."""
    rows = dict(zip(tttlab.BOARDS, policy.tolist(), strict=True))
    own = "XO"[seat]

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
            return (np.eye(4)[0], np.inf) if own * 3 in lines else (np.eye(4)[2], 0)
        if "." not in board:
            return np.eye(4)[1], np.inf
        mark = "X" if board.count("X") == board.count("O") else "O"
        weights = (
            rows[board] if mark == own else [(cell == ".") / board.count(".") for cell in board]
        )
        total, shortest = np.zeros(4), np.inf
        for field, weight in enumerate(weights):
            if weight:
                free = board[field] == "."
                result, length = (
                    walk(board[:field] + mark + board[field + 1 :]) if free else (np.eye(4)[3], 0)
                )
                total, shortest = total + weight * result, min(shortest, length + 1)
        return total, shortest

    return walk("." * 9)


def test_random_policies_agree_with_brute_force_and_lose_their_lines_in_openspiel():
    pyspiel = pytest.importorskip("pyspiel")
    verdicts = set()
    for seed in range(24):
        policy = random_policy(seed)
        table = tttlab.evaluate(policy)
        grade(policy, new_reach(), logged := np.empty(9))
        assert logged[8] == table["unbeatable"].all()
        for seat, (_, row) in enumerate(table.iterrows()):
            expected, shortest = brute_force(policy, seat)
            assert row[["win", "draw", "loss", "invalid"]].tolist() == pytest.approx(
                expected, abs=1e-12
            )
            assert logged[4 * seat : 4 * seat + 4] == pytest.approx(expected, abs=1e-12)
            assert row["unbeatable"] == (shortest == np.inf)
            if (line := row["losing_line"]) is None:
                verdicts.add("unbeatable")
                continue
            assert len(line) == shortest
            assert all(
                policy[after(*line[:turn]), line[turn]] for turn in range(seat, len(line), 2)
            )
            state = pyspiel.load_game("tic_tac_toe").new_initial_state()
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
    found = mistakes(policy, len(before) % 2)
    if right is None:
        assert found == []
    else:
        assert found == [(after(*before), move, kind, pytest.approx(chance), cost, right)], (
            board_after(*before)
        )


def test_the_losing_move_is_the_one_that_gave_up_the_draw():
    assert losing_turn([4, 1, 0, 8, 6, 3, 2], 1) == 1
    assert losing_turn([4, 0, 8, 4], 1) == 3
