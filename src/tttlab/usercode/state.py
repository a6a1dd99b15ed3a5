"""Saves all that a user's code can change, and puts it back in place.

A checkpoint asks a player some 12,000 questions, and `deepcopy` needs 30 ms for a Q table. So the
same containers are emptied and filled again, in loops that run in C.
"""

import array
import copy
import operator
from collections import OrderedDict, deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from tttlab.usercode.reach import (
    ATOMS,
    MISSING,
    Reach,
    Variable,
    is_users_object,
    names_in,
    slots_of,
    variable,
)
from tttlab.usercode.rng_state import GENERATORS

# A subclass comes before its base.
_FILL: dict[Any, Any] = {
    OrderedDict: OrderedDict.update,
    dict: dict.update,
    list: list.extend,
    set: set.update,
    deque: deque.extend,
    bytearray: bytearray.extend,
}
_LARGE = 32


def _each(function: Callable[..., object], *arguments: Iterable[Any]) -> None:
    deque(map(function, *arguments), maxlen=0)


class _Contents:
    """What some containers, arrays and slots held."""

    def __init__(self) -> None:
        self.containers: dict[Any, tuple[list[Any], list[Any]]] = {kind: ([], []) for kind in _FILL}
        self.memories: list[memoryview] = []
        self.bytes: list[bytes] = []
        self.arrays: list[tuple[Any, Any]] = []  # those that are not one block of numbers
        self.slots: list[Variable] = []

    def add_container(self, kind: Any, container: Any) -> Any:
        content = dict(kind.items(container)) if issubclass(kind, dict) else list(container)
        self.containers[kind][0].append(container)
        self.containers[kind][1].append(content)
        return content

    def add_array(self, numbers: Any) -> None:
        if numbers.flags.c_contiguous and numbers.dtype.kind in "biuf" and numbers.size:
            self.memories.append(memoryview(numbers.reshape(-1).view(np.uint8)))
            self.bytes.append(numbers.tobytes())
        else:
            self.arrays.append((numbers, numbers.copy()))

    def restore(self) -> None:
        for kind, (containers, contents) in self.containers.items():
            if containers:
                _each(kind.clear, containers)
                _each(_FILL[kind], containers, contents)
        _each(operator.setitem, self.memories, [slice(None)] * len(self.bytes), self.bytes)
        for numbers, content in self.arrays:
            numbers[...] = content
        for slot in self.slots:
            slot.set(slot.value)

    def is_altered(self) -> bool:
        """Whether an entry that was there at first is now another."""
        for kind, (containers, contents) in self.containers.items():
            for now, then in zip(containers, contents, strict=True):
                if issubclass(kind, dict):
                    now, then = [now.get(key) for key in then], then.values()
                if kind is not set and any(map(operator.is_not, now, then)):
                    return True
        return (
            b"".join(self.memories) != b"".join(self.bytes)
            or any(now.tobytes() != then.tobytes() for now, then in self.arrays)
            or any(slot.get() is not slot.value for slot in self.slots)
        )


class State:
    """All that is in a Reach, as it was when this was made."""

    def __init__(self, reach: Reach) -> None:
        self._variables = reach.variables
        self._homes = [(home, set(names_in(home))) for home in reach.homes]
        self._caches = [each for each in reach.libraries if hasattr(type(each), "cache_clear")]
        self._small, self._large = _Contents(), _Contents()
        self._sizes: list[tuple[Any, int]] = []  # of the large dicts and lists
        self._classes = {home for home in reach.homes if isinstance(home, type)}
        """A class that the user has installed is the user's all the same."""
        self._plain: dict[int, Any] = {}
        self._foreign: list[tuple[Callable[[Any], None], Any]] = []
        self.generators: list[Any] = []
        for each in reach.variables:
            self._save(each.value, False, each.set)
        for thing in (*reach.roots, *reach.objects, *reach.libraries, *reach.functions):
            self._save(thing, False)

    def restore(self) -> None:
        """Put everything back."""
        self._large.restore()
        self.restore_quickly()
        for home, names in self._homes:
            for name in names_in(home).keys() - names:
                variable(home, name).set(MISSING)

    def restore_quickly(self) -> None:
        """As `restore`, but large tables only lose what was added, and new variables stay."""
        for each in self._variables:
            each.set(each.value)
        self._small.restore()
        for table, size in self._sizes:
            while len(table) > size:
                table.popitem() if isinstance(table, dict) else table.pop()

    def restore_but_caches(self) -> None:
        """As `restore`, but a dict that was small keeps all that it has gained, if that is much."""
        dicts = self._small.containers[dict][0]
        caches = [(each, dict(each)) for each in dicts if len(each) > 4 * _LARGE]
        self.restore()
        for cache, content in caches:
            cache.update(content)

    def clear_caches(self) -> None:
        """Empty those of `functools`."""
        for cache in self._caches:
            cache.cache_clear()

    def has_learnt(self) -> bool:
        """Whether something has changed that `restore_quickly` leaves."""
        return self._large.is_altered()

    def lend_copies(self) -> None:
        """Until the next `restore`, copies stand in for libraries' objects, such as a network.

        What is inside those cannot be put back, so it must not change.
        """
        size = len(self._plain)
        for put, original in list(self._foreign):
            try:
                put(copy.deepcopy(original, self._plain))
            except Exception:  # an open file, say
                self._foreign.remove((put, original))
        while len(self._plain) > size:  # forget what deepcopy added to its memo
            self._plain.popitem()

    def _save(self, thing: Any, is_large: bool, put: Callable[[Any], None] | None = None) -> None:
        """`put` would replace it in what holds it."""
        if isinstance(thing, (*ATOMS, type, ModuleType)) or id(thing) in self._plain:
            return
        kind = next((kind for kind in _FILL if isinstance(thing, kind)), None)
        is_array = isinstance(thing, np.ndarray | array.array)
        is_own = is_users_object(thing) or type(thing) in self._classes
        holds = isinstance(thing, (tuple, frozenset, FunctionType, *GENERATORS))
        if not (kind or is_array or is_own or holds):
            if put and thing is not MISSING and not hasattr(thing, "__self__"):
                self._foreign.append((put, thing))
            return
        self._plain[id(thing)] = thing
        if isinstance(thing, GENERATORS):
            self.generators.append(thing)
        elif is_array:
            self._save_array(np.asarray(thing), is_large)
        elif isinstance(thing, FunctionType):
            for each in (thing.__defaults__, thing.__kwdefaults__, vars(thing)):
                self._save(each, is_large)
        elif kind:
            self._save_container(kind, thing, is_large)
        elif holds:
            for item in thing:
                self._save(item, is_large or len(thing) > _LARGE)
        if is_own:
            self._save_attributes(thing, is_large)

    def _save_array(self, numbers: Any, is_large: bool) -> None:
        is_large |= numbers.size > _LARGE
        if numbers.flags.writeable:
            (self._large if is_large else self._small).add_array(numbers)
        for item in numbers.flat if numbers.dtype.hasobject else ():
            self._save(item, is_large)

    def _save_container(self, kind: Any, container: Any, is_large: bool) -> None:
        if not is_large and len(container) > _LARGE:
            is_large = True
            if isinstance(container, dict | list):
                self._sizes.append((container, len(container)))
        content = (self._large if is_large else self._small).add_container(kind, container)
        for key, item in content.items() if isinstance(content, dict) else enumerate(content):
            if not isinstance(item, ATOMS):
                put = None if kind is set else partial(kind.__setitem__, container, key)
                self._save(item, is_large, put)

    def _save_attributes(self, thing: Any, is_large: bool) -> None:
        contents = self._large if is_large else self._small
        with suppress(TypeError):  # it has only slots
            names = vars(thing)
            for name, value in contents.add_container(dict, names).items():
                self._save(value, is_large, partial(names.__setitem__, name))
        for name in slots_of(thing.__class__):
            contents.slots.append(slot := variable(thing, name))
            self._save(slot.value, is_large, slot.set)
