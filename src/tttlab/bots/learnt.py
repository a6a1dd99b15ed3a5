"""Recognises the tables in which a bot keeps what it has learnt."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from tttlab.bots.tables.keys import split_key
from tttlab.game.tictactoe import FIELDS

_NAMES = re.compile(r"^_?[qv]($|_|tab|val)|_q$|table|value|polic|weight|model|net|box|brain")
_LARGE = 100
_STARTING_VALUES = 3  # for a win, a loss and all else


def is_large(value: Any) -> bool:
    size = value.size if isinstance(value, np.ndarray) else isinstance(value, dict) and len(value)
    return size >= _LARGE


def is_table(name: str, value: Any) -> bool:
    is_named = bool(_NAMES.search(name.lower()))
    if isinstance(value, list):
        return is_named and len(value) >= _LARGE
    if not isinstance(value, dict | np.ndarray):
        return False
    is_scores = (len(value) if isinstance(value, dict) else value.size) in (2, 3)  # of outcomes
    return is_large(value) or (is_named and not is_scores)


def _entries(table: Any) -> Iterator[Any]:
    if isinstance(table, dict | list | np.ndarray):
        parts = table.values() if isinstance(table, dict) else getattr(table, "flat", table)
        for part in parts:
            yield from _entries(part)
    else:
        yield table if isinstance(table, int | float | np.number) else id(table)


def is_filled(table: Any, *, by_steps: bool) -> bool:
    """A table that is learnt `by_steps` soon holds other values than it began with."""
    if by_steps:
        seen = set()
        for entry in _entries(table):
            seen.add(entry)
            if len(seen) > _STARTING_VALUES:
                return True
        return False
    if not isinstance(table, dict):
        return any(_entries(table))
    # A new learner that has only made its first move may have an entry for each field.
    return len(table) > FIELDS or any(split_key(key) is None for key in table)


def empty(table: Any) -> None:
    if isinstance(table, dict):
        table.clear()
    elif isinstance(table, np.ndarray):
        table.fill(0)
    else:
        table[:] = [[0] * FIELDS if isinstance(table[0], list) else 0] * len(table)
