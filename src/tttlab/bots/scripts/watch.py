"""Notes the calls that a script makes of its own functions, with all that each could see."""

import copy
import inspect
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import wraps
from types import CodeType, FunctionType
from typing import Any, NamedTuple

import numpy as np

from tttlab.bots.conventions import Cells, move_name
from tttlab.bots.scripts.boards import Path, paths, read_board
from tttlab.bots.scripts.memo import Memo, can_be_wrapped
from tttlab.usercode.reach import ATOMS, Variable, is_users, variable

_RECORDS_A_CALLER, _MOST_RECORDS = 60, 600
_CALLS_OF_A_HELPER = 300  # if none of as many has named a field, it is no longer watched
_SMALL = 20


class Seen(NamedTuple):
    """A value as it was at one moment."""

    value: Any  # a copy, if it is small
    key: Any  # equal for equal small values, and else for the same object
    is_small: bool = False
    form: str = ""
    cells: Cells = []  # noqa: RUF012 - none, if it is no board


def _seen(value: Any) -> Seen:
    size = 0 if isinstance(value, ATOMS) else _SMALL
    if isinstance(value, list | tuple | set | dict):
        size = len(value)
    elif isinstance(value, np.ndarray):
        size = value.size
    if size >= _SMALL:
        return Seen(value, id(value))
    return Seen(copy.copy(value), repr(value), True, *(read_board(value) or ()))


@dataclass
class Record:
    """One call."""

    arguments: dict[str, Any]  # those that were passed, by name
    owner: Any  # the object whose method it is, or None
    caller: tuple[CodeType, int]
    within: dict[CodeType, int]  # the watched functions that were running, and which call of each
    before: dict[Path, Seen]
    after: dict[Path, Seen] = field(default_factory=dict)
    answer: Any = None


@dataclass(eq=False)
class Watched:
    function: FunctionType
    records: list[Record] = field(default_factory=list)
    earlier: list[Record] = field(default_factory=list)  # those that were set aside
    latest: tuple[tuple[Any, ...], dict[str, Any]] = ((), {})  # the arguments of its last call
    when: int = 0  # that call's number among all calls
    calls: Counter[Any] = field(default_factory=Counter)
    answers: set[Any] = field(default_factory=set)

    def latest_arguments(self) -> dict[str, Any]:
        placed, named = self.latest
        return dict(inspect.signature(self.function).bind(*placed, **named).arguments)


def _snapshot(function: FunctionType, arguments: Mapping[str, Any]) -> dict[Path, Seen]:
    variables = {**arguments, **function.__globals__, **arguments}  # arguments first, and win
    return {
        path: _seen(value)
        for path, value in paths(variables)
        if not inspect.isroutine(value) or path[0] in arguments
    }


def _functions_in(namespaces: Iterable[dict[str, Any]]) -> list[Variable]:
    homes: list[Any] = list(namespaces)
    homes += {
        each: None
        for home in homes
        for each in home.values()
        if isinstance(each, type) and is_users(each)
    }
    found = []
    for home in homes:
        for name, value in list(vars(home).items() if isinstance(home, type) else home.items()):
            if isinstance(value, FunctionType) and not name.startswith("__"):
                inner = inspect.unwrap(value)
                if isinstance(inner, FunctionType) and is_users(inner) and can_be_wrapped(inner):
                    found.append(variable(home, name))
    return found


class Watch:
    def __init__(self) -> None:
        self.watched: dict[CodeType, Watched] = {}
        self.answers: dict[CodeType, Any] = {}
        """What each function that was called since the last prompt has answered last."""
        self.is_recording = True
        self.players: set[CodeType] | None = None
        """Once they are known, only these are watched."""
        self._running: dict[CodeType, Record | None] = {}
        self._wrappers: dict[Any, Variable] = {}  # each with what it stands in for
        self._memo = Memo()
        self.calls = 0

    def install(self, namespaces: list[dict[str, Any]]) -> None:
        """Watch the functions and methods that are there now."""
        self._memo.install(_functions_in(namespaces))
        for each in _functions_in(namespaces):
            is_wanted = self.players is None or inspect.unwrap(each.value).__code__ in self.players
            if is_wanted and each.value not in self._wrappers:
                self._wrappers[wrapper := self._around(each)] = each
                each.set(wrapper)

    def remove(self) -> None:
        for wrapper, each in self._wrappers.items():
            if each.get() is wrapper:
                each.set(each.value)
        self._wrappers.clear()

    def keep_to(self, players: set[CodeType]) -> None:
        """From the next `install` on, note nothing but the answers of these."""
        self.remove()
        self.players, self.is_recording = players, False

    def start_anew(self) -> None:
        self.players, self.is_recording = None, True
        for each in self.watched.values():
            each.records = []
        self.set_aside()

    def set_aside(self) -> None:
        """Keep the calls so far, such as those of training, apart from those to come."""
        for each in self.watched.values():
            each.earlier, each.records = each.records, []
            each.calls.clear()

    def take_back(self) -> None:
        for each in self.watched.values():
            each.earlier, each.records = [], each.earlier + each.records

    def at_prompt(self) -> dict[CodeType, Any]:
        """Return `answers`, and begin anew. A call that asks a person is not the bot's."""
        for code, record in self._running.items():
            if self.answers.get(code) is None:  # else it has moved for the bot before
                self.answers.pop(code, None)
            self.watched[code].records = [r for r in self.watched[code].records if r is not record]
        answers, self.answers = self.answers, {}
        return answers

    def _record(self, watched: Watched, placed: Any) -> Record | None:
        frame = sys._getframe(2)
        caller = (frame.f_code, frame.f_lineno)
        is_method = bool(placed) and hasattr(type(placed[0]), watched.function.__name__)
        owner = placed[0] if is_method and "." in watched.function.__qualname__ else None
        key = (caller, id(owner))
        watched.calls[key] += 1
        if watched.calls[key] > _RECORDS_A_CALLER or len(watched.records) >= _MOST_RECORDS:
            return None
        try:
            arguments = watched.latest_arguments()
        except TypeError:  # the call itself will say so
            return None
        before = _snapshot(watched.function, arguments)
        within = {code: self.watched[code].when for code in self._running}
        watched.records.append(Record(arguments, owner, caller, within, before))
        return watched.records[-1]

    def _around(self, held: Variable) -> Callable[..., Any]:
        inner, function = held.value, inspect.unwrap(held.value)
        code, calls = function.__code__, 0
        watched = self.watched.setdefault(code, Watched(function))
        # One that takes nothing may be a defaultdict's factory, which is pickled by its name.
        can_leave = bool(code.co_argcount) and self.players is None
        is_recursive = held.name in code.co_names

        @wraps(inner)
        def watching(*placed: Any, **named: Any) -> Any:
            nonlocal calls
            if code in self._running:
                return inner(*placed, **named)
            calls, self.calls = calls + 1, self.calls + 1
            watched.function, watched.latest, watched.when = function, (placed, named), self.calls
            record = self._record(watched, placed) if self.is_recording else None
            self._running[code] = record
            self.answers.setdefault(code, None)
            steps_aside = is_recursive and held.get() is watching
            if steps_aside:
                held.set(inner)
            try:
                answer = self.answers[code] = inner(*placed, **named)
            finally:
                del self._running[code]
                if steps_aside:
                    held.set(watching)
                if record:
                    record.after = _snapshot(function, record.arguments)
            if record:
                record.answer = _seen(answer).value
            if calls <= _CALLS_OF_A_HELPER:
                watched.answers.add(move_name(answer))
            elif can_leave and len(watched.answers) < 5 and held.get() is watching:
                held.set(inner)
            return answer

        return watching
