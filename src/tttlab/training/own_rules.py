"""Keeps a user's rule that was written for tic-tac-toe from playing another game."""

from collections.abc import Iterator
from types import FunctionType

import numpy as np

from tttlab.agents.interface import game_of, parts
from tttlab.errors import InputError
from tttlab.game import tictactoe
from tttlab.game.rules import TICTACTOE
from tttlab.game.tables import tables_of
from tttlab.loop.ingredients import Ingredients, is_users
from tttlab.usercode.reach import words

_CONSTANTS = {name: getattr(tictactoe, name) for name in ("FIELDS", "FREE", "OPEN", "SUCCESSOR")}


def _constants_read(function: FunctionType) -> Iterator[str]:
    """Under their own names, as attributes of the toolkit, or renamed."""
    for word in words(function.__code__):
        value = function.__globals__.get(word, _CONSTANTS.get(word))
        for name, constant in _CONSTANTS.items():
            if value is constant and (word == name or name != "FIELDS"):  # any 9 is FIELDS
                yield name


def vetted(agent: object) -> bool:
    """Refuse a rule that uses the 3×3 constants on another game.

    Return whether its indices still need checking, as a 9 of its own cannot be seen here.
    """
    if (game := game_of(agent)) == TICTACTOE:
        return False
    functions = list(filter(is_users, Ingredients(map(type, parts(agent))).functions))
    uses = [
        f"{each.__qualname__} reads {name}" for each in functions for name in _constants_read(each)
    ]
    for part in parts(agent) if functions and tables_of(game).open != tictactoe.OPEN else ():
        for name, field in part._asdict().items():
            if isinstance(field, np.ndarray) and field.shape[:1] == (tictactoe.OPEN,):
                uses.append(f"{type(part).__name__}.{name} has OPEN rows")
    if uses:
        raise InputError(
            f"This rule cannot play {game}: {uses[0]}, which is a constant of {TICTACTOE}. A Table "
            "knows its game: use its `allowed`, `rules.moves` and the shape of its `values`."
        )
    return bool(functions)
