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

ATOMS = (int, float, complex, str, bytes, range, type(None), np.generic, Enum)
MISSING = object()
"""The value of a variable that has none."""

_STANDARD_LIBRARY = Path(os.__file__).resolve().parent
_PACKAGE = Path(__file__).resolve().parents[1]
_FOR_USERS = {_PACKAGE / "course_examples.py", _PACKAGE / "course" / "protocol.py"}
_CONTAINERS = (dict, list, set, deque, tuple)
_WRAPPED = ("__self__", "__func__", "__wrapped__", "fget", "func", "args", "keywords")
_ITEMS_SEEN = 32  # the rest of a table is more of the same


def words(code: CodeType) -> Iterator[str]:
    """Whatever may name a global, an attribute or a module, here or in a nested function."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from words(constant)
        elif isinstance(constant, str):
            yield constant  # as in getattr(module, "NAME")


@cache
def _is_users_file(file: str) -> bool:
    path = Path(file).resolve()
    if path.is_relative_to(_PACKAGE):
        return path in _FOR_USERS
    is_installed = "site-packages" in path.parts or "dist-packages" in path.parts
    return not (is_installed or file.startswith("<frozen") or _STANDARD_LIBRARY in path.parents)


def is_users(thing: Any) -> bool:
    """Whether a function, a class or a module is the user's own, and not a library's."""
    if isinstance(thing, FunctionType):
        return _is_users_file(thing.__code__.co_filename)
    module = thing if isinstance(thing, ModuleType) else sys.modules.get(thing.__module__)
    if module is None or module.__name__ == "__main__":
        return True
    return _is_users_file(getattr(module, "__file__", None) or "<frozen")


def is_users_object(thing: Any) -> bool:
    """Whether it is an instance of one of the user's classes."""
    if isinstance(thing, (*ATOMS, type, ModuleType)):
        return False
    return isinstance(thing, SimpleNamespace) or is_users(type(thing))


class Variable(NamedTuple):
    """A global, an attribute, a slot or the contents of a closure's cell."""

    holder: Any  # a namespace, a class or an object
    name: str
    value: Any  # when it was found

    def reader(self) -> Callable[[], Any]:
        """What gives its present value. For most variables that runs in C."""
        if type(self.holder) is dict or isinstance(self.holder, type):
            return partial(names_in(self.holder).get, self.name, MISSING)
        return self._attribute

    def get(self) -> Any:
        return self.reader()()

    def _attribute(self) -> Any:
        try:
            return object.__getattribute__(self.holder, self.name)
        except (AttributeError, ValueError):  # an empty slot or cell
            return MISSING

    def set(self, value: Any) -> None:
        holder, name = self.holder, self.name
        kind: Any = type if isinstance(holder, type) else object  # so that a frozen one allows it
        if value is self.get():
            return
        if type(holder) is dict and value is MISSING:
            del holder[name]
        elif type(holder) is dict:
            holder[name] = value
        elif value is MISSING:
            kind.__delattr__(holder, name)
        else:
            kind.__setattr__(holder, name, value)


def variable(holder: Any, name: str) -> Variable:
    """The variable of that name in a namespace, a class or an object, with its present value."""
    return Variable(holder, name, Variable(holder, name, MISSING).get())


def names_in(home: Any) -> Any:
    """The variables of a namespace or a class."""
    return vars(home) if isinstance(home, type) else home


@cache
def slots_of(cls: Any) -> list[str]:
    slotted = (vars(each) for each in cls.__mro__ if "__slots__" in vars(each))
    return [name for own in slotted for name in own if type(own[name]) is MemberDescriptorType]


class Reach:
    """It follows names through globals, closures, attributes and containers."""

    def __init__(self, root: Any, homes: Iterable[Any] = ()) -> None:
        """All that is in `homes`, which are namespaces or classes, counts as named."""
        self.root = root
        self.names: set[str] = set()
        """Every name in the code that can be reached."""
        self.functions: list[FunctionType] = []
        self.variables: list[Variable] = []
        self.objects: list[Any] = []  # of the user's classes
        self.homes: list[Any] = []
        """The namespaces and classes, in which the code can make new variables."""
        self.libraries: list[Any] = []
        """The modules, functions and objects that are not the user's."""
        self._holders: list[tuple[Any, set[str]]] = []  # each with the names not yet followed
        self._seen: dict[int, Any] = {}

        for home in homes:
            self._hold(home)
            self.names |= {name for name in names_in(home) if not name.startswith(("__", "_abc_"))}
        self._visit(root)
        while found := list(self._new_variables()):
            for each in found:
                self._add(each)

    def _new_variables(self) -> Iterator[Variable]:
        for holder, unfollowed in self._holders:
            for name in sorted(self.names & unfollowed):
                unfollowed.remove(name)
                yield variable(holder, name)

    def _add(self, found: Variable) -> None:
        self.variables.append(found)
        self._visit(found.value)

    def _hold(self, home: Any) -> None:
        if not any(home is each for each in self.homes):
            self.homes.append(home)
            self._holders.append((home, set(names_in(home))))

    def _visit(self, thing: Any) -> None:
        if isinstance(thing, (*ATOMS, np.ndarray)) or thing is MISSING or id(thing) in self._seen:
            return
        self._seen[id(thing)] = thing
        if isinstance(thing, _CONTAINERS):
            for item in islice(thing.values() if isinstance(thing, dict) else thing, _ITEMS_SEEN):
                self._visit(item)
            self._visit(getattr(thing, "default_factory", None))
        if is_users_object(thing):
            self.objects.append(thing)
            self._visit(type(thing))
            self._holders.append(
                (thing, {*getattr(thing, "__dict__", ()), *slots_of(thing.__class__)})
            )
        elif isinstance(thing, FunctionType | ModuleType | type) and is_users(thing):
            self._visit_code(thing)
        elif not isinstance(thing, _CONTAINERS):
            self._visit_library(thing)

    def _visit_code(self, thing: FunctionType | ModuleType | type) -> None:
        if isinstance(thing, FunctionType):
            self._visit_function(thing)
        elif isinstance(thing, ModuleType):
            self._hold(vars(thing))
        elif not issubclass(thing, Enum):
            for cls in filter(is_users, thing.__mro__):
                self._hold(cls)
                # Python calls methods such as __eq__ though no code names them.
                methods = (name for name, each in vars(cls).items() if type(each) is FunctionType)
                self.names.update(name for name in methods if name.startswith("__"))

    def _visit_function(self, function: FunctionType) -> None:
        self.functions.append(function)
        self.names.update(words(function.__code__))
        self._hold(function.__globals__)
        self._holders.append((vars(function), set(vars(function))))
        self._visit(function.__defaults__)
        self._visit(function.__kwdefaults__)
        for cell in function.__closure__ or ():
            self._add(variable(cell, "cell_contents"))

    def _visit_library(self, thing: Any) -> None:
        """A bound method, a cache or a property may wrap something of the user's."""
        self.libraries.append(thing)
        is_ours = type(thing).__module__.startswith("tttlab")
        wraps = callable(thing) or hasattr(thing, "__get__")
        if wraps and not is_ours and not isinstance(thing, type | ModuleType):
            for part in _WRAPPED:
                self._visit(getattr(thing, part, None))
