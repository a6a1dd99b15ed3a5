"""What to try for the arguments and variables of a function that its script never called.

Names only say what is tried. The rules of the game decide among that.
"""

import inspect
import math
import re
from collections.abc import Callable, Mapping
from itertools import islice, product
from typing import Any

import numpy as np

from tttlab.bots.conventions import BOARD_FORMS, MOVE_FORMS
from tttlab.bots.reading import Unreadable
from tttlab.bots.scripts import learnt, roles
from tttlab.bots.scripts.asking import Call, parameters_of
from tttlab.bots.scripts.boards import Layout, likely_empty, read_board, taken
from tttlab.bots.scripts.grading import LEVEL
from tttlab.bots.scripts.roles import BOARD, OTHER, OWN, Arguments, Role, given
from tttlab.bots.scripts.searching.code_hints import CodeHints
from tttlab.game.tictactoe import FIELDS, SIDE
from tttlab.usercode.reach import Variable

_MOST_WAYS = 24
_FREE = [roles.free_as(form) for form in ("0-8", "row-column", "1-9")]
_FREE_NAMES = re.compile(
    "avail|avl|vacant|spaces|legal|valid|possib|free|empt|moves|actions|positions|choices"
)
_BOARD_NAMES = re.compile("board|brd|grid|state|cell|square|field|obs|game|env|tab|^(b|s|pos)$")
_PAST_BOARDS = re.compile("^_?(last|prev|old|empty|blank|init|start)")
_TABLE_NAMES = re.compile("^[qv]($|_|tab|val)|_table$|values|polic|weights|model")
_MACHINE = re.compile(r"(^|_)(ai|bot|comp|computer|cpu|machine)(_?(player|mark|symbol|letter))?$")
_TURN_NAMES = {
    "turn|curr|active|to_?move|next_?player|^player$": OWN,
    "^(opponent|other_?player)$": OTHER,
}
_BY_NAME: dict[Any, list[Role]] = {
    "^(alpha|a)$": [given(-math.inf)],
    "^beta$": [given(math.inf)],
    "maxi|is_?max|^max$|^is_|_turn$": [given(True), given(False)],
    "(max|limit).*depth|depth.*(max|limit)": [given(FIELDS)],
    "depth|ply": [roles.FREE_COUNT, given(0)],
    "^(board_?|grid_?)?(size|dim|dimension|width|height|rows|cols)$": [given(SIDE)],
    "^_?eps($|ilon)|_eps(ilon)?$|exp_?rate|explor|randomness|noise": [given(0)],
    LEVEL: [],
    "^(n|num)(_|$)|iter|simul|rollout|playout|episode|limit|time|count|_rate": [],
    "last|prev|history": [],
    "^name$": [given("bot")],
    "mask": [roles.MASK],
    _FREE_NAMES: _FREE,
    _BOARD_NAMES: [BOARD],
    "opp|human|^hu_?p|enemy|other|user|rival|them|^h_": [OTHER],
    "player|letter|symbol|mark|turn|(^|_)ai|comp|bot|side|piece|sign|token|char|colou?r|^me$|^c_": [
        OWN
    ],
    "^(row|col|column|move|index|position|action|reward|event|[ijxy])$": [],
}


def _by_name(name: str) -> list[Role] | None:
    return next(
        (each for pattern, each in _BY_NAME.items() if re.search(pattern, name.lower())), None
    )


def _looks_like_mark(value: Any) -> bool:
    return (isinstance(value, str) and len(value) == 1) or (type(value) is int and -1 <= value <= 2)


def _as_given(values: list[Any], name: str) -> list[Role]:
    return [given(value, None if np.isscalar(value) else name) for value in values]


def _options(
    parameter: inspect.Parameter, passed: list[Any], hints: CodeHints, objects: list[Role]
) -> list[Role] | None:
    """None leaves it at its default."""
    name, default, by_name = parameter.name, parameter.default, _by_name(parameter.name)
    games = [role for role in objects if not role.holds_mark]
    if by_name == [OTHER] and default is None:
        return None
    if by_name in ([OWN], [OTHER]):
        if default not in (parameter.empty, None) and not _looks_like_mark(default):
            return None
        holders = [role for role in objects if role.holds_mark and hints.has_attributes(name)]
        # It may be no mark at all, but a sign or a flag. And `player` may be the person.
        others = _as_given([value for value in passed if not isinstance(value, str)], name)
        if name.lower().startswith("player"):
            return [*holders, *by_name, OTHER, *others]
        return [*holders, *by_name, *others]
    if _TABLE_NAMES.search(name.lower()) and default is parameter.empty and not passed:
        tables = {
            key: each
            for key, each in hints.variables.items()
            if not key.startswith("__") and learnt.is_table(each)
        }
        namesakes = [key for key in tables if key.lower() == name.lower()]
        return [given(tables[key], key) for key in namesakes or tables]
    if by_name == [BOARD]:
        return None if isinstance(default, int | float) else [BOARD, *games]
    if default is not parameter.empty:
        return by_name if default is None and by_name is _FREE else None
    namesake = hints.variables.get(name)
    if isinstance(namesake, dict | float | np.ndarray) and not passed:
        passed = [namesake]
    if by_name is None:
        is_fixed = passed and not _looks_like_mark(passed[0])
        return [*_as_given(passed, name), BOARD] if is_fixed else [BOARD, *games, OWN, OTHER]
    return _as_given(passed, name) if passed and by_name is not _FREE else by_name


def _is_sound(arguments: Arguments) -> bool:
    """Nothing is passed twice, and a parameter is no mark or board only by elimination."""
    unnamed = [role for each, role in arguments if _by_name(each.name) is None]
    own, other, board = ([r for _, r in arguments].count(role) for role in (OWN, OTHER, BOARD))
    is_once = own <= 1 and other <= 1 and (board <= 1 or BOARD not in unnamed)
    return is_once and (own == 1 or OTHER not in unnamed)


def ways_to_call(
    function: Callable[..., Any],
    hints: CodeHints,
    objects: list[Role],
    settings: Mapping[str, object],
) -> list[Arguments]:
    """`objects` are those of the script that hold a board or a mark."""
    name, options = getattr(function, "__name__", ""), []
    for index, each in enumerate(parameters_of(function)):
        if each.name in settings:
            options.append([(each, given(settings[each.name]))])
        elif each.kind is each.VAR_POSITIONAL and not index:
            options.append([(each, BOARD)])
        elif each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
            found = _options(each, hints.arguments(name, index, each.name), hints, objects)
            if found == []:
                raise Unreadable(
                    f"tttlab cannot tell what to give {name} as {each.name}. "
                    f"If that is a fixed value, add --set {each.name}=VALUE"
                )
            if found:
                options.append([(each, role) for role in found])
    return list(islice(filter(_is_sound, islice(product(*options), 1000)), _MOST_WAYS))


def board_in(name: str, value: Any) -> tuple[str, Any] | None:
    """The form and the empty field of a variable that may be the board of a game."""
    if _PAST_BOARDS.search(name.lower()) or not (board := read_board(value)):
        return None
    form, cells = board
    empty = likely_empty(cells)
    marks = [cells[n] for n in taken(cells, empty)]
    if _BOARD_NAMES.search(name.lower()) and not _FREE_NAMES.search(name.lower()):
        return (form, empty) if len(set(marks)) <= 2 else None
    is_plain = cells.count(empty) >= FIELDS - 1 and not isinstance(value, str | tuple)
    return (form, empty) if is_plain else None


def boards_of(call: Call) -> list[tuple[Variable, str, Any]]:
    """The variables that it reads and that may be its board, each with form and empty field."""
    boards = [(v, *found) for v in call.variables if (found := board_in(v.name, v.value))]
    buttons = [each for each in boards if BOARD_FORMS[each[1]].of_buttons]
    others = [each for each in boards if not BOARD_FORMS[each[1]].of_buttons]
    named = [each for each in others if _BOARD_NAMES.search(each[0].name.lower())]
    if not named and all(role is not BOARD for _, role in call.arguments):
        named = others[:1]
    return named + buttons


def _role_of(
    variable: Variable, layout: Layout, hints: CodeHints, *, has_machine: bool
) -> Role | None:
    """For whose turn it is, a count of the marks, and the free fields."""
    name, value = variable.name.lower(), variable.value
    if variable.name not in hints.changed:
        return None
    if type(value) is int and hints.counts_marks(variable.name):
        return roles.count_of_marks()
    if type(value) in (list, set) and _FREE_NAMES.search(name):
        for form, names in MOVE_FORMS.items():
            if sorted(map(repr, value)) == sorted(map(repr, names)):
                return roles.free_as(form, type(value))
    is_mark = any(type(value) is type(mark) and value == mark for mark in layout.marks[:2])
    is_count = type(value) is int and name.startswith(("turn", "num"))
    if is_mark and not is_count and not (has_machine and name == "player"):
        return next((role for names, role in _TURN_NAMES.items() if re.search(names, name)), None)
    return None


def variables_for(
    call: Call, boards: list[tuple[Variable, str, Any]], layout: Layout, hints: CodeHints
) -> list[tuple[Variable, Role]]:
    """Those through which it sees the game."""
    found = []
    for variable, form, _ in boards:
        if form == layout.form:
            found.append((variable, BOARD))
        elif BOARD_FORMS[form].can_show(layout.marks):
            found.append((variable, roles.board_as(Layout(form, layout.marks, variable.value))))
    has_machine = any(_MACHINE.search(each.name.lower()) for each in call.variables)
    for variable in call.variables:
        if role := _role_of(variable, layout, hints, has_machine=has_machine):
            found.append((variable, role))
    return found
