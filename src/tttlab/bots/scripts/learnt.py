"""Recognises the tables in which a bot keeps what it has learnt, by what is in them."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

import numpy as np

from tttlab.bots.scripts.boards import paths, read_board
from tttlab.bots.tables.keys import split_key
from tttlab.game.tictactoe import FIELDS

_LARGE = 100


def _entries(table: Any, depth: int = 4) -> Iterator[Any]:
    if isinstance(table, np.ndarray):
        yield from table.flat
    elif isinstance(table, dict | list) and depth:
        for part in table.values() if isinstance(table, dict) else table:
            yield from _entries(part, depth - 1)
    else:
        yield table


def _is_fraction(entry: Any) -> bool:
    return isinstance(entry, float | np.floating) and bool(np.isfinite(entry)) and entry % 1 != 0


def is_table(value: Any) -> bool:
    """Whether it is large, a set of weights, or a dict that is keyed by boards or still empty."""
    if not isinstance(value, dict | list | np.ndarray) or (
        read_board(value) and not isinstance(value, np.ndarray)
    ):
        return False
    entries = list(islice(_entries(value), _LARGE))
    if isinstance(value, dict):
        return len(entries) in (0, _LARGE) or any(split_key(key) for key in islice(value, 3))
    return len(entries) == _LARGE or (
        isinstance(value, np.ndarray) and any(map(_is_fraction, entries))
    )


def is_filled(table: Any) -> bool:
    """Whether it holds more than it began with, or than looking things up would have added."""
    if isinstance(table, dict) and len(table) <= FIELDS and all(map(split_key, table)):
        return False
    return not is_constant(table) or (isinstance(table, dict) and any(_entries(table)))


def is_constant(table: Any) -> bool:
    entries = _entries(table)
    first = next(entries, None)
    return all(entry == first for entry in entries)


def has_values(table: Any) -> bool:
    """Whether it holds fractions, as what is learnt does, and a search's memo does not."""
    return is_table(table) and any(map(_is_fraction, islice(_entries(table), 10**6)))


def learnt_tables(variables: Mapping[str, Any]) -> list[Any]:
    """A script's tables of values, or else its large ones of boards. A list is more often a log."""
    held = [value for _, value in paths(variables) if isinstance(value, dict | np.ndarray)]
    held = [each for each in held if is_table(each) and is_filled(each)]
    large = (each for each in held if isinstance(each, dict) and len(each) >= _LARGE)
    of_moves = [table for table in large if any(map(split_key, islice(table, 3)))]
    return [each for each in held if has_values(each) and not is_constant(each)] or of_moves


def empty(table: Any) -> None:
    if isinstance(table, dict):
        table.clear()
    elif isinstance(table, np.ndarray):
        table.fill(0)
    else:
        table[:] = [[0] * FIELDS if isinstance(table[0], list) else 0] * len(table)
