"""All that a function can read or change, so that it can be set for a question and put back."""

import dis
import os
import random
import sys
import sysconfig
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from enum import Enum
from functools import cache, partial
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from tttlab.bots.scenery import Button
from tttlab.course.loading import GENERATORS

_LIBRARIES = (
    *(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")),
    f"{Path(__file__).parents[1]}{os.sep}",
)
_COURSE = ("course_examples.py", "protocol.py")
_ATOMS = (int, float, str, bytes, type(None), np.generic, Enum)
_LARGE = 32
_IMPLICIT = {"__call__", "__getitem__", "__setitem__", "__hash__", "__eq__", "__str__", "__iter__"}


class Variable(NamedTuple):
    """A global, an attribute or a variable of a closure."""

    name: str
    value: Any  # when it was found
    set: Callable[[Any], None]
    get: Callable[[], Any]


def is_users(thing: Any) -> bool:
    """Whether a function, a class or a module is no library's."""
    if isinstance(thing, FunctionType):
        file = thing.__code__.co_filename
    else:
        module = thing if isinstance(thing, ModuleType) else sys.modules.get(thing.__module__)
        if module is None or module.__name__ == "__main__":
            return True
        file = getattr(module, "__file__", None) or "<frozen"
    return file.endswith(_COURSE) or not file.startswith((*_LIBRARIES, "<frozen"))


@cache
def _contents(code: CodeType) -> tuple[set[str], set[str], list[Any]]:
    """The names that it uses, those of them that it reads, and its constants."""
    names, constants = set(code.co_names), list(code.co_consts)
    reads = {op.argval for op in dis.get_instructions(code) if op.opname.startswith("LOAD_")
             and op.opcode in dis.hasname}  # fmt: skip
    for constant in constants:
        if isinstance(constant, CodeType):
            inner = _contents(constant)
            names, reads = names | inner[0], reads | inner[1]
            constants += [each for each in inner[2] if not isinstance(each, CodeType)]
        elif isinstance(constant, tuple | frozenset):
            constants += constant
    return names, reads | set(code.co_freevars), constants


def names_in(function: FunctionType) -> set[str]:
    return _contents(function.__code__)[0]


def _refill(container: Any, content: Any) -> None:
    if isinstance(container, list | np.ndarray):
        container[:] = content
    elif isinstance(container, deque):
        container.clear()
        container.extend(content)
    else:
        container.clear()
        container.update(content)


def _was_altered(container: Any, content: Any) -> bool:
    """Whether an entry that it had at first is now another."""
    if isinstance(container, np.ndarray):
        return bool(container.tobytes() != content.tobytes())
    if isinstance(container, dict):
        return any(container.get(key) is not value for key, value in content.items())
    return isinstance(container, list) and any(
        now is not then for now, then in zip(container, content, strict=False)
    )


class Reach:
    """It follows the names in the code, through globals, closures, attributes and containers."""

    def __init__(self, roots: Iterable[Any]) -> None:
        self.functions: list[FunctionType] = []
        self.variables: list[Variable] = []
        self.named_functions: list[Variable] = []
        self.reads: set[str] = set()
        self.constants: list[Any] = []
        self.generators: list[Any] = [random, np.random]
        self.uses_torch = False
        self._names = set(_IMPLICIT)
        self._holders: list[tuple[Any, Callable[[str, Any], None], set[str]]] = []
        self._seen: dict[int, Any] = {}
        self._caches: list[Any] = []
        self._small: list[tuple[Any, Any]] = []
        self._large: list[tuple[Any, Any]] = []
        self._growing: list[tuple[Any, int]] = []

        for root in roots:
            self._visit(root)
        while found := list(self._new_variables()):
            for variable in found:
                self._add(variable)

    def rewind(self, *, wholly: bool = False) -> None:
        """Put it back as it was found. Large tables only lose what was added, unless `wholly`."""
        for variable in self.variables:
            variable.set(variable.value)
        for container, content in self._small + self._large if wholly else self._small:
            _refill(container, content)
        for table, size in self._growing:
            while len(table) > size:
                table.popitem() if isinstance(table, dict) else table.pop()
        for memo in self._caches if wholly else ():
            memo.cache_clear()

    def has_learnt(self) -> bool:
        return any(_was_altered(*each) for each in self._large)

    def _new_variables(self) -> Iterator[Variable]:
        for names, put, done in self._holders:
            for name in sorted((self._names - done) & names.keys()):
                done.add(name)
                yield Variable(name, names[name], partial(put, name), partial(names.get, name))

    def _add(self, variable: Variable) -> None:
        is_code = isinstance(variable.value, FunctionType | ModuleType | type)
        if not is_code and not hasattr(type(variable.value), "__get__"):
            self.variables.append(variable)
        if isinstance(variable.value, FunctionType):
            self.named_functions.append(variable)
        if isinstance(variable.value, _ATOMS):
            self.constants.append(variable.value)
        if isinstance(variable.value, type):
            self._names.add("__init__")
        self._visit(variable.value)

    def _visit(self, thing: Any, in_large: bool = False) -> None:
        if isinstance(thing, _ATOMS) or id(thing) in self._seen:
            return
        self._seen[id(thing)] = thing
        package = thing.__name__ if isinstance(thing, ModuleType) else type(thing).__module__
        self.uses_torch |= package.startswith("torch")
        if isinstance(thing, GENERATORS):
            self.generators += [thing] * (not isinstance(thing, random.SystemRandom))
        elif isinstance(thing, dict | list | set | deque | tuple | np.ndarray):
            self._visit_container(thing, in_large)
        elif isinstance(thing, FunctionType):
            self._visit_function(thing)
        elif isinstance(thing, ModuleType):
            self._hold(vars(thing) if is_users(thing) else {})
        elif isinstance(thing, type):
            for cls in () if issubclass(thing, Enum) else filter(is_users, thing.__mro__):
                self._holders.append((vars(cls), partial(setattr, cls), set()))
        elif is_users(type(thing)) or isinstance(thing, SimpleNamespace | Button):
            self._visit(type(thing))
            if hasattr(thing, "__dict__"):
                self._hold(vars(thing))
                (self._large if in_large else self._small).append((vars(thing), dict(vars(thing))))
        else:  # a method, a property, a partial or a cached function
            self._caches += [thing] * hasattr(type(thing), "cache_clear")
            parts = ("__self__", "__func__", "__wrapped__", "fget", "func", "args", "keywords")
            if (
                isinstance(thing, MethodType | property)
                or callable(thing)
                or hasattr(thing, "__func__")
            ):
                for part in parts if not type(thing).__module__.startswith("tttlab") else ():
                    self._visit(getattr(thing, part, None))

    def _hold(self, names: dict[str, Any]) -> None:
        if not any(names is held for held, _, _ in self._holders):
            self._holders.append((names, names.__setitem__, set()))

    def _visit_container(self, thing: Any, in_large: bool) -> None:
        is_array = isinstance(thing, np.ndarray)
        if not in_large and (thing.size if is_array else len(thing)) > _LARGE:
            in_large = True
            self._growing += [(thing, len(thing))] * isinstance(thing, dict | list)
        if not isinstance(thing, tuple) and (
            not is_array or (thing.flags.writeable and thing.ndim)
        ):
            content = dict(thing) if isinstance(thing, dict) else thing.copy()
            (self._large if in_large else self._small).append((thing, content))
        for item in () if is_array else thing.values() if isinstance(thing, dict) else thing:
            if not isinstance(item, _ATOMS):
                self._visit(item, in_large)
            elif not in_large:
                self.constants.append(item)

    def _visit_function(self, function: FunctionType) -> None:
        self._visit(getattr(function, "__wrapped__", None))
        if not is_users(function):
            return
        self.functions.append(function)
        names, reads, constants = _contents(function.__code__)
        self._names |= names
        self.reads |= reads
        self.constants += [*constants, *(function.__defaults__ or ())]
        self._hold(function.__globals__)
        self._visit(function.__defaults__)
        for name, cell in zip(
            function.__code__.co_freevars, function.__closure__ or (), strict=True
        ):
            with suppress(ValueError):  # it has no value yet
                put, get = (partial(each, cell, "cell_contents") for each in (setattr, getattr))
                self._add(Variable(name, cell.cell_contents, put, get))
