"""Saves all that a user's code can change, tells whether it has, and puts it back in place.

A checkpoint asks a player some 12,000 questions, and `deepcopy` needs 30 ms for a Q table. So the
same containers are emptied and filled again, in loops that run in C.
"""

import array
import copy
import inspect
import operator
from collections import OrderedDict, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property, partial
from itertools import chain, compress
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
_LARGE = 32  # items. A container with more is a table, and all that it holds is part of that


def _each(function: Callable[..., object], *arguments: Iterable[Any]) -> None:
    deque(map(function, *arguments), maxlen=0)


def _are_same(now: Iterable[Iterable[Any]], then: Iterable[Iterable[Any]]) -> bool:
    return all(map(operator.is_, chain.from_iterable(now), chain.from_iterable(then)))


def _hold(kind: Any, containers: list[Any], contents: list[Any]) -> bool:
    """Whether they hold the very same things as those copies of their contents."""
    if list(map(kind.__len__, containers)) != list(map(len, contents)):
        return False
    return _are_same(containers, contents) and (
        not issubclass(kind, dict)
        or _are_same(map(kind.values, containers), map(dict.values, contents))
    )


class _Contents:
    """What some containers, arrays and variables held."""

    def __init__(self) -> None:
        self.containers: dict[Any, tuple[list[Any], list[Any]]] = {}  # with contents, by kind
        self.memories: list[memoryview] = []
        self.bytes: list[bytes] = []
        self.arrays: list[tuple[Any, Any]] = []  # those that are not one block of numbers
        self.variables: list[Variable] = []

    def add_container(self, kind: Any, container: Any) -> Any:
        content = dict(kind.items(container)) if issubclass(kind, dict) else list(container)
        containers, contents = self.containers.setdefault(kind, ([], []))
        containers.append(container)
        contents.append(content)
        return content

    def add_array(self, numbers: Any) -> None:
        if numbers.flags.c_contiguous and numbers.dtype.kind in "biuf" and numbers.size:
            self.memories.append(memoryview(numbers.reshape(-1).view(np.uint8)))
            self.bytes.append(numbers.tobytes())
        else:
            self.arrays.append((numbers, numbers.copy()))

    def restore(self) -> None:
        for kind, (containers, contents) in self.containers.items():
            _each(kind.clear, containers)
            _each(_FILL[kind], containers, contents)
        _each(operator.setitem, self.memories, [slice(None)] * len(self.bytes), self.bytes)
        for numbers, content in self.arrays:
            numbers[...] = content
        for each in self._rebound():
            each.set(each.value)

    @cached_property
    def _readers(self) -> tuple[list[Callable[[], Any]], list[Any]]:
        return [each.reader() for each in self.variables], [each.value for each in self.variables]

    def _rebound(self) -> Iterator[Variable]:
        readers, values = self._readers
        return compress(self.variables, map(operator.is_not, map(operator.call, readers), values))

    def share_changed(self, other: "_Contents") -> None:
        """Have `other` put back those containers and blocks of numbers too that differ now."""
        for kind, (containers, contents) in self.containers.items():
            for container, content in zip(containers, contents, strict=True):
                if not _hold(kind, [container], [content]):
                    shared = other.containers.setdefault(kind, ([], []))
                    shared[0].append(container)
                    shared[1].append(content)
        for memory, content in zip(self.memories, self.bytes, strict=True):
            if memory != content:
                other.memories.append(memory)
                other.bytes.append(content)

    def has_changed(self) -> bool:
        return (
            not all(_hold(kind, *both) for kind, both in self.containers.items())
            or list(map(bytes, self.memories)) != self.bytes
            or any(now.tobytes() != then.tobytes() for now, then in self.arrays)
            or any(self._rebound())
        )


class State:
    """All that is in a Reach, as it was when this was made."""

    def __init__(self, reach: Reach) -> None:
        self.generators: list[Any] = []
        self.is_opaque = False
        """Whether it holds an object of a library, such as a network, whose inside is not seen."""
        self._homes = [(home, set(names_in(home))) for home in reach.homes]
        self._small, self._tables = _Contents(), _Contents()
        self._sizes: list[tuple[Any, int]] = []  # of the tables that are dicts or lists
        # A class that the user has installed is the user's all the same.
        self._classes = {home for home in reach.homes if isinstance(home, type)}
        self._saved: dict[int, Any] = {}
        self._foreign: list[tuple[Callable[[Any], None], Any]] = []
        self._small.variables += reach.variables
        for each in reach.variables:
            self._save(each.value, False, each.set)
        for thing in (reach.root, *reach.objects, *reach.libraries, *reach.functions):
            self._save(thing, False)

    def restore(self) -> None:
        """Put everything back."""
        self._tables.restore()
        self.restore_quickly()

    def restore_quickly(self) -> None:
        """As `restore`, but tables only lose the rows that were added to them."""
        self._small.restore()
        for table, size in self._sizes:
            while len(table) > size:
                table.popitem() if isinstance(table, dict) else table.pop()
        for home, names in self._homes:
            for name in names_in(home).keys() - names:
                variable(home, name).set(MISSING)

    def has_changed(self) -> bool:
        """Whether anything has changed that `restore_quickly` would put back."""
        return (
            self._small.has_changed()
            or any(len(table) != size for table, size in self._sizes)
            or any(_has_new_names(home, names) for home, names in self._homes)
        )

    def have_tables_changed(self) -> bool:
        """Whether anything has changed that only `restore` puts back. It reads every entry."""
        return self._tables.has_changed()

    def expect_same_changes(self) -> None:
        """From now on `restore_quickly` also puts back the rows of tables that differ now."""
        self._tables.share_changed(self._small)

    def lend_copies(self) -> None:
        """Until the next `restore`, copies stand in for libraries' objects, such as a network.

        What is inside those cannot be put back, so it must not change.
        """
        size = len(self._saved)
        for put, original in list(self._foreign):
            try:
                put(copy.deepcopy(original, self._saved))
            except Exception:  # an open file, say
                self._foreign.remove((put, original))
        while len(self._saved) > size:  # forget what deepcopy added to its memo
            self._saved.popitem()

    def _save(self, thing: Any, in_table: bool, put: Callable[[Any], None] | None = None) -> None:
        """`put` would replace it in what holds it."""
        if isinstance(thing, (*ATOMS, type, ModuleType)) or id(thing) in self._saved:
            return
        is_own = is_users_object(thing) or type(thing) in self._classes
        known = (*_FILL, *GENERATORS, np.ndarray, array.array, tuple, frozenset, FunctionType)
        if is_own or isinstance(thing, known):
            self._saved[id(thing)] = thing
            self._save_items(thing, in_table)
            if is_own:
                self._save_attributes(thing, in_table)
        elif not _is_code(thing) and thing is not MISSING:
            self.is_opaque = True
            if put:
                self._foreign.append((put, thing))

    def _save_items(self, thing: Any, in_table: bool) -> None:
        if kind := next((kind for kind in _FILL if isinstance(thing, kind)), None):
            self._save_container(kind, thing, in_table)
        elif isinstance(thing, GENERATORS):
            self.generators.append(thing)
        elif isinstance(thing, np.ndarray | array.array):
            self._save_array(np.asarray(thing), in_table)
        elif isinstance(thing, FunctionType):
            for each in (thing.__defaults__, thing.__kwdefaults__, vars(thing)):
                self._save(each, in_table)
        elif isinstance(thing, tuple | frozenset):
            for item in thing:
                self._save(item, in_table or len(thing) > _LARGE)

    def _save_array(self, numbers: Any, in_table: bool) -> None:
        in_table |= numbers.size > _LARGE
        if numbers.flags.writeable:
            (self._tables if in_table else self._small).add_array(numbers)
        for item in numbers.flat if numbers.dtype.hasobject else ():
            self._save(item, in_table)

    def _save_container(self, kind: Any, container: Any, in_table: bool) -> None:
        if not in_table and len(container) > _LARGE:
            in_table = True
            if isinstance(container, dict | list):
                self._sizes.append((container, len(container)))
        content = (self._tables if in_table else self._small).add_container(kind, container)
        for key, item in content.items() if isinstance(content, dict) else enumerate(content):
            if not isinstance(item, ATOMS):
                put = None if kind is set else partial(kind.__setitem__, container, key)
                self._save(item, in_table, put)

    def _save_attributes(self, thing: Any, in_table: bool) -> None:
        contents = self._tables if in_table else self._small
        with suppress(TypeError):  # it has only slots
            names = vars(thing)
            for name, value in contents.add_container(dict, names).items():
                self._save(value, in_table, partial(names.__setitem__, name))
        for name in slots_of(thing.__class__):
            contents.variables.append(slot := variable(thing, name))
            self._save(slot.value, in_table, slot.set)


def _has_new_names(home: Any, names: set[str]) -> bool:
    """Python keeps notes of its own there, as `deepcopy` does in a class's `__slotnames__`."""
    now = names_in(home)
    return len(now) != len(names) and any(not each.startswith("__") for each in now.keys() ^ names)


def _is_code(thing: Any) -> bool:
    """Whether it is a library's function, or wraps one. What it wraps is saved by itself."""
    wrappers = (partial, np.ufunc, property)
    return inspect.isroutine(thing) or isinstance(thing, wrappers) or hasattr(thing, "__wrapped__")
