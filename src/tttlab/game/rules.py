"""The rules, on boards written as nine of X, O and '.', row by row. X moves first."""

from collections.abc import Sequence

SIDE = 3
FIELDS = SIDE * SIDE
EMPTY = "."
START = EMPTY * FIELDS
MARKS = "XO"
SEATS = ("first", "second")
LINES = ((0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6))


def turn(board: str) -> int:
    """How many moves have been made. Seat `turn % 2` moves next."""
    return FIELDS - board.count(EMPTY)


def winner(board: str) -> str | None:
    for a, b, c in LINES:
        if board[a] == board[b] == board[c] != EMPTY:
            return board[a]
    return None


def is_over(board: str) -> bool:
    return EMPTY not in board or winner(board) is not None


def free_fields(board: str) -> list[int]:
    return [field for field, mark in enumerate(board) if mark == EMPTY]


def after(board: str, field: int) -> str:
    return board[:field] + MARKS[turn(board) % 2] + board[field + 1 :]


def threats(board: str, mark: str) -> list[int]:
    """The free fields on which `mark` would complete a line."""
    return [f for f in free_fields(board) if winner(board[:f] + mark + board[f + 1 :]) == mark]


def rows(cells: Sequence[str]) -> list[Sequence[str]]:
    return [cells[start : start + SIDE] for start in range(0, FIELDS, SIDE)]
