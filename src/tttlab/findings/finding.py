"""A fault, with what shows it and what mends it."""

from typing import NamedTuple

from tttlab.game import rules
from tttlab.game.rules import TICTACTOE

CODES = (
    "move_format",
    "keeps_live_board",
    "assumes_x_starts",
    "prefers_worse",
    "learns_nothing",
    "wrong_next_board",
    "one_seat",
    "never_hears_loss",
    "too_little_exploration",
    "learns_across_games",
    "narrow_opponent",
)
"""In the order in which they are shown: a fault comes before those that it can cause."""


class Finding(NamedTuple):
    code: str
    evidence: str
    mend: str


def inline(board: str) -> str:
    """A board for use in a sentence, such as X.O/.X./..."""
    return "/".join("".join(row) for row in TICTACTOE.grid(board.replace(" ", rules.EMPTY)))


def either(moves: list[int]) -> str:
    return " or ".join(map(str, moves))
