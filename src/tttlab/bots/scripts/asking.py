"""Puts a position to a bot in one reading, and makes out its answer."""

import inspect
import re
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from tttlab.bots.conventions import (
    BY_NAMES,
    FIELD_OF,
    KEY,
    MOVE_FORMS,
    NEW_BOARD,
    WRITTEN,
    move_name,
)
from tttlab.bots.reading import Pins
from tttlab.bots.scripts import learnt, roles
from tttlab.bots.scripts.boards import Layout, differing, read_board, taken
from tttlab.bots.scripts.roles import Question, Role
from tttlab.game.rules import turn
from tttlab.game.tictactoe import ALL_BOARDS, OFF_BOARD
from tttlab.usercode.reach import Reach, Variable, attributes
from tttlab.usercode.rng_state import Generators
from tttlab.usercode.state import State
from tttlab.usercode.time_limit import TimeLimit, Waits

_MOVE_KEYS = ("move", "position", "index", "action", "best_move", "pos", "cell", "field")


def _beside(count: int, part: int | slice) -> Callable[[Any], Any]:
    return lambda answer: answer[part] if len(answer) == count else None


def _by_name(answer: Any) -> Any:
    parts = answer if isinstance(answer, dict) else attributes(answer) or answer._asdict()
    if "row" in parts:
        return parts["row"], parts.get("col", parts.get("column"))
    return next(parts[key] for key in _MOVE_KEYS if key in parts)


PARTS: dict[str, Callable[[Any], Any]] = {
    "": lambda answer: answer,
    "first of two": _beside(2, 0),
    "second of two": _beside(2, 1),
    "first two of three": _beside(3, slice(2)),
    "last two of three": _beside(3, slice(1, None)),
    "first of three": _beside(3, 0),
    "second of three": _beside(3, 1),
    "last of the first of two": lambda answer: _beside(2, 1)(_beside(2, 0)(answer)),
    "named": _by_name,
}
"""Where in an answer the move stands, as it may come beside a score."""


class Reply(NamedTuple):
    answer: Any
    board: Any  # as the bot has left it
    question: Question

    @property
    def is_cleared(self) -> bool:
        """Whether marks have left the board, as when a bot goes on to begin the next game."""
        empty, board = self.question.layout.marks.empty, read_board(self.board)
        return board is not None and len(taken(board[1], empty)) < turn(self.question.board) - 1


class Decoder(NamedTuple):
    """A way to get the move out of a reply."""

    form: str
    part: str = ""

    def move(self, reply: Reply) -> int:
        layout = reply.question.layout
        try:
            answer = reply.board if self.form == WRITTEN else PARTS[self.part](reply.answer)
            if self.form == KEY:
                return list(layout.like).index(answer) if layout.form == BY_NAMES else OFF_BOARD
            if self.form in FIELD_OF:
                return FIELD_OF[self.form].get(move_name(answer), OFF_BOARD)
            if not (board := read_board(answer)):
                return OFF_BOARD
            (changed,) = differing(board[1], layout.marks.cells(reply.question.board))
        except Exception:  # it is not of this form
            return OFF_BOARD
        return changed if board[1][changed] == layout.marks.own else OFF_BOARD


DECODERS = [
    *(Decoder(form, part) for part in PARTS for form in (*MOVE_FORMS, NEW_BOARD, KEY)),
    Decoder(WRITTEN),
]


@dataclass
class Setting:
    """What all questions to one bot share."""

    limit: TimeLimit
    pins: Pins
    undo: ExitStack  # puts back all that the questions change
    variables: Mapping[str, Any] = field(default_factory=dict)  # of its script
    is_live: bool = False  # it is in the caller's own hands, and may be only partly trained
    asked: "Call | None" = None  # the last one

    def end_questions(self) -> None:
        """Undo them all, so that the script can be run again."""
        self.undo.close()
        self.asked = None


class Call:
    """A function with its arguments, and all that it can reach as that was at first."""

    def __init__(self, name: str, function: Any, arguments: roles.Arguments, setting: Setting):
        self.name, self.function, self.setting = name, function, setting
        pinned = {name: roles.given(value) for name, value in setting.pins.set.items()}
        self.arguments = tuple((each, pinned.get(each.name, role)) for each, role in arguments)
        self.parameters = parameters_of(function)
        self.take_turn()
        self.reach = Reach([function, *(role.given for _, role in arguments)])
        self.state = State(self.reach)
        self.generators = Generators(self.state.generators)
        self.variables = [each for each in self.reach.variables if each.name in self.reach.reads]
        setting.undo.callback(self.generators.set_state, self.generators.state())
        setting.undo.callback(self.state.restore)

    def __str__(self) -> str:
        return f"{self.name}({', '.join(role.label for _, role in self.arguments)})"

    def take_turn(self) -> None:
        """Undo the questions to another call, which may share its variables."""
        if self.setting.asked is not self:
            if self.setting.asked and hasattr(self.setting.asked, "state"):
                self.setting.asked.state.restore()
            self.setting.asked = self

    @cached_property
    def tables(self) -> dict[str, Any]:
        """What it may have learnt, by name."""
        values = {each.name: each.value for each in self.variables}
        values |= {parameter.name: role.given for parameter, role in self.arguments}
        return {name: value for name, value in values.items() if learnt.is_table(value)}

    @cached_property
    def is_trained(self) -> bool:
        return any(map(learnt.is_filled, self.tables.values()))

    @cached_property
    def has_values(self) -> bool:
        return any(map(learnt.has_values, self.tables.values()))

    def settings(self) -> dict[str, Any]:
        """Each variable, argument and default that `--set` can give a value to."""
        values = {each.name: each.value for each in self.variables}
        for parameter in self.parameters:
            values[parameter.name] = parameter.default
        values |= {parameter.name: role.given for parameter, role in self.arguments}
        return {name: self.setting.pins.set.get(name, value) for name, value in values.items()}


def parameters_of(function: Any) -> list[inspect.Parameter]:
    try:
        return list(inspect.signature(function).parameters.values())
    except (ValueError, TypeError):  # a built-in may not tell
        return [inspect.Parameter("board", inspect.Parameter.POSITIONAL_ONLY)]


@dataclass(eq=False)
class Asker:
    """A call, the layout of its board, and the variables through which it sees the game."""

    call: Call
    layout: Layout
    variables: list[tuple[Variable, Role]]

    def shown(self, position: int) -> str:
        board = re.sub(r"\n\s*", " ", repr(self.layout.write(ALL_BOARDS[position])))
        return f"{self.call} on the board {board}"

    def ask(self, position: int, seconds: float, settings: Mapping[str, object] = {}) -> Reply:
        """It finds all else as it was left. Raise whatever the bot raises."""
        question, call = Question(ALL_BOARDS[position], self.layout), self.call
        for variable, role in self.variables:
            variable.set(role.value(question))
        placed, named = roles.split(call.arguments, question)
        if settings := {**call.setting.pins.set, **settings}:
            for variable in call.variables:
                if variable.name in settings:
                    variable.set(settings[variable.name])
            parameters = {each.name for each in call.parameters}
            named |= {name: settings[name] for name in parameters & settings.keys()}
        try:
            answer = call.setting.limit.run(seconds, call.function, *placed, **named)
        except (Waits, SystemExit):  # it may have moved, and gone on to the person or the end
            if Decoder(WRITTEN).move(reply := self._reply(None, question)) == OFF_BOARD:
                raise
            return reply
        return self._reply(answer, question)

    def ask_afresh(
        self, position: int, seconds: float, settings: Mapping[str, object] = {}
    ) -> Reply:
        self.call.take_turn()
        self.call.state.restore_quickly()
        return self.ask(position, seconds, settings)

    def _reply(self, answer: Any, question: Question) -> Reply:
        """A bot may write its move by putting a new board into the variable."""
        reply = Reply(answer, question.written(), question)
        for variable, role in self.variables:
            is_new = role is roles.BOARD and variable.get() is not reply.board
            if is_new and Decoder(WRITTEN).move(reply) == OFF_BOARD:
                return reply._replace(board=variable.get())
        return reply
