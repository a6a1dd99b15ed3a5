"""A fault of an agent, with what shows it and what fixes it."""

from typing import NamedTuple

import numpy as np

from tttlab.game.rules import EMPTY, TICTACTOE, Rules
from tttlab.game.tables import Game, Integers, legal, tables_of

CODES = (
    "move_format",
    "invalid_moves",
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
    "misses_wins",
    "ignores_threats",
    "allows_forks",
    "slow_win",
)
"""In the order in which they are shown: a fault comes before those that it can cause."""

LEAST_EXPLORATION = 0.007  # a little below an epsilon of 0.01


class Finding(NamedTuple):
    code: str
    evidence: str
    fix: str


def inline(board: str, game: Game = TICTACTOE) -> str:
    """A position's text for use in a sentence, such as X.O/.X./..."""
    if not isinstance(game, Rules):
        return f"`{board}`"
    return "/".join("".join(row) for row in game.grid(board.replace(" ", EMPTY)))


def either(moves: list[int], game: Game = TICTACTOE) -> str:
    return " or ".join(str(game.move_names[move]) for move in moves)


def hardly_explores(game: Game, visits: Integers) -> bool:
    """Whether, where it has been most, a typical move can have been chosen only by exploring."""
    # Its first two moves, as the first may be fixed on purpose, and later ones often tie.
    early = np.flatnonzero(tables_of(game).turn < 4)
    busiest = early[np.argsort(-visits[early].sum(axis=1), kind="stable")[:20]]
    tries = [visits[position, legal(game, position)] for position in busiest]
    explored = sum(len(each) * np.median(each) for each in tries)
    return bool(explored <= LEAST_EXPLORATION * visits[busiest].sum())
