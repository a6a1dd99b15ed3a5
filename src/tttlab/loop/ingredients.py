"""All that numba would build into a function's machine code, found by following its names.

numba freezes every value that the code can reach: globals, closures, defaults and attributes of
modules, in nested functions too. A digest of them all tells whether old machine code is still true.
"""

import enum
import hashlib
import inspect
import marshal
import sys
from collections.abc import Iterable, Mapping
from types import FunctionType, ModuleType
from typing import NamedTuple, TypeGuard

import numpy as np

from tttlab.game.tables import Game
from tttlab.usercode.reach import words

_LIBRARIES = {"numpy", "numba", *sys.stdlib_module_names}
_PLAIN = (type(None), int, float, complex, str, bytes, range, slice, np.dtype, Game)
_CLASS_PARTS = ("_fields", "__members__")  # of NamedTuples and Enums


def _package(value: object) -> str:
    name = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", "")
    return str(name).partition(".")[0]


def _is_own_function(value: object) -> TypeGuard[FunctionType]:
    return isinstance(value, FunctionType) and _package(value) not in _LIBRARIES


def is_users(function: FunctionType) -> bool:
    return _package(function) != "tttlab"


def _name_in_library(value: object) -> str | None:
    module, name = (str(getattr(value, key, "")) for key in ("__module__", "__name__"))
    found = _package(value) in _LIBRARIES and getattr(sys.modules.get(module), name, None) is value
    return f"{module}.{name}" if found else None


def _members(holder: type | ModuleType) -> dict[str, object]:
    if isinstance(holder, ModuleType):
        return {} if _package(holder) in ("numpy", "numba") else vars(holder)
    bases = [base for base in reversed(holder.__mro__) if _package(base) not in _LIBRARIES]
    members = {name: getattr(holder, name, None) for base in bases for name in vars(base)}
    return {name: each for name, each in members.items() if not inspect.isdatadescriptor(each)}


def methods(cls: type) -> dict[str, FunctionType]:
    return {
        name: member
        for name, member in _members(cls).items()
        if not name.startswith("__") and _is_own_function(member)
    }


def _may_extend_numba(function: FunctionType) -> bool:
    """Its module can have told numba to compile other code than that which it names."""
    imported = function.__globals__.values()
    return any(
        isinstance(each, ModuleType | FunctionType) and _package(each) == "numba"
        for each in imported
    )


def _described(value: object, refers_to: list[object]) -> str:
    """Data as text. Anything else leaves a gap, and is added to `refers_to`."""
    if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
        content = hashlib.sha256(value.tobytes()).hexdigest()
        return f"{type(value)} {value.dtype} {value.shape} {value.strides} {content}"
    if isinstance(value, enum.Enum):
        return _described([type(value), value.name, value.value], refers_to)
    if isinstance(value, _PLAIN):
        return repr(value)
    if isinstance(value, Mapping):
        return _described(list(value.items()), refers_to)
    if isinstance(value, tuple | list):
        named = [type(value)] if hasattr(value, "_fields") else []
        return f"({', '.join(_described(each, refers_to) for each in [*named, *value])})"
    refers_to.append(value)
    return "?"


class Binding(NamedTuple):
    """What something holds now: its data as text, and the code that it refers to."""

    text: str
    refers_to: list[object]


class Ingredients:
    def __init__(self, roots: Iterable[object]) -> None:
        """Follow these functions, classes and values as they are now."""
        self.functions: list[FunctionType] = []
        self.classes: list[type] = []
        self.opaque: list[object] = []
        """What cannot be seen into, such as a function that numba has compiled already."""
        self.bindings: dict[tuple[object, str], Binding] = {}
        """By function, class or module, and the name of its attribute."""
        self._met: list[object] = []
        self._numbers: dict[int, int] = {}
        self._words: set[str] = set()

        start = self._binding(tuple(roots))
        followed = 0
        while followed < len(self._met):
            while followed < len(self._met):
                self._follow(self._met[followed])
                followed += 1
            self._read_attributes()

        whole = [
            (name, text, [self._numbers[id(each)] for each in refers_to])
            for (_, name), (text, refers_to) in [((None, ""), start), *self.bindings.items()]
        ]
        self.digest = hashlib.sha256(repr(whole).encode()).hexdigest()[:20]

    def _follow(self, item: object) -> None:
        held: tuple[object, ...]
        if _is_own_function(item):
            self.functions.append(item)
            named = dict.fromkeys(words(item.__code__))
            self._words.update(named)
            held = (
                # Version 0 has no back references, which would vary with reference counts.
                marshal.dumps(item.__code__, 0),
                item.__defaults__,
                item.__kwdefaults__,
                [cell.cell_contents for cell in item.__closure__ or ()],
                {word: item.__globals__[word] for word in named if word in item.__globals__},
            )
            if _may_extend_numba(item):
                self.opaque.append(item)
        elif isinstance(item, type) and _package(item) not in _LIBRARIES:
            self.classes.append(item)
            parts = [getattr(item, part, None) for part in _CLASS_PARTS]
            held = (item.__module__, item.__qualname__, methods(item), *parts)
        elif isinstance(item, ModuleType):
            held = (item.__name__,)
        elif name := _name_in_library(item):
            held = (name,)
        else:
            self.opaque.append(item)
            return
        self.bindings[item, ""] = self._binding(held)

    def _read_attributes(self) -> None:
        """A module can be handed from function to function, so any word may be its attribute."""
        for holder in [each for each in self._met if isinstance(each, ModuleType | type)]:
            members = _members(holder)
            for word in sorted(self._words & members.keys()):
                if (holder, word) not in self.bindings:
                    self.bindings[holder, word] = self._binding(members[word])

    def _binding(self, value: object) -> Binding:
        refers_to: list[object] = []
        text = _described(value, refers_to)
        for item in refers_to:
            if id(item) not in self._numbers:
                self._numbers[id(item)] = len(self._met)
                self._met.append(item)
        return Binding(text, refers_to)
