"""Bots as people write them, each with one fault or none, and the finding that it should get."""

from functools import cache

import numpy as np

import tttlab
from tttlab.game.rules import TICTACTOE as GAME
from tttlab.game.rules import free_fields, turn

RANDOM = tttlab.as_policy("random")
ORDERS = [(4, 0, 2, 6, 8, 1, 3, 5, 7), (0, 2, 6, 8, 4, 1, 3, 5, 7), None]


def marks(board):
    return ("XO", "OX")[turn(board) % 2]


def after(board, field, mark=None):
    return board[:field] + (mark or marks(board)[0]) + board[field + 1 :]


def is_won(board):
    return any(board[a] == board[b] == board[c] != "." for a, b, c in GAME.lines)


def threats(board, mark):
    return [field for field in free_fields(board) if is_won(after(board, field, mark))]


def policy_of(choices):
    """`choices` gives the moves among which it picks at random."""
    policy = np.zeros_like(RANDOM)
    for row, board in zip(policy, tttlab.BOARDS, strict=True):
        moves = choices(board)
        row[moves] = 1 / len(moves)
    return policy


def rules(order, wins=True, blocks=True, blocks_first=False, looks_at_taken=False):
    def choices(board):
        own, other = marks(board)
        steps = [threats(board, own) * wins, threats(board, other) * blocks]
        free = free_fields(board)
        rest = free if order is None else [next(n for n in order if n in free)]
        rest = [4] if looks_at_taken else rest
        return next(moves for moves in [*steps[:: -1 if blocks_first else 1], rest] if moves)

    return policy_of(choices)


def search(depth=9, discount=0.9, sign=1, scores_for=None, ties="lowest"):
    @cache
    def value(board, left):
        """For the player who has just moved."""
        if is_won(board) or "." not in board or not left:
            return float(is_won(board))
        return -discount * max(value(after(board, n), left - 1) for n in free_fields(board))

    def choices(board):
        side = -1 if scores_for not in (None, marks(board)[0]) else sign
        left = depth - 1 if depth < 9 else 9 - turn(board)
        values = {n: side * value(after(board, n), left) for n in free_fields(board)}
        best = [n for n in values if values[n] == max(values.values())]
        return best[:1] if ties == "lowest" else best

    return policy_of(choices)


def cases():
    """A name, what makes the policy, and the code that should come first."""
    yield "random", lambda: RANDOM, "learns_nothing"
    yield "highest field", lambda: policy_of(lambda b: free_fields(b)[-1:]), "learns_nothing"
    yield "scores all alike", lambda: search(sign=0), "learns_nothing"
    for ties in ("lowest", "random"):
        for name, settings, code in [
            ("perfect", {}, None),
            ("no depth in its score", {"discount": 1}, "slow_win"),
            ("min for max", {"sign": -1}, "prefers_worse"),
            ("scores for X", {"scores_for": "X"}, "one_seat"),
            ("scores for O", {"scores_for": "O"}, "one_seat"),
            ("depth 1", {"depth": 1}, "ignores_threats"),
            ("depth 2", {"depth": 2}, "allows_forks"),
            ("depth 4", {"depth": 4}, "allows_forks"),
        ]:
            yield f"{name}, {ties}", lambda s=settings, t=ties: search(**s, ties=t), code
    for order in ORDERS:
        for name, settings, code in [
            ("wins and blocks", {}, "allows_forks"),
            ("never blocks", {"blocks": False}, "ignores_threats"),
            ("only blocks", {"wins": False}, "misses_wins"),
            ("blocks first", {"blocks_first": True}, "misses_wins"),
        ]:
            yield f"{name}, {order}", lambda s=settings, o=order: rules(o, **s), code
    yield "centre, free or not", lambda: rules(None, looks_at_taken=True), "invalid_moves"
    yield "still explores", lambda: 0.7 * search() + 0.3 * RANDOM, "misses_wins"
    for seat in (0, 1):
        sound = np.array([turn(board) % 2 == seat for board in tttlab.BOARDS])[:, None]
        yield f"knows seat {seat}", lambda s=sound: np.where(s, search(), RANDOM), "one_seat"
