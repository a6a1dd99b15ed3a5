"""Q-learning self-play in plain Python, as a careful programmer would write it."""

import random

import tttlab

LINES = tttlab.Rules().lines
OTHERS = [[[f for f in line if f != move] for line in LINES if move in line] for move in range(9)]


def train(episodes, alpha, epsilon):
    """Return each board's values, by move."""
    q, rng = {}, random.Random(0)
    for _ in range(episodes):
        board, pending = "." * 9, [None, None]
        for turn in range(9):
            side = turn % 2
            values = q.get(board)
            if values is None:
                values = q[board] = {f: 0.0 for f in range(9) if board[f] == "."}
            best = max(values.values())
            if pending[side]:
                earlier, move = pending[side]
                earlier[move] += alpha * (best - earlier[move])
            explore = rng.random() < epsilon
            move = rng.choice([*values] if explore else [f for f, v in values.items() if v == best])
            pending[side] = values, move
            mark = "XO"[side]
            board = board[:move] + mark + board[move + 1 :]
            won = turn >= 4 and any(board[a] == mark == board[b] for a, b in OTHERS[move])
            if won:
                break
        for (values, move), reward in ((pending[side], won), (pending[1 - side], -won)):
            values[move] += alpha * (reward - values[move])
    return q
