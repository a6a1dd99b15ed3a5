"""What a bot's further arguments and variables stand for, going by their names."""

import inspect
import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import islice, product
from typing import Any, NamedTuple

import numpy as np

from tttlab.bots.clues import Clues
from tttlab.bots.conventions import MOVE_FORMS, Marks
from tttlab.game.rules import FIELDS

_MOST_WAYS = 24


class Question(NamedTuple):
    board: Any
    marks: Marks
    free: list[int]


@dataclass(frozen=True, eq=False)
class Role:
    label: str
    value: Callable[[Question], Any]
    given: Any = None  # an object of the user's that it passes


def given(value: Any, label: str | None = None) -> Role:
    return Role(label or repr(value)[:20], lambda question: value, value)


def free_as(form: str, kind: Callable[[Any], Any] = list) -> Role:
    names = MOVE_FORMS[form]
    return Role("free fields", lambda question: kind(names[field] for field in question.free))


BOARD = Role("board", lambda question: question.board)
OWN = Role("its mark", lambda question: question.marks.own)
OTHER = Role("the other mark", lambda question: question.marks.other)
_FREE = [free_as(form) for form in ("0-8", "row-column", "1-9")]
_MASK = Role("mask", lambda question: np.isin(range(FIELDS), question.free).astype(np.int8))
_FREE_COUNT = Role("the number of free fields", lambda question: len(question.free))

EXPLORATION = re.compile(r"^_?eps($|ilon)|_eps(ilon)?$|exp_?rate|explor|randomness|noise")
LEVEL = re.compile("difficult|level|mode$")
FREE_NAMES = re.compile("avail|legal|valid|possib|free|empt|moves|actions|positions|choices")
BOARD_NAMES = re.compile("board|brd|grid|state|cell|square|field|obs|game|env|tab|^(b|s|pos)$")
_BY_NAME: list[tuple[re.Pattern[str], list[Role]]] = [
    (re.compile("^(alpha|a)$"), [given(-math.inf)]),
    (re.compile("^beta$"), [given(math.inf)]),
    (re.compile("maxi|is_?max|^max$|^is_|_turn$"), [given(True), given(False)]),
    (re.compile("(max|limit).*depth|depth.*(max|limit)"), [given(FIELDS)]),
    (re.compile("depth|ply"), [_FREE_COUNT, given(0)]),
    (EXPLORATION, [given(0)]),
    (LEVEL, []),
    (re.compile("mask"), [_MASK]),
    (FREE_NAMES, _FREE),
    (BOARD_NAMES, [BOARD]),
    (re.compile("opp|human|enemy|other|user|rival|them"), [OTHER]),
    (re.compile("player"), [OWN, OTHER]),
    (
        re.compile(
            "letter|symbol|mark|turn|(^|_)ai|comp|bot|side|piece|sign|token|char|colou?r|^me$"
        ),
        [OWN],
    ),
    (re.compile("^(row|col|column|move|index|position|action|reward|event|[ijxy])$"), []),
]
Arguments = tuple[tuple[inspect.Parameter, Role], ...]


def _looks_like_mark(value: Any) -> bool:
    return (isinstance(value, str) and len(value) == 1) or (type(value) is int and -1 <= value <= 2)


def _options(
    parameter: inspect.Parameter, passed: list[Any], clues: Clues, games: list[Role]
) -> list[Role] | None:
    """None leaves it at its default."""
    name, default = parameter.name.lower(), parameter.default
    by_name = next((roles for pattern, roles in _BY_NAME if pattern.search(name)), None)
    if name == "name":
        by_name = [given("bot")]
    if by_name and by_name[0] in (OWN, OTHER):
        takes_mark = default is parameter.empty or _looks_like_mark(default) or default is None
        if passed and all(isinstance(value, bool) for value in passed):
            return [given(value) for value in passed]
        return by_name if takes_mark else None
    if by_name == [BOARD]:
        is_other = isinstance(default, int | float)
        return None if is_other else [BOARD, *games]
    if default is not parameter.empty:
        return by_name if default is None and by_name is _FREE else None
    own = clues.variables.get(parameter.name)
    if isinstance(own, dict | float) and not passed:
        passed = [own]
    if passed and by_name is not _FREE and (by_name is not None or not _looks_like_mark(passed[0])):
        as_given = [given(v, None if np.isscalar(v) else parameter.name) for v in passed]
        return as_given + [BOARD] * (by_name is None)
    return [BOARD, *games, OWN, OTHER] if by_name is None else by_name


def ways_to_call(
    function: Callable[..., Any], clues: Clues, games: list[Role], settings: Mapping[str, object]
) -> list[Arguments]:
    """`games` are the script's objects that hold a board."""
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except (ValueError, TypeError):  # a built-in may not tell
        parameters = [inspect.Parameter("board", inspect.Parameter.POSITIONAL_ONLY)]
    name = getattr(function, "__name__", "")
    options = []
    for index, each in enumerate(parameters):
        if each.name in settings:
            options.append([(each, given(settings[each.name]))])
        elif each.kind is each.VAR_POSITIONAL and len(parameters) <= 2 and not index:
            options.append([(each, BOARD)])
        elif each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
            roles = _options(each, clues.arguments(name, index, each.name), clues, games)
            if roles is not None:
                options.append([(each, role) for role in roles])

    def is_sound(arguments: Arguments) -> bool:
        own, other, board = (sum(r is role for _, r in arguments) for role in (OWN, OTHER, BOARD))
        return own <= 1 and other <= 1 and board <= 1

    sound = [way for way in islice(product(*options), 1000) if is_sound(way)]
    # A lone `player` is the mover. It is the other only beside an argument for the mover.
    told = [way for way in sound if any(role is OWN for _, role in way)]
    return (told or sound)[:_MOST_WAYS]


def split(arguments: Arguments, question: Question) -> tuple[list[Any], dict[str, Any]]:
    """The positional and the named arguments of a call."""
    placed, named = [], {}
    for parameter, role in arguments:
        if parameter.kind in (parameter.POSITIONAL_ONLY, parameter.VAR_POSITIONAL):
            placed.append(role.value(question))
        else:
            named[parameter.name] = role.value(question)
    return placed, named
