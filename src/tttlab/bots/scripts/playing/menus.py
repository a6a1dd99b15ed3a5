"""What a person might do at a prompt, the likeliest first. Trying it shows what works."""

import re
from collections.abc import Iterator
from itertools import product
from types import FrameType
from typing import Any, NamedTuple

from tttlab.bots.conventions import MOVE_FORMS
from tttlab.game.tictactoe import FIELDS, SIDE
from tttlab.usercode.bytecode import lines_of
from tttlab.usercode.stubs import Click, Window

Answer = str | Click
Notation = tuple[tuple[Answer, ...], ...]
"""For each field, the answers that take it."""

_ASKS_FOR_MOVE = (
    r"move|position|row|col|cell|square|spot|field|place|box|turn|coord|where|[01]\D{1,5}[89]"
)
_ASKS_FOR_CHOICE = r"\b[yx](es)?\W+(or\W+)?[no]o?\b|\b[on]o?\W+(or\W+)?[xy](es)?\b|first|start|name"
_WANTED = (
    "impossible|unbeat|expert|perfect",
    "hard|minimax|smart",
    r"computer|\bai\b|bot|cpu|single",
)
_UNWANTED = r"quit|exit|^q$|two|multi|friend|(human|player) vs\.? (human|player)|2.player|reset"
_TRAINS = r"\b_?(train|learn)(?!ed)"
_ASKS_FOR_LENGTH = r"(how many|number of|enter).*(train|episode|epoch|iteration)|games\?.*\d000"
_LINES_AHEAD, _MOST_ANSWERS = 30, 8


class Prompt(NamedTuple):
    site: Any  # the same each time that the same thing is asked
    text: str | None  # all that was printed before it. A window has none
    frames: list[FrameType]  # the user's, innermost last


def _has(pattern: str, text: str) -> bool:
    return bool(re.search(pattern, text.lower()))


def _last_lines(text: str, count: int) -> str:
    return "\n".join([line for line in text.splitlines() if line.strip()][-count:])


def asks_for_move(prompt: Prompt) -> bool:
    if prompt.text is None:
        return True
    line = _last_lines(prompt.text, 1)
    if line and not _has(r"\w", line):  # a bare ">" goes with the last words before it
        line = _last_lines("\n".join(re.findall(r".*[^\W\d]{3}.*", prompt.text)), 1)
    return not line or (_has(_ASKS_FOR_MOVE, line) and not _has(_ASKS_FOR_CHOICE, line))


def _tested_constants(frames: list[FrameType]) -> Iterator[tuple[str, str]]:
    """What the code compares with after the prompt, each with the names in the next lines."""
    for frame in reversed(frames[-2:]):
        lines = lines_of(frame.f_code)
        for line in sorted(lines, key=lambda line: line.number):
            if line.decides and -3 <= line.number - frame.f_lineno <= _LINES_AHEAD:
                after = (each.loads for each in lines if 0 < each.number - line.number <= 2)
                label = " ".join(sorted(set().union(*after)))
                for constant in line.constants:
                    if type(constant) in (str, int) and 0 < len(str(constant).strip()) < 12:
                        yield str(constant), "train" if _has(_TRAINS, label) else ""


def _offered(prompt: Prompt, window: Window) -> Iterator[tuple[Answer, str]]:
    """Answers, each with the words that go with it."""
    if prompt.text is None:
        for number, button in enumerate(window.buttons):
            is_field = len(window.buttons) >= FIELDS and not _has("[a-z]", str(button.text))
            if button.has_command and not is_field:
                yield number, str(button.text)
        return
    last = _last_lines(prompt.text, 1)
    if _has(_ASKS_FOR_LENGTH, last):  # an answer of tttlab's own would decide how well it plays
        yield from ((each, "") for each in (*re.findall(r"\b\d+000\b", last.replace(",", "")), ""))
        return
    if _has("default|press enter", last):
        yield "", ""
    for pair in re.findall(r"(\w+)'?(?: ?/ ?| or )'?(\w+)", last):
        yield from ((each, each) for each in pair)
    key = r"(?<![^\s(\[,'])(\d|[A-Za-z])(?:[.):\]'-]+| for| to| [-=]|(?= [a-z]+s\b))"
    listed = rf"{key} *((?:(?! (?:and|or) '?\w\b)[^\n\d,])*)"
    yield from re.findall(listed, _last_lines(prompt.text, 8), re.MULTILINE)[:8]
    yield from (tested := list(_tested_constants(prompt.frames)))
    if ("start", "") in tested:  # as in JetBrains Academy's course
        yield from ((each, "") for each in ("start user hard", "start hard user"))
    yield from ((each, "") for each in ("Player" if _has("name", last) else "", "1", "3"))


def answers(prompt: Prompt, window: Window) -> tuple[list[Answer], list[Answer]]:
    """For a menu: those that train, and the others."""
    labels: dict[Answer, str] = {}
    for answer, label in _offered(prompt, window):
        labels[answer] = f"{labels.get(answer, answer)} {label}".strip()

    def rank(answer: Answer) -> list[bool]:
        return [
            _has(_UNWANTED, labels[answer]),
            *(not _has(each, labels[answer]) for each in _WANTED),
        ]

    ranked = sorted(labels, key=rank)[:_MOST_ANSWERS]
    training = [each for each in ranked if _has(_TRAINS, labels[each])]
    return training, [each for each in ranked if each not in training]


def _typed(text: str, boards: list[Any]) -> list[Notation]:
    numbers = [tuple((str(n),) for n in MOVE_FORMS[form]) for form in ("1-9", "0-8", "keypad")]
    if _has(r"0\D{1,5}8", text):
        numbers.insert(0, numbers.pop(1))
    forms = ["row-column", "row-column-from-1", "column-row", "column-row-from-1"]
    if _has(r"1\D{1,5}(2\D{1,5})?3", _last_lines(text, 1)):
        forms.sort(key=lambda form: "from-1" not in form)
    spellings = ["{}\n{}", "{} {}", "{},{}", "{}{}"]
    if _has("row.*col|col.*row|x.{1,5}y", _last_lines(text, 1)):
        has_comma = _has(r"comma|\w, ?\w", text)
        spellings[:0] = ["{},{}", "{} {}"] if has_comma else ["{} {}", "{},{}"]
    pairs = [
        tuple(tuple(spelling.format(*pair).split("\n")) for pair in MOVE_FORMS[form])
        for form in forms
        for spelling in dict.fromkeys(spellings)
    ]
    pairs.append(tuple((f"{x} {SIDE + 1 - y}",) for x, y in MOVE_FORMS["column-row-from-1"]))
    named = [tuple((str(key),) for key in board) for board in boards if isinstance(board, dict)]
    for first, letters, form in product((1, 0), ("ABC", "abc"), ("row-column", "column-row")):
        named.append(tuple((f"{letters[a]}{b + first}",) for a, b in MOVE_FORMS[form]))
    if _has(r"\b[abc][123]\b", _last_lines(text, 1)):
        return [*named, *numbers, *pairs]
    is_numbered = _has(r"\d\D{1,5}[89]", text[-60:])
    if _has(r"row|col|coord|\b[xy]\b.*\d", _last_lines(text, 1)) and not is_numbered:
        return [*pairs, *numbers, *named]
    return [*numbers, *pairs, *named]


def _clicked(window: Window) -> list[Notation]:
    buttons = [n for n, each in enumerate(window.buttons) if each.has_command]
    blank = [n for n in buttons if len(str(window.buttons[n].text).strip()) < 2]
    grids: list[list[Answer]] = [[*blank[-FIELDS:]]] if len(blank) >= FIELDS else []
    if window.size:
        side, (width, height) = min(window.size), window.size
        for left, top, wide, high in (
            (0, 0, side, side),
            (0, 0, width, height),
            ((width - side) // 2, height - side, side, side),
        ):
            middles = [(2 * n + 1) / (2 * SIDE) for n in range(SIDE)]
            grids.append(
                [(int(left + x * wide), int(top + y * high)) for y in middles for x in middles]
            )
    turned = [[grid[SIDE * (n % SIDE) + n // SIDE] for n in range(FIELDS)] for grid in grids]
    return [tuple((click,) for click in grid) for grid in (*grids, *turned)]


def notations(prompt: Prompt, window: Window, boards: list[Any]) -> list[Notation]:
    """The ways in which it may take a move."""
    found = _clicked(window) if prompt.text is None else _typed(prompt.text, boards)
    return list(dict.fromkeys(found))
