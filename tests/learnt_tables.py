"""Small learners as people write them, which save their tables in their own marks."""

import random
from collections import defaultdict

LINES = ((0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6))


def free(board):
    return [n for n, cell in enumerate(board) if cell == "."]


def put(board, field, mark):
    return board[:field] + mark + board[field + 1 :]


def has_won(board, mark):
    return any(board[a] == board[b] == board[c] == mark for a, b, c in LINES)


def q_learning(marks, starters, games, seed=0, rewards=(1, 0, -1), wrong_next_board=False):
    """Values by board and move. It plays `marks`, and a random player has the other, if any."""
    rng, q = random.Random(seed), defaultdict(dict)
    win, draw, loss = rewards
    for _ in range(games):
        board, mark, made = "." * 9, rng.choice(starters), []
        while free(board) and not (has_won(board, "X") or has_won(board, "O")):
            move = rng.choice(free(board))
            if mark in marks:
                values = {n: q[board].get(n, 0.0) + rng.random() * 1e-9 for n in free(board)}
                move = move if rng.random() < 0.3 else max(values, key=values.get)
                made.append((mark, board, move))
            board, mark = put(board, move, mark), "XO"[mark == "X"]
        for own in marks:
            target = (
                win if has_won(board, own) else loss if has_won(board, "XO"[own == "X"]) else draw
            )
            for _, seen, move in reversed([each for each in made if each[0] == own]):
                old = q[seen].get(move, 0.0)
                q[seen][move] = old + 0.3 * (target - old)
                target = 0.9 * max(q[seen].get(n, 0.0) for n in free(seen))
                target = -target if wrong_next_board else target
    return dict(q)
