"""Bots for the tests, as source text, and a grade by plain recursion to hold them to."""

from fractions import Fraction

PERFECT = """
from functools import cache

LINES = [(0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6)]


def free(board):
    return [n for n in range(9) if board[n] == " "]


def after(board, n):
    return board[:n] + "OX"[board.count(" ") % 2] + board[n + 1 :]


def is_won(board):
    return any(board[a] == board[b] == board[c] != " " for a, b, c in LINES)


@cache
def worth(board):
    if is_won(board):
        return -1
    return max((-worth(after(board, n)) for n in free(board)), default=0)


def best(board):
    board = "".join(board)
    return min(free(board), key=lambda n: worth(after(board, n)))


def worst(board):
    board = "".join(board)
    return max(free(board), key=lambda n: worth(after(board, n)))
"""
CENTRE_FIRST = 'def move(board):\n    return 4 if board[4] == " " else board.index(" ")\n'


def defined(source, name="move"):
    exec(source, names := {"__name__": "bot"})
    return names[name]


free, after, is_won, best = (defined(PERFECT, name) for name in ("free", "after", "is_won", "best"))
centre_first = defined(CENTRE_FIRST)


def true_results(move, seat, boards=(" " * 9,)):
    """Its wins and its losses against random. `move` gets all the boards of the game so far."""
    board = boards[-1]
    is_own_turn = (9 - board.count(" ")) % 2 == seat
    if is_won(board):
        return (0, 1) if is_own_turn else (1, 0)
    moves = [move(boards)] if is_own_turn and free(board) else free(board)
    results = [true_results(move, seat, (*boards, after(board, each))) for each in moves]
    return tuple(Fraction(sum(each[n] for each in results), len(results) or 1) for n in (0, 1))


def true_wins(move):
    """In each seat, for a function of the board."""
    return [float(true_results(lambda boards: move([*boards[-1]]), seat)[0]) for seat in (0, 1)]
