"""Spares a bot's recursive search the calls that it has already made in the very same state.

Plain minimax meets each position some hundred times. A call is remembered under the pickle of its
arguments and of every variable that it can read. That is exact only for a call that changes
nothing, asks nobody and has no chance in it, so any other ends the remembering.
"""

import io
import pickle
from collections.abc import Callable
from functools import wraps
from inspect import isroutine, unwrap
from types import CodeType
from typing import Any

import numpy as np

from tttlab.usercode.bytecode import names_read, uses_itself
from tttlab.usercode.reach import MISSING, Reach, Variable, is_users_object, names_in
from tttlab.usercode.rng_state import may_draw
from tttlab.usercode.stubs import Stub

_MOST_BYTES = 3000  # past that, a key costs more than it saves
_MOST_PARTS = 4  # a move and a score, but no board, which the bot might go on to change


def can_be_wrapped(function: Any) -> bool:
    """What a function keeps on itself would land on its wrapper."""
    return not uses_itself(unwrap(function).__code__)


def _is_recursive(search: Variable, functions: list[Variable]) -> bool:
    names, count = set(names_read(search.value.__code__)), -1
    while len(names) > count:
        count = len(names)
        names.update(*(names_read(unwrap(f.value).__code__) for f in functions if f.name in names))
    return search.name in names


def _leaves(result: Any) -> list[Any]:
    if isinstance(result, dict | list | tuple):
        parts = result.values() if isinstance(result, dict) else result
        return [leaf for part in parts for leaf in _leaves(part)]
    return [result]


def _is_plain(result: Any) -> bool:
    leaves = _leaves(result)
    plain = int | float | str | np.generic | None
    return len(leaves) <= _MOST_PARTS and all(isinstance(leaf, plain) for leaf in leaves)


def _pickled(state: Any) -> bytes | None:
    pickler = pickle.Pickler(file := io.BytesIO())
    pickler.fast = True  # equal texts then give equal bytes, even if they are two objects
    try:
        pickler.dump(state)
    except Exception:  # it holds a lock or a lambda, say
        return None
    return file.getvalue() if file.tell() <= _MOST_BYTES else None


def _size(home: Any) -> int:
    names = names_in(home)
    return len(names) - ("__slotnames__" in names)  # which pickle adds to a class


def _watched_by(function: Any, arguments: tuple[Any, ...]) -> list[Callable[[], Any]] | None:
    """What reads all that a call depends on beside its arguments. None if that cannot be told."""
    reach = Reach([function, *arguments])
    if may_draw(reach) or reach.reads & {"input", "stdin"}:
        return None
    defaults = [(each.__defaults__, each.__kwdefaults__) for each in reach.functions]
    # An object is pickled whole, with the argument or the variable that holds it.
    data = [e for e in reach.variables if not isroutine(e.value) and not is_users_object(e.holder)]
    getters = [each.get for each in data if each.value is not MISSING]
    # A search may leave its move in a variable that does not exist before.
    return [lambda: defaults, lambda: list(map(_size, reach.homes)), *getters]


class Memo:
    """Its results outlive the functions, which a script makes anew each time that it is run."""

    def __init__(self) -> None:
        self._results: dict[CodeType, dict[bytes | None, bytes] | None] = {}

    def install(self, functions: list[Variable]) -> None:
        """Put a function that remembers into the variable of each recursive one."""
        for each in functions:
            is_new = not hasattr(each.value, "__wrapped__")
            if is_new and can_be_wrapped(each.value) and _is_recursive(each, functions):
                each.set(self._around(each))

    def _around(self, search: Variable) -> Callable[..., Any]:
        function, code = search.value, search.value.__code__
        results = self._results.setdefault(code, {})
        getters: list[Callable[[], Any]] = []

        def give_up() -> None:
            nonlocal results
            results = self._results[code] = None
            if search.get() is remembering:
                search.set(function)

        @wraps(function)
        def remembering(*placed: Any, **named: Any) -> Any:
            if results is not None and not getters:
                getters.extend(_watched_by(function, (*placed, *named.values())) or ())
            if results is None or not getters:
                give_up()
                return function(*placed, **named)
            before = _pickled((placed, named, [get() for get in getters]))
            if before in results:
                return pickle.loads(results[before])
            uses = Stub.window.uses
            result = function(*placed, **named)
            is_pure = before and before == _pickled((placed, named, [get() for get in getters]))
            if not is_pure or uses != Stub.window.uses or results is None:
                give_up()
            elif _is_plain(result):
                results[before] = pickle.dumps(result)
            elif not results:  # else it may be only the outermost call that answers at length
                give_up()
            return result

        return remembering
