"""The functions, objects and classes that might be a player, each with its ways to be called."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum
from types import FunctionType, ModuleType
from typing import Any

from tttlab.bots import roles
from tttlab.bots.clues import Clues
from tttlab.bots.conventions import Marks
from tttlab.bots.leash import Leash, Stopped, Waits
from tttlab.bots.live_boards import holds_board
from tttlab.bots.reach import is_users
from tttlab.bots.reading import Pins, Unreadable
from tttlab.errors import suggest

PLAYER_NAMES = re.compile(
    "best|m(in|ega|ini)_?i?max|negamax|alpha_?beta|mcts|choose|strateg|policy|smart|optimal|"
    "(^|_)(ai|bot|comp(?!et|ar|let)|cpu|agent)"
)
_CHORES = re.compile(
    "^(_?(print|draw(?!_move$)|show|display|render|check|is|has|save|load|reset|restart|init|setup|create|"
    "new|update|learn|train|fit|plot|test|run|start|main|clear|switch|undo|on)(_|$)|__(?!call))|"
    "human|user|winner|reward|train|^play_?(game|again)|simulat|rollout|playout|evaluat"
)
_BUILDING_SECONDS = 60


def _words(name: str) -> str:
    return re.sub("(?<=[a-z])(?=[A-Z])", "_", name).lower()


@dataclass
class Setting:
    """All that a search for a reading has to go on."""

    leash: Leash
    pins: Pins
    clues: Clues = field(default_factory=Clues)
    objects: list[roles.Role] = field(default_factory=list)
    may_yet_train: bool = False  # more of the script can be run
    has_main_to_run: bool = False
    seeks_learner: bool = False  # the script trains one, and the user has named no player
    built: dict[Any, Any] = field(default_factory=dict)  # a constructor may train, or move first


@dataclass(eq=False)
class Player:
    name: str
    owner: Any  # a function, an object, or a class that is built for each mark
    method: str | None = None

    @property
    def is_likely(self) -> bool:
        return bool(PLAYER_NAMES.search(_words(self.name.replace(".", "_"))))

    @property
    def is_for_course(self) -> bool:
        return self.method == "field" and hasattr(self.owner, "reward")

    @property
    def code(self) -> Any:
        function = getattr(self.owner, self.method) if self.method else self.owner
        return getattr(getattr(function, "__wrapped__", function), "__code__", None)

    @property
    def asks_person(self) -> bool:
        return "input" in getattr(self.code, "co_names", ())

    def is_among(self, functions: list[FunctionType]) -> bool:
        return any(function.__code__ is self.code for function in functions)

    def ways_to_build(self, setting: Setting) -> list[roles.Arguments]:
        if not isinstance(self.owner, type):
            return [()]
        ways = roles.ways_to_call(self.owner, setting.clues, setting.objects, setting.pins.set)
        if ways := [way for way in ways if all(role is not roles.BOARD for _, role in way)]:
            return ways[:2]
        raise Unreadable(f"tttlab cannot tell what to build {self.owner.__name__} with")

    def function(self, way: roles.Arguments, marks: Marks, setting: Setting) -> Callable[..., Any]:
        owner = self.owner
        if isinstance(owner, type):
            placed, named = roles.split(way, roles.Question(None, marks, [], []))
            key = tuple(map(id, (owner, *placed, *named.values())))
            if key not in setting.built:
                setting.built[key] = _built(owner, placed, named, setting.leash)
            owner = setting.built[key]
        function: Callable[..., Any] = getattr(owner, self.method) if self.method else owner
        return function


def _built(cls: Any, placed: list[Any], named: dict[str, Any], leash: Leash) -> Any:
    if cls.__new__ is not object.__new__:
        return cls(*placed, **named)
    thing = cls.__new__(cls)
    with suppress(Waits):  # many a constructor ends by starting the game
        leash.run(_BUILDING_SECONDS, thing.__init__, *placed, **named)
    return thing


def _is_class(value: Any) -> bool:
    return isinstance(value, type) and is_users(value) and not issubclass(value, Enum | Exception)


def _is_object(value: Any) -> bool:
    return not isinstance(value, type | ModuleType) and _is_class(type(value))


def games_in(variables: Mapping[str, Any], setting: Setting) -> list[roles.Role]:
    """One object of each class that holds a board. Where the script has made none, one is made."""
    games = {type(value): value for value in variables.values() if holds_board(value)}
    for cls in filter(_is_class, list(variables.values())):
        with suppress(Exception, SystemExit, Stopped):
            if cls not in games and not PLAYER_NAMES.search(_words(cls.__name__)):
                maker = Player("", cls)
                game = maker.function(
                    maker.ways_to_build(setting)[0], Marks("X", "O", " "), setting
                )
                games |= {cls: game} if holds_board(game) else {}
    return [roles.given(game, f"a {cls.__name__}") for cls, game in games.items()]


def _holder(cls: type, way: roles.Arguments) -> roles.Role:
    def built(question: roles.Question) -> Any:
        placed, named = roles.split(way, question)
        return cls(*placed, **named)

    return roles.Role(f"a {cls.__name__} with its mark", built, holds_mark=True)


def mark_holders_in(variables: Mapping[str, Any], setting: Setting) -> list[roles.Role]:
    """Records such as Player(name, mark). A class that itself plays is none."""
    holders = []
    for cls in filter(_is_class, variables.values()):
        with suppress(Unreadable):
            way = Player("", cls).ways_to_build(setting)[0]
            if any(role is roles.OWN for _, role in way) and not players_of("", cls):
                holders.append(_holder(cls, way))
    return holders


def players_of(name: str, value: Any) -> list[Player]:
    """A function is one player, and an object or a class has one for each likely method."""
    if not _is_class(value) and not _is_object(value):
        return [Player(name, value)] if callable(value) else []
    classes = filter(is_users, (value if isinstance(value, type) else type(value)).__mro__)
    methods = dict.fromkeys(
        method
        for cls in classes
        for method, each in vars(cls).items()
        if isinstance(each, FunctionType | staticmethod | classmethod)
        and not _CHORES.search(_words(method))
    )
    return [Player(f"{name}.{method}", value, method) for method in methods]


def _instances(cls: Any, variables: Mapping[str, Any]) -> dict[str, Any]:
    """Those in a variable, or in an attribute of an object that is."""
    found = dict(variables)
    for name, value in variables.items():
        if _is_object(value):
            found |= {f"{name}.{k}": v for k, v in getattr(value, "__dict__", {}).items()}
    named = {id(value): name for name, value in reversed(found.items()) if type(value) is cls}
    if list(named.values()) == ["self"]:  # it was waiting in its own method
        return {cls.__name__: found["self"]}
    return {name: found[name] for name in reversed(named.values())}


def candidates(variables: Mapping[str, Any]) -> Iterator[Player]:
    for name, value in list(variables.items()):
        if _CHORES.search(_words(name)):
            continue
        if _is_class(value):
            for owner_name, owner in (_instances(value, variables) or {name: value}).items():
                yield from players_of(owner_name, owner)
        elif isinstance(inner := getattr(value, "__wrapped__", value), FunctionType):
            yield from [Player(name, value)] * is_users(inner)


def named(name: str, variables: Mapping[str, Any]) -> Any:
    """What NAME stands for: a list of players, or else its value."""
    first, *path = name.split(".")
    if first not in variables:
        known = [each for each in variables if not each.startswith("__")]
        raise Unreadable(f"it defines no {first}.{suggest(first, known)}")
    owner, value = None, variables[first]
    for attribute in path:
        # A script's own object may be trained, and a new one would not be.
        if _is_class(value) and len(made := _instances(value, variables)) == 1:
            (value,) = made.values()
        if not hasattr(value, attribute):
            raise Unreadable(f"{first} has no {attribute}.{suggest(attribute, dir(value))}")
        owner, value = value, getattr(value, attribute)
    if _is_class(owner) and isinstance(value, FunctionType):
        return [Player(name, owner, path[-1])]
    made = _instances(value, variables) if _is_class(value) else {}
    players = [p for each in (made or {name: value}).items() for p in players_of(*each)]
    return players or value
