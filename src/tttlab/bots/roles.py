"""What a bot's further arguments and variables stand for, going by their names."""

import inspect
import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import islice, product
from typing import Any, NamedTuple

import numpy as np

from tttlab.bots.clues import MACHINE, Clues
from tttlab.bots.conventions import MOVE_FORMS, Marks
from tttlab.bots.reading import Unreadable
from tttlab.game.tictactoe import FIELDS, SIDE

_MOST_WAYS = 24


class Question(NamedTuple):
    board: Any
    marks: Marks
    free: list[int]
    cells: list[Any]


@dataclass(frozen=True, eq=False)
class Role:
    label: str
    value: Callable[[Question], Any]
    given: Any = None  # an object of the user's that it passes
    holds_mark: bool = False  # it is an object that stands for the player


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
_MARK_COUNT = Role("the number of marks", lambda question: FIELDS - len(question.free))

EXPLORATION = re.compile(r"^_?eps($|ilon)|_eps(ilon)?$|exp_?rate|explor|randomness|noise")
LEVEL = re.compile("difficult|level|mode$")
FREE_NAMES = re.compile(
    "avail|avl|vacant|spaces|legal|valid|possib|free|empt|moves|actions|positions|choices"
)
_TABLE_PARAMETERS = re.compile("^[qv]($|_|tab|val)|_table$|values|polic|weights|model")
BOARD_NAMES = re.compile("board|brd|grid|state|cell|square|field|obs|game|env|tab|^(b|s|pos)$")
_BY_NAME: list[tuple[re.Pattern[str], list[Role]]] = [
    (re.compile("^(alpha|a)$"), [given(-math.inf)]),
    (re.compile("^beta$"), [given(math.inf)]),
    (re.compile("maxi|is_?max|^max$|^is_|_turn$"), [given(True), given(False)]),
    (re.compile("(max|limit).*depth|depth.*(max|limit)"), [given(FIELDS)]),
    (re.compile("depth|ply"), [_FREE_COUNT, given(0)]),
    (re.compile("^(board_?|grid_?)?(size|dim|dimension|width|height|rows|cols)$"), [given(SIDE)]),
    (EXPLORATION, [given(0)]),
    (LEVEL, []),
    (re.compile("^(n|num)(_|$)|iter|simul|rollout|playout|episode|limit|time|count|_rate"), []),
    (re.compile("last|prev|history"), []),
    (re.compile("^name$"), [given("bot")]),
    (re.compile("mask"), [_MASK]),
    (FREE_NAMES, _FREE),
    (BOARD_NAMES, [BOARD]),
    (re.compile("opp|human|^hu_?p|enemy|other|user|rival|them|^h_"), [OTHER]),
    (re.compile("player"), [OWN]),
    (
        re.compile(
            "letter|symbol|mark|turn|(^|_)ai|comp|bot|side|piece|sign|token|char|colou?r|^me$|^c_"
        ),
        [OWN],
    ),
    (re.compile("^(row|col|column|move|index|position|action|reward|event|[ijxy])$"), []),
]
_MARK = "_?(letter|symbol|mark|marker|choice|sign|piece|token|char|player)?$"
_UNASKED = [
    (re.compile(f"^(ai|bot|comp|computer|cpu|c){_MARK}"), OWN),
    (re.compile(f"^(human|player|user|h|hu){_MARK}"), OTHER),
    (re.compile("^(the|game)?_?(board|grid)$"), BOARD),
]
UNSET = object()
"""The value of a global that a script would have set after it began to wait."""

Arguments = tuple[tuple[inspect.Parameter, Role], ...]


def is_unasked(name: str) -> bool:
    return any(names.search(name.lower()) for names, _ in _UNASKED)


def is_exploration_rate(name: str) -> bool:
    is_schedule = re.search("decay|min|max|end|final|start|init|factor", name.lower())
    return bool(EXPLORATION.search(name.lower())) and not is_schedule


def _looks_like_mark(value: Any) -> bool:
    return (isinstance(value, str) and len(value) == 1) or (type(value) is int and -1 <= value <= 2)


def _mark_options(
    parameter: inspect.Parameter, role: Role, passed: list[Any], knows_own: bool
) -> list[Role] | None:
    default = parameter.default
    if default is not parameter.empty and default is not None and not _looks_like_mark(default):
        return None
    # It may be no mark at all, but a sign, a flag or an object that stands for the player.
    others = [
        given(value, parameter.name * (not np.isscalar(value)) or None)
        for value in passed
        if not isinstance(value, str)
    ]
    # Code that has a name for the computer's mark may mean the person by `player`.
    may_be_other = knows_own and parameter.name.lower().startswith("player")
    return [role, *[OTHER] * may_be_other, *others]


def _options(
    parameter: inspect.Parameter,
    passed: list[Any],
    clues: Clues,
    objects: list[Role],
    knows_own: bool,
) -> list[Role] | None:
    """None leaves it at its default."""
    games = [role for role in objects if not role.holds_mark]
    name, default = parameter.name.lower(), parameter.default
    by_name = next((roles for pattern, roles in _BY_NAME if pattern.search(name)), None)
    holders = [role for role in objects if role.holds_mark]
    if by_name == [OWN] and holders and clues.has_attributes(parameter.name):
        return [*holders, *(_mark_options(parameter, OWN, passed, knows_own) or ())]
    if by_name in ([OWN], [OTHER]):
        return _mark_options(parameter, by_name[0], passed, knows_own)
    if _TABLE_PARAMETERS.search(name) and default is parameter.empty and not passed:
        tables = clues.tables()
        namesakes = [each for each in tables if each.lower() == name]
        return [given(tables[each], each) for each in namesakes or tables]
    if by_name == [BOARD]:
        return None if isinstance(default, int | float) else [BOARD, *games]
    if default is not parameter.empty:
        return by_name if default is None and by_name is _FREE else None
    namesake = clues.variables.get(parameter.name)
    if isinstance(namesake, dict | float | np.ndarray) and not passed:
        passed = [namesake]
    if passed and by_name is not _FREE and (by_name is not None or not _looks_like_mark(passed[0])):
        as_given = [given(v, None if np.isscalar(v) else parameter.name) for v in passed]
        return as_given + [BOARD] * (by_name is None)
    return [BOARD, *games, OWN, OTHER] if by_name is None else by_name


def _is_sound(arguments: Arguments) -> bool:
    """Nothing is passed twice, and a parameter is no mark or board only by elimination."""
    unnamed = [
        role
        for each, role in arguments
        if not any(pattern.search(each.name.lower()) for pattern, _ in _BY_NAME)
    ]
    own, other, board = ([r for _, r in arguments].count(role) for role in (OWN, OTHER, BOARD))
    is_once = own <= 1 and other <= 1 and (board <= 1 or BOARD not in unnamed)
    return is_once and (own == 1 or OTHER not in unnamed)


def ways_to_call(
    function: Callable[..., Any], clues: Clues, objects: list[Role], settings: Mapping[str, object]
) -> list[Arguments]:
    """`objects` are those of the script that hold a board or a mark."""
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except (ValueError, TypeError):  # a built-in may not tell
        parameters = [inspect.Parameter("board", inspect.Parameter.POSITIONAL_ONLY)]
    name = getattr(function, "__name__", "")
    code = getattr(
        vars(function).get("__init__") if isinstance(function, type) else function, "__code__", None
    )
    names = (*code.co_varnames, *code.co_names) if code else ()
    knows_own = any(MACHINE.search(each) for each in names if each.islower())
    options = []
    for index, each in enumerate(parameters):
        if each.name in settings:
            options.append([(each, given(settings[each.name]))])
        elif each.kind is each.VAR_POSITIONAL and not index:
            options.append([(each, BOARD)])
        elif each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
            passed = clues.arguments(name, index, each.name)
            roles = _options(each, passed, clues, objects, knows_own)
            if roles == []:
                raise Unreadable(
                    f"tttlab cannot tell what to give {name} as {each.name}. "
                    f"If that is a fixed value, add --set {each.name}=VALUE"
                )
            options += [[(each, role) for role in roles]] if roles else []
    return list(islice(filter(_is_sound, islice(product(*options), 1000)), _MOST_WAYS))


def of_variable(name: str, value: Any, clues: Clues) -> Role | None:
    """For the free fields, a count of marks, and what the script had yet to ask the person."""
    if not clues.is_changed(name) and value is not UNSET:
        return None
    if value is UNSET or value is None or (isinstance(value, str) and not value):
        return next((role for names, role in _UNASKED if names.search(name.lower())), None)
    if type(value) is int and clues.counts_marks(name):
        return _MARK_COUNT
    if type(value) in (list, set) and FREE_NAMES.search(name.lower()):
        for form, names in MOVE_FORMS.items():
            if sorted(map(repr, value)) == sorted(map(repr, names)):
                return free_as(form, type(value))
    return None


def split(arguments: Arguments, question: Question) -> tuple[list[Any], dict[str, Any]]:
    """The positional and the named arguments of a call."""
    placed, named = [], {}
    for parameter, role in arguments:
        if parameter.kind in (parameter.POSITIONAL_ONLY, parameter.VAR_POSITIONAL):
            placed.append(role.value(question))
        else:
            named[parameter.name] = role.value(question)
    return placed, named
