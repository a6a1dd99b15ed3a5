"""Every number that a player keeps, wherever and however it keeps it."""

from collections import deque
from collections.abc import Iterator, Mapping
from numbers import Real
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from tttlab.usercode.rng_state import GENERATORS

KeyPath = tuple[tuple[str, object], ...]
"""The way to a number. Each step is its kind and its name, key or index."""

Memory = dict[KeyPath, Any]
"""Each value is a number or, to save time, an array or a list of numbers."""

Changes = dict[KeyPath, tuple[float | None, float]]

ATTRIBUTE, KEY, INDEX, MEMBER = "attribute", "key", "index", "member"
_DEPTH = 7


def _children(thing: Any) -> Iterator[tuple[tuple[str, object], object]]:
    if isinstance(thing, Mapping):
        yield from (((KEY, repr(key)), value) for key, value in thing.items())
    elif isinstance(thing, set):
        yield from (((KEY, repr(key)), 1) for key in thing)
    elif isinstance(thing, list | deque | tuple):
        kind = MEMBER if isinstance(thing, tuple) else INDEX
        yield from (((kind, index), value) for index, value in enumerate(thing))
    elif isinstance(thing, FunctionType):
        cells = zip(thing.__code__.co_freevars, thing.__closure__ or (), strict=True)
        yield from (
            ((ATTRIBUTE, name), getattr(cell, "cell_contents", None)) for name, cell in cells
        )
    elif not isinstance(thing, (type, ModuleType, *GENERATORS)):
        names = [*getattr(thing, "__dict__", ()), *getattr(type(thing), "__slots__", ())]
        yield from (((ATTRIBUTE, name), getattr(thing, name, None)) for name in names)


def leaves(thing: Any, path: KeyPath, above: tuple[int, ...] = ()) -> Iterator[tuple[KeyPath, Any]]:
    """The numbers, arrays, flat lists and random generators in `thing`."""
    if thing is None or isinstance(thing, str | bytes | type) or id(thing) in above:
        return
    if isinstance(thing, (float, int, Real, *GENERATORS)):
        yield path, thing
    elif type(thing) is list and set(map(type, thing)) <= {int, float, np.float64}:
        yield path, thing.copy()
    elif hasattr(type(thing), "__array__") or hasattr(type(thing), "tolist"):
        array = np.array(thing.detach() if hasattr(thing, "detach") else thing)
        if array.dtype.kind in "iuf":
            yield path, array
    elif len(path) < _DEPTH:
        for step, child in _children(thing):
            yield from leaves(child, (*path, step), (*above, id(thing)))


def changes(before: Memory, after: Memory) -> Changes:
    """The numbers that differ, and those that are new and not 0. Their old value is None."""
    found: Changes = {}
    for path, new in after.items():
        old = before.get(path)
        if type(old) is type(new) and not isinstance(new, np.ndarray) and old == new:
            continue
        values, earlier = np.asarray(new, float), np.full(np.shape(new), np.nan)
        if old is not None and np.ndim(old) == values.ndim:
            common = tuple(map(slice, np.minimum(np.shape(old), values.shape).astype(int)))
            earlier[common] = np.asarray(old, float)[common]
        known = np.where(np.isnan(earlier), 0, earlier)
        differs = (values != known) & ~np.isnan(values)
        for index in map(tuple, np.argwhere(differs).tolist()):
            was = None if np.isnan(earlier[index]) else float(earlier[index])
            found[(*path, *((INDEX, each) for each in index))] = (was, float(values[index]))
    return found


def table_of(path: KeyPath) -> KeyPath | None:
    """What the entries of one table have in common. None for a number that is in no table."""
    if all(kind in (ATTRIBUTE, MEMBER) for kind, _ in path):
        return None
    return tuple((kind, None if kind in (KEY, INDEX) else name) for kind, name in path)


def spelled(path: KeyPath) -> str:
    """As the user would write it: self.q['X O      '][4]"""
    return "".join(f".{name}" if kind == ATTRIBUTE else f"[{name}]" for kind, name in path)[1:]
