"""The functions, objects and classes that might be a player, where no call has shown one."""

import inspect
import re
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from types import FunctionType, ModuleType
from typing import Any

from tttlab.bots.conventions import Marks
from tttlab.bots.reading import Unreadable
from tttlab.bots.scripts import roles
from tttlab.bots.scripts.asking import Setting
from tttlab.bots.scripts.boards import Layout, members, paths
from tttlab.bots.scripts.searching import name_hints
from tttlab.bots.scripts.searching.code_hints import CodeHints
from tttlab.errors import suggest
from tttlab.game.tictactoe import START
from tttlab.usercode.reach import Reach, is_users, is_users_object
from tttlab.usercode.time_limit import FAILURES, Waits

USUAL = Marks("X", "O", " ")
_PLAYER_NAMES = re.compile(
    "best|m(in|ega|ini)_?i?max|negamax|alpha_?beta|mcts|choose|strateg|policy|smart|optimal|"
    "(^|_)(ai|bot|comp(?!et|ar|let)|cpu|agent)"
)
_CHORES = re.compile(
    "^(_?(print|draw(?!_move$)|show|display|render|check|is|has|save|load|reset|restart|init|setup|"
    "create|new|update|learn|train|fit|plot|test|run|start|main|clear|switch|undo|on)(_|$)|__(?!call))|"
    "human|user|winner|reward|train|^play_?(game|again)|simulat|rollout|playout|evaluat"
)
_BUILDING_SECONDS, _SEARCHING_SECONDS = 60, 45


def _words(name: str) -> str:
    return re.sub("(?<=[a-z])(?=[A-Z])", "_", name).lower()


@dataclass(eq=False)
class Candidate:
    name: str
    owner: Any  # a function, an object, or a class that is built for each mark
    method: str | None = None

    @property
    def is_likely(self) -> bool:
        return bool(_PLAYER_NAMES.search(_words(self.name.replace(".", "_"))))

    @property
    def is_chore(self) -> bool:
        """Whether it is not worth a try, unless it calls a player."""
        return bool(_CHORES.search(_words(self.name.rpartition(".")[2])))

    @property
    def is_for_course(self) -> bool:
        return self.method == "field" and hasattr(self.owner, "reward")

    @property
    def function(self) -> Any:
        return getattr(self.owner, self.method) if self.method else self.owner

    @cached_property
    def reach(self) -> Reach:
        return Reach([self.function, self.owner])

    @property
    def code(self) -> Any:
        return getattr(inspect.unwrap(self.function), "__code__", None)


class Builder:
    """Makes objects of a script's classes, once each, as a constructor may train or move first."""

    def __init__(self, setting: Setting, hints: CodeHints) -> None:
        self.setting, self.hints = setting, hints
        self._end = 0.0
        self._built: dict[Any, Any] = {}
        self.objects: list[roles.Role] = []
        """Those that a player may take: games, and records such as Player(name, mark)."""
        classes = list(filter(_is_class, setting.variables.values()))
        games = {type(each): each for each in setting.variables.values() if _holds_board(each)}
        for cls in classes:
            if cls in games or _PLAYER_NAMES.search(_words(cls.__name__)):
                continue
            with suppress(*FAILURES):
                if _holds_board(game := self.built(cls, self.ways(cls)[0], USUAL)):
                    games[cls] = game
        self.objects = [roles.given(game, f"a {cls.__name__}") for cls, game in games.items()]
        for cls in classes:
            with suppress(Unreadable):
                way = self.ways(cls)[0]
                is_record = all(each.is_chore for each in candidates_of("", cls))
                if is_record and any(role is roles.OWN for _, role in way):
                    self.objects.append(_holder(cls, way))

    def require_time(self) -> None:
        """Raise Unreadable once the search of a script has taken too long."""
        self._end = self._end or time.process_time() + _SEARCHING_SECONDS
        if time.process_time() > self._end and not self.setting.is_live:
            raise Unreadable(f"no way to ask its player was found in {_SEARCHING_SECONDS} s")

    def ways(self, owner: Any) -> list[roles.Arguments]:
        if not isinstance(owner, type):
            return [()]
        ways = name_hints.ways_to_call(owner, self.hints, self.objects, self.setting.pins.set)
        if ways := [way for way in ways if all(role is not roles.BOARD for _, role in way)]:
            return ways[:2]
        raise Unreadable(f"tttlab cannot tell what to build {owner.__name__} with")

    def built(self, cls: Any, way: roles.Arguments, marks: Marks) -> Any:
        placed, named = roles.split(way, roles.Question(START, Layout("list", marks)))
        key = (cls, *map(id, (*placed, *named.values())))
        if key not in self._built and cls.__new__ is not object.__new__:
            self._built[key] = cls(*placed, **named)
        elif key not in self._built:
            thing = cls.__new__(cls)
            with suppress(Waits):  # many a constructor ends by starting the game
                self.setting.limit.run(_BUILDING_SECONDS, thing.__init__, *placed, **named)
            self._built[key] = thing
        return self._built[key]

    def function(
        self, candidate: Candidate, way: roles.Arguments, marks: Marks
    ) -> Callable[..., Any]:
        owner = candidate.owner
        if isinstance(owner, type):
            owner = self.built(owner, way, marks)
        function: Callable[..., Any] = Candidate("", owner, candidate.method).function
        return function


def _is_class(value: Any) -> bool:
    return isinstance(value, type) and is_users(value) and not issubclass(value, Enum | Exception)


def _is_object(value: Any) -> bool:
    return is_users_object(value) and _is_class(type(value))


def _holds_board(thing: Any) -> bool:
    inside = paths(members(thing)) if _is_object(thing) else ()
    return any(len(path) < 3 and name_hints.board_in(path[-1], value) for path, value in inside)


def _holder(cls: type, way: roles.Arguments) -> roles.Role:
    def built(question: roles.Question) -> Any:
        placed, named = roles.split(way, question)
        return cls(*placed, **named)

    return roles.Role(f"a {cls.__name__} with its mark", built, holds_mark=True)


def candidates_of(name: str, value: Any) -> list[Candidate]:
    """A function is one, and an object or a class has one for each method."""
    if not _is_class(value) and not _is_object(value):
        return [Candidate(name, value)] if callable(value) else []
    classes = filter(is_users, (value if isinstance(value, type) else type(value)).__mro__)
    methods = dict.fromkeys(
        method
        for cls in classes
        for method, each in vars(cls).items()
        if isinstance(each, FunctionType | staticmethod | classmethod)
        and (method == "__call__" or not method.startswith("__"))
    )
    return [Candidate(f"{name}.{method}", value, method) for method in methods]


def _instances(cls: Any, variables: Mapping[str, Any]) -> dict[str, Any]:
    """Those in a variable, or in an attribute of an object that is, each under its first name."""
    found: dict[int, tuple[str, Any]] = {}
    for path, value in paths(variables):
        if type(value) is cls and len(path) < 3:
            name = cls.__name__ if path == ("self",) else ".".join(path)
            found.setdefault(id(value), (name, value))
    return dict(found.values())


def candidates_in(variables: Mapping[str, Any]) -> Iterator[Candidate]:
    """Also the functions of the user's modules that it has imported whole."""
    for name, value in list(variables.items()):
        if isinstance(value, ModuleType) and is_users(value):
            inner = {
                k: v
                for k, v in vars(value).items()
                if isinstance(v, FunctionType) and k not in variables
            }
            yield from (Candidate(f"{name}.{c.name}", c.owner) for c in candidates_in(inner))
        elif _is_class(value):
            for owner_name, owner in (_instances(value, variables) or {name: value}).items():
                yield from candidates_of(owner_name, owner)
        elif isinstance(value, FunctionType) or hasattr(type(value), "cache_clear"):
            function = inspect.unwrap(value)
            if isinstance(function, FunctionType) and is_users(function):
                yield Candidate(name, value)


def named(name: str, variables: Mapping[str, Any]) -> Any:
    """What NAME stands for: a list of candidates, or else its value."""
    first, *path = name.split(".")
    if first not in variables:
        known = [each for each in variables if not each.startswith("__")]
        raise Unreadable(f"it defines no {first}.{suggest(first, known)}", needs_glue=False)
    owner, value = None, variables[first]
    for attribute in path:
        # A script's own object may be trained, and a new one would not be.
        if _is_class(value) and len(made := _instances(value, variables)) == 1:
            (value,) = made.values()
        if not hasattr(value, attribute):
            message = f"{first} has no {attribute}.{suggest(attribute, dir(value))}"
            raise Unreadable(message, needs_glue=False)
        owner, value = value, getattr(value, attribute)
    if (_is_class(owner) or _is_object(owner)) and inspect.isroutine(value):
        return [Candidate(name, owner, path[-1])]
    made = _instances(value, variables) if _is_class(value) else {}
    return [c for each in (made or {name: value}).items() for c in candidates_of(*each)] or value
