"""The functions and variables that a user's code can reach, found by the names in it."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from enum import Enum
from functools import cache, partial
from itertools import islice
from pathlib import Path
from types import CodeType, FunctionType, MemberDescriptorType, ModuleType, SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from tttlab.usercode.bytecode import lines_of, names_read
from tttlab.usercode.stubs import Button, Value

ATOMS = (int, float, complex, str, bytes, range, type(None), np.generic, Enum)
MISSING = object()
"""The value of a variable that has none."""

_STANDARD_LIBRARY = Path(os.__file__).resolve().parent
_PACKAGE = Path(__file__).resolve().parents[1]
_FOR_USERS = {_PACKAGE / "course_examples.py", _PACKAGE / "course" / "protocol.py"}
_IMPLICIT = {"__call__", "__getitem__", "__setitem__", "__hash__", "__eq__", "__str__", "__iter__"}
_WRAPPED = ("__self__", "__func__", "__wrapped__", "fget", "func", "args", "keywords")
_ITEMS_SEEN = 32  # the rest of a table is more of the same


@cache
def is_users_file(file: str) -> bool:
    path = Path(file).resolve()
    if path.is_relative_to(_PACKAGE):
        return path in _FOR_USERS
    is_installed = "site-packages" in path.parts or "dist-packages" in path.parts
    return not (is_installed or file.startswith("<frozen") or _STANDARD_LIBRARY in path.parents)


def is_users(thing: Any) -> bool:
    """Whether a function, a class or a module is no library's."""
    if isinstance(thing, FunctionType):
        return is_users_file(thing.__code__.co_filename)
    module = thing if isinstance(thing, ModuleType) else sys.modules.get(thing.__module__)
    if module is None or module.__name__ == "__main__":
        return True
    return is_users_file(getattr(module, "__file__", None) or "<frozen")


def is_users_object(thing: Any) -> bool:
    if isinstance(thing, (*ATOMS, type, ModuleType)):
        return False
    return isinstance(thing, SimpleNamespace | Button | Value) or is_users(type(thing))


class Variable(NamedTuple):
    """A global, an attribute, a slot or a variable of a closure."""

    name: str
    value: Any  # when it was found
    get: Callable[[], Any]
    set: Callable[[Any], None]
    holder: Any


def _put(holder: Any, name: str, value: Any) -> None:
    kind: Any = type if isinstance(holder, type) else object  # so that a frozen one allows it
    if value is _get(holder, name):
        return
    if type(holder) is dict and value is MISSING:
        del holder[name]
    elif type(holder) is dict:
        holder[name] = value
    elif value is MISSING:
        kind.__delattr__(holder, name)
    else:
        kind.__setattr__(holder, name, value)


def _get(holder: Any, name: str) -> Any:
    if type(holder) is dict:
        return holder.get(name, MISSING)
    if isinstance(holder, type):
        return vars(holder).get(name, MISSING)
    try:
        return object.__getattribute__(holder, name)
    except (AttributeError, ValueError):  # an empty slot or cell
        return MISSING


def variable(holder: Any, name: str) -> Variable:
    """The one of that name in a namespace, a class or an object."""
    return Variable(
        name, _get(holder, name), partial(_get, holder, name), partial(_put, holder, name), holder
    )


def names_in(home: Any) -> Any:
    """The variables of a namespace or a class."""
    return vars(home) if isinstance(home, type) else home


@cache
def slots_of(cls: Any) -> list[str]:
    slotted = (vars(each) for each in cls.__mro__ if "__slots__" in vars(each))
    return [name for own in slotted for name in own if type(own[name]) is MemberDescriptorType]


def attributes(thing: Any) -> dict[str, Any]:
    """Those of an object itself, with its slots."""
    slots = {name: _get(thing, name) for name in slots_of(thing.__class__)}
    filled = {name: value for name, value in slots.items() if value is not MISSING}
    return getattr(thing, "__dict__", {}) | filled


class Reach:
    """It follows names through globals, closures, attributes and containers."""

    def __init__(self, roots: Iterable[Any], homes: Iterable[Any] = ()) -> None:
        """All that is in `homes`, which are namespaces or classes, counts as named."""
        self.roots = list(roots)
        self.functions: list[FunctionType] = []
        self.variables: list[Variable] = []  # those that hold data
        self.objects: list[Any] = []  # of the user's classes
        self.named_functions: list[Variable] = []
        self.homes: list[Any] = []
        """The namespaces and classes, in which the code can make new variables."""
        self.libraries: list[Any] = []
        """The modules, functions and objects that are not the user's."""
        self.reads: set[str] = set()
        self.constants: list[Any] = []
        self._names = set(_IMPLICIT)
        self._holders: list[tuple[Any, set[str]]] = []  # each with the names not yet followed
        self._seen: dict[int, Any] = {}

        for home in homes:
            self._hold(home)
            self._names |= {name for name in names_in(home) if not name.startswith(("__", "_abc_"))}
        for root in self.roots:
            self._visit(root)
        while found := list(self._new_variables()):
            for each in found:
                self._add(each)

    @property
    def codes(self) -> list[CodeType]:
        return [function.__code__ for function in self.functions]

    def _new_variables(self) -> Iterator[Variable]:
        for holder, unfollowed in self._holders:
            for name in sorted(self._names & unfollowed):
                unfollowed.remove(name)
                yield variable(holder, name)

    def _add(self, found: Variable) -> None:
        if isinstance(found.value, FunctionType):
            self.named_functions.append(found)
        elif isinstance(found.value, type):
            self._names.add("__init__")
        elif not isinstance(found.value, ModuleType) and not hasattr(type(found.value), "__get__"):
            self.variables.append(found)
        self._visit(found.value)

    def _hold(self, home: Any) -> None:
        if not any(home is each for each in self.homes):
            self.homes.append(home)
            self._holders.append((home, set(names_in(home))))

    def _visit(self, thing: Any) -> None:
        if isinstance(thing, ATOMS):
            self.constants.append(thing)
            return
        if id(thing) in self._seen or thing is MISSING or isinstance(thing, np.ndarray):
            return
        self._seen[id(thing)] = thing
        if isinstance(thing, dict | list | set | deque | tuple):
            items = islice(thing.values() if isinstance(thing, dict) else thing, _ITEMS_SEEN)
            for item in items:
                if len(thing) <= _ITEMS_SEEN or not isinstance(item, ATOMS):
                    self._visit(item)
            self._visit(getattr(thing, "default_factory", None))
        if is_users_object(thing):
            self.objects.append(thing)
            self._visit(type(thing))
            self._holders.append((thing, set(attributes(thing))))
        elif isinstance(thing, FunctionType) and is_users(thing):
            self._visit_function(thing)
        elif isinstance(thing, ModuleType) and is_users(thing):
            self._hold(vars(thing))
        elif isinstance(thing, type) and is_users(thing) and not issubclass(thing, Enum):
            for cls in filter(is_users, thing.__mro__):
                self._hold(cls)
        elif not isinstance(thing, dict | list | set | deque | tuple):
            self.libraries.append(thing)
            is_ours = type(thing).__module__.startswith("tttlab")
            if not is_ours and not isinstance(thing, type | ModuleType):
                for part in _WRAPPED if callable(thing) or hasattr(thing, "__get__") else ():
                    self._visit(getattr(thing, part, None))

    def _visit_function(self, function: FunctionType) -> None:
        code = function.__code__
        self.functions.append(function)
        self.reads |= names_read(code)
        for line in lines_of(code):
            self._names |= line.loads | line.stores
            self.constants += line.constants
        self._hold(function.__globals__)
        self._holders.append((vars(function), set(vars(function))))
        self._visit(function.__defaults__)
        self._visit(function.__kwdefaults__)
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            self._add(variable(cell, "cell_contents")._replace(name=name))
