"""Which marks are worth a try on a bot, going by its code, its variables and its table."""

from collections import Counter
from collections.abc import Mapping
from enum import Enum
from itertools import combinations, islice
from typing import Any, NamedTuple

from tttlab.bots.conventions import EMPTIES, MARK_PAIRS, Marks, Numbered, named_mark
from tttlab.bots.scripts.asking import Call
from tttlab.bots.scripts.searching.code_hints import CodeHints
from tttlab.bots.tables.keys import split_key
from tttlab.game.rules import MARKS

_ALWAYS_TRIED = (" ", 0, None, "", ".")


class Alphabet(NamedTuple):
    """The likeliest come first."""

    pairs: list[tuple[Any, Any]]
    empties: list[Any]


def _has(values: list[Any], wanted: Any) -> bool:
    return any(type(value) is type(wanted) and value == wanted for value in values)


def names_both_marks(call: Call) -> bool:
    letters = {each.strip().upper() for each in call.reach.constants if isinstance(each, str)}
    return letters >= set(MARKS)


def in_place_of(marks: Marks, call: Call) -> list[Any]:
    """What a bot may use instead of one of these marks: a small number, or a letter in its code."""
    options: list[Any] = sorted(range(-10, 11), key=abs)
    if type(marks.own) is not int:
        options = [each for each in call.reach.constants if type(each) is str and len(each) == 1]
    return [each for each in dict.fromkeys(options) if each not in marks]


def of_its_table(call: Call) -> Alphabet | None:
    tables = [each for each in call.tables.values() if isinstance(each, Mapping)]
    keys = (split_key(key) for table in tables for key in islice(table, 50))
    cells = Counter(str(cell) for key in keys if key for cell in key[0])
    if call.setting.pins.marks is not None or len(cells) != 3:
        return None
    pairs = [pair for pair in MARK_PAIRS if all(str(mark) in cells for mark in pair)]
    return Alphabet(pairs, [each for each in EMPTIES if (str(each) or " ") in cells])


def of_its_code(call: Call, hints: CodeHints, empties: list[Any], *, is_thorough: bool) -> Alphabet:
    """`empties` are those of the script's own boards."""
    if (pinned := call.setting.pins.marks) is not None:
        first, second, empty = (named_mark(name.strip()) for name in pinned.split(","))
        return Alphabet([(first, second)], [empty])
    known = [*call.reach.constants, *hints.constants]
    written = [pair for pair in MARK_PAIRS if all(_has(known, mark) for mark in pair)]
    texts = [each for each in known if isinstance(each, str)]
    padded = [
        [text for text in texts if text != text.strip().upper() == mark and len(text) > 1]
        for mark in MARKS
    ]
    pairs = [pair for pair in written if isinstance(pair[0], str)] or MARK_PAIRS[:2]
    pairs += list(zip(*padded, strict=False))[:1]
    pairs += MARK_PAIRS[2:4] + [pair for pair in written if is_thorough or pair == (1, 0)]
    empties = empties + [e for e in EMPTIES if is_thorough or e in _ALWAYS_TRIED or _has(known, e)]
    if is_thorough:
        empties += [
            each for each in call.reach.constants if isinstance(each, str) and len(each) < 4
        ]

    cells = hints.cells_written()
    placed = [cell for cell in cells if cell not in empties[:1] and str(cell).strip()]
    held = [each.value for each in call.variables if type(each.value) in (str, int)]
    short = list(dict.fromkeys(each for each in held if 0 < len(str(each).strip()) < 3))
    for some in (short[:5], placed):
        pairs += [pair for pair in combinations(some, 2) if type(pair[0]) is type(pair[1])]
    empties += [*short[:5], *cells] if is_thorough else cells
    for value in hints.variables.values():
        if isinstance(value, type) and issubclass(value, Enum) and len(value) in (2, 3):
            pairs += combinations(value, 2)
            empties += value
    distinct = {frozenset(map(repr, pair)): pair for pair in reversed(pairs)}
    plain = (
        each for each in empties if isinstance(each, str | int | float | Enum | Numbered | None)
    )
    return Alphabet(
        [pair for pair in dict.fromkeys(pairs) if pair in distinct.values()],
        list(dict.fromkeys(plain)),
    )
