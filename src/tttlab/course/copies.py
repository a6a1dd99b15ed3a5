"""Throwaway copies of a player, one for every question.

A class may learn inside `field`, and keep what it learns on itself, on a class or in its module.
So every question goes to a fresh copy of all three.
"""

import copy
import random
from abc import ABCMeta
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from types import ModuleType
from typing import Any

import numpy as np

from tttlab.course.loading import GENERATORS
from tttlab.course.rewind import Rewinder, copied_parts

_Home = type | dict[str, Any]


def _is_data(name: str, value: object) -> bool:
    is_code = callable(value) or hasattr(value, "__get__") or isinstance(value, ModuleType)
    if is_code or name.startswith(("__", "_abc_")):
        return False
    try:
        copy.deepcopy(value)
    except Exception:  # an open file, say: it is shared with the copies
        return False
    return True


def homes_of(player: Any, namespaces: list[dict[str, Any]]) -> list[_Home]:
    """The user's modules, and the ordinary classes that they define."""
    modules = {namespace["__name__"] for namespace in namespaces}
    values = (value for namespace in namespaces for value in namespace.values())
    classes = [*type(player).__mro__, *(each for each in values if type(each) in (type, ABCMeta))]
    return [*namespaces, *(cls for cls in dict.fromkeys(classes) if cls.__module__ in modules)]


def _names(home: _Home) -> Mapping[str, Any]:
    return vars(home) if isinstance(home, type) else home


def _put(home: _Home, name: str, value: object) -> None:
    if isinstance(home, type):
        setattr(home, name, value)
    else:
        home[name] = value


def _drop_new_names(home: _Home, known: set[str]) -> None:
    for name in _names(home).keys() - known:
        if isinstance(home, type):
            delattr(home, name)
        else:
            del home[name]


def _keep_state(generator: Any, undo: ExitStack) -> None:
    if isinstance(generator, np.random.Generator):
        undo.callback(setattr, generator.bit_generator, "state", generator.bit_generator.state)
    elif hasattr(generator, "get_state"):
        undo.callback(generator.set_state, generator.get_state())
    else:
        undo.callback(generator.setstate, generator.getstate())


def set_attributes(
    player: Any, namespaces: list[dict[str, Any]], attributes: Mapping[str, object]
) -> None:
    """Set each on the player or, if that has none of the name, in its modules."""
    for name, setting in attributes.items():
        if hasattr(player, name):
            setattr(player, name, setting)
            continue
        for namespace in namespaces:
            if name in namespace:
                namespace[name] = setting


@contextmanager
def copies(
    player: Any, namespaces: list[dict[str, Any]], attributes: Mapping[str, object]
) -> Iterator[Callable[[], Any]]:
    """Yield a function that returns a fresh copy, with `attributes` set. Leave no trace after.

    A copy is good until the next one is made.
    """
    homes = homes_of(player, namespaces)
    slots = [
        (home, name, value)
        for home in homes
        for name, value in list(_names(home).items())
        if _is_data(name, value)
    ]
    data = (player, [value for _, _, value in slots])
    # The copies share the generators, or they would all draw the same number.
    generators = [part for part in copied_parts(data, {}) if isinstance(part, GENERATORS)]
    rewinder = Rewinder(data, shared=generators)
    known = [(home, set(_names(home))) for home in homes]

    def new_copy() -> Any:
        twin, values = rewinder.fresh()
        for home, names in known:
            _drop_new_names(home, names)
        for (home, name, _), value in zip(slots, values, strict=True):
            _put(home, name, value)
        set_attributes(twin, namespaces, attributes)
        return twin

    with ExitStack() as undo:
        for generator in (random, np.random, *generators):
            _keep_state(generator, undo)
        for slot in slots:
            undo.callback(_put, *slot)
        for home, names in known:
            undo.callback(_drop_new_names, home, names)
        yield new_copy
