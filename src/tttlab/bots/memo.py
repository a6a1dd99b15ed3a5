"""Spares a bot's recursive search the calls that it has already made in the very same state.

Plain minimax meets each position some hundred times. A call is remembered under the pickle of its
arguments and of every variable that the bot can read. That is exact only for a call that changes
nothing and draws no random number, so any other ends the remembering.
"""

import io
import pickle
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from inspect import isroutine
from types import FunctionType
from typing import Any

import numpy as np

from tttlab.bots.dice import Dice, may_hide_draws
from tttlab.bots.reach import Reach, Variable, names_in

_MOST_BYTES = 3000  # past that, a key costs more than it saves
_MOST_PARTS = 4  # a move and a score, but no board, which the bot might go on to change


class SearchDraws(BaseException):
    """Chance has a say within the search, so the bot must be asked again with no memo."""


def _is_worth_a_memo(function: FunctionType, functions: list[Variable]) -> bool:
    """It comes back to itself, reads no clock on the way, and does not prune."""
    called, is_recursive = [function], False
    for caller in called:
        if may_hide_draws(names := names_in(caller)):
            return False
        callees = [each.value for each in functions if each.name in names]
        is_recursive |= function in callees
        called += [each for each in callees if each not in called]
    return is_recursive and "beta" not in function.__code__.co_varnames


def _leaves(result: Any) -> list[Any]:
    if isinstance(result, dict | list | tuple):
        parts = result.values() if isinstance(result, dict) else result
        return [leaf for part in parts for leaf in _leaves(part)]
    return [result]


def _is_plain(result: Any) -> bool:
    leaves = _leaves(result)
    plain = int | float | str | np.generic | None
    return len(leaves) <= _MOST_PARTS and all(isinstance(leaf, plain) for leaf in leaves)


class _Memo:
    def __init__(self, reach: Reach, dice: Dice) -> None:
        self._variables = [each.get for each in reach.variables if not isroutine(each.value)]
        self._dice = dice
        self._defaults = [(f.__defaults__, f.__kwdefaults__) for f in reach.functions]
        self._depth = 0
        self.has_drawn = False

    def _state(self, *arguments: Any) -> bytes | None:
        pickler = pickle.Pickler(state := io.BytesIO())
        pickler.fast = True  # equal texts then give equal bytes, even if they are two objects
        try:
            pickler.dump((arguments, self._defaults, [get() for get in self._variables]))
        except Exception:  # it holds a lock or a lambda, say
            return None
        return state.getvalue() if state.tell() <= _MOST_BYTES else None

    def _call(self, function: FunctionType, placed: Any, named: Any) -> Any:
        """The dice are slow to look at, so only the outermost call does."""
        dice = None if self._depth else self._dice.state()
        self._depth += 1
        try:
            return function(*placed, **named)
        finally:
            self._depth -= 1
            if dice is not None and dice != self._dice.state():
                self.has_drawn = True
                raise SearchDraws

    def around(self, search: Variable) -> Callable[..., Any]:
        results: dict[bytes | None, bytes] = {}

        @wraps(search.value)
        def remembering(*placed: Any, **named: Any) -> Any:
            if (state := self._state(placed, named)) in results:
                return pickle.loads(results[state])
            result = self._call(search.value, placed, named)
            if state and state == self._state(placed, named) and _is_plain(result):
                results[state] = pickle.dumps(result)
            else:
                search.set(search.value)
            return result

        return remembering


@contextmanager
def memoised(reach: Reach, dice: Dice) -> Iterator[None]:
    """Raise SearchDraws if anything that the bot has answered within this may be wrong."""
    memo = _Memo(reach, dice)
    hides_state = dice.is_secret or any(map(vars, reach.functions))
    for each in () if hides_state else reach.named_functions:
        if _is_worth_a_memo(each.value, reach.named_functions):
            each.set(memo.around(each))
    try:
        yield
    finally:
        for each in reach.named_functions:
            each.set(each.value)
    if memo.has_drawn:  # a bare `except` has caught it
        raise SearchDraws
