"""Which marks are worth a try on a bot, going by its code, its variables and its table."""

import re
from collections import Counter
from collections.abc import Mapping
from enum import Enum
from itertools import combinations, islice
from typing import Any, NamedTuple

from tttlab.bots.asking import Call
from tttlab.bots.conventions import EMPTIES, MARK_PAIRS, Numbered, named_mark
from tttlab.bots.live_boards import LiveBoard, live_board
from tttlab.bots.tables.keys import split_key
from tttlab.game.rules import MARKS

_ALWAYS_TRIED = (" ", 0, None, "", ".")
_MARK_NAMES = re.compile(
    "player|human|comp|^(ai|bot|cpu|x|o)($|_)|_(x|o)$|cross|nought|circle|mark"
)


class Alphabet(NamedTuple):
    """The likeliest come first."""

    pairs: list[tuple[Any, Any]]
    empties: list[Any]


def _has(values: list[Any], wanted: Any) -> bool:
    return any(type(value) is type(wanted) and value == wanted for value in values)


def live_boards(call: Call) -> list[LiveBoard]:
    """Those that it reads, or else any in its script."""
    others = (live_board(*each) for each in call.setting.clues.variables.items())
    return [live for _, live in call.boards] or [live for live in others if live]


def written_letters(call: Call) -> bool:
    """Whether its own code names both marks."""
    letters = {each.strip().upper() for each in call.reach.constants if isinstance(each, str)}
    return letters >= set(MARKS)


def of_its_table(call: Call) -> Alphabet | None:
    tables = [each.value for each in call.tables if isinstance(each.value, Mapping)]
    keys = (split_key(key) for table in tables for key in islice(table, 50))
    cells = Counter(str(cell) for key in keys if key for cell in key[0])
    if call.setting.pins.marks is not None or len(cells) != 3:
        return None
    pairs = [pair for pair in MARK_PAIRS if all(str(mark) in cells for mark in pair)]
    return Alphabet(pairs, [each for each in EMPTIES if (str(each) or " ") in cells])


def of_its_code(call: Call, is_thorough: bool) -> Alphabet:
    if (pinned := call.setting.pins.marks) is not None:
        first, second, empty = (named_mark(name.strip()) for name in pinned.split(","))
        return Alphabet([(first, second)], [empty])
    known = [*call.reach.constants, *call.setting.clues.constants]
    written = [pair for pair in MARK_PAIRS if all(_has(known, mark) for mark in pair)]
    padded = [
        [
            each
            for each in known
            if isinstance(each, str) and each != each.strip() and each.strip().upper() == mark
        ]
        for mark in MARKS
    ]
    pairs = [pair for pair in written if isinstance(pair[0], str)] or MARK_PAIRS[:2]
    pairs += list(zip(*padded, strict=False))[:1]
    pairs += MARK_PAIRS[2:4] + [pair for pair in written if is_thorough or pair == (1, 0)]
    empties = [live.empty for live in live_boards(call)]
    empties += [e for e in EMPTIES if is_thorough or e in _ALWAYS_TRIED or _has(known, e)]
    if is_thorough:
        empties += [
            each for each in call.reach.constants if isinstance(each, str) and len(each) < 4
        ]

    variables = {**call.setting.clues.variables, **{v.name: v.value for v in call.variables}}
    marks = [
        value
        for name, value in variables.items()
        if type(value) in (str, int) and len(str(value)) < 3 and _MARK_NAMES.search(name.lower())
    ]
    cells = call.setting.clues.cells_written()
    placed = [cell for cell in cells if cell not in empties[:1] and str(cell).strip()]
    for some in (marks[:5], placed):
        pairs += [p for p in combinations(dict.fromkeys(some), 2) if type(p[0]) is type(p[1])]
    empties += [v for name, v in variables.items() if re.search("empty|blank", name.lower())]
    empties += cells
    for value in variables.values():
        if isinstance(value, type) and issubclass(value, Enum) and len(value) in (2, 3):
            pairs += combinations(value, 2)
            empties += value
    distinct = [
        p
        for n, p in enumerate(pairs)
        if {*map(repr, p)} not in ({*map(repr, q)} for q in pairs[:n])
    ]
    plain = (each for each in empties if isinstance(each, str | int | Enum | Numbered | None))
    return Alphabet(distinct, list(dict.fromkeys(plain)))
