"""Puts a position to a bot in one reading, and makes out its answer."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from tttlab.bots import learnt, roles
from tttlab.bots.clues import MACHINE
from tttlab.bots.conventions import (
    BOARD_FORMS,
    BY_NAMES,
    FIELD_OF,
    KEY,
    MOVE_FORMS,
    NEW_BOARD,
    WRITTEN,
    Cells,
    Marks,
    move_name,
)
from tttlab.bots.dice import Dice
from tttlab.bots.leash import Waits
from tttlab.bots.live_boards import LiveBoard, live_board
from tttlab.bots.players import Player, Setting
from tttlab.bots.reach import Reach, Variable
from tttlab.game.rules import free_fields
from tttlab.game.tictactoe import ALL_BOARDS, FIELDS, OFF_BOARD

_TURN_NAMES = [
    (re.compile("turn|curr|active|to_?move|next_?player|^player$"), roles.OWN),
    (re.compile("^(opponent|other_?player)$"), roles.OTHER),
]
_MOVE_KEYS = ("move", "position", "index", "action", "best_move", "pos", "cell", "field")


def _beside(count: int, part: int | slice) -> Callable[[Any], Any]:
    return lambda answer: answer[part] if len(answer) == count else None


def _by_name(answer: Any) -> Any:
    parts = (
        answer if isinstance(answer, dict) else getattr(answer, "_asdict", answer.__getstate__)()
    )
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

Decoder = tuple[str, str]
DECODERS: list[Decoder] = [
    *((form, part) for part in PARTS for form in (*MOVE_FORMS, NEW_BOARD, KEY)),
    (WRITTEN, ""),
]


class Call:
    """A function with its arguments, and the variables through which it sees the game."""

    def __init__(
        self,
        player: Player,
        function: Any,
        built: roles.Arguments,
        arguments: roles.Arguments,
        setting: Setting,
    ) -> None:
        self.player, self.function, self.arguments = player, function, arguments
        self.setting = setting
        self.reach = Reach([function, *(role.given for _, role in arguments)])
        self.dice = Dice(self.reach)
        self.variables = [each for each in self.reach.variables if each.name in self.reach.reads]
        self.takes_board = any(role is roles.BOARD for _, role in arguments)
        self._all_arguments = (*arguments, *built)

        boards = [(v, live) for v in self.variables if (live := live_board(v.name, v.value))]
        buttons = [each for each in boards if BOARD_FORMS[each[1].form].of_buttons]
        others = [each for each in boards if not BOARD_FORMS[each[1].form].of_buttons]
        named = [(v, live) for v, live in others if roles.BOARD_NAMES.search(v.name.lower())]
        self.boards = (named or others[: not self.takes_board]) + buttons
        self.idle_boards = {v.name for v, _ in others} - {v.name for v, _ in self.boards}
        self.supplied = [(v, role) for v in self.variables if (role := self._role_of(v))]
        told = [role for _, role in (*self._all_arguments, *self.supplied)]
        self.is_told_mark = any(r in (roles.OWN, roles.OTHER) or r.holds_mark for r in told)
        self.takes_board = roles.BOARD in told

    def __str__(self) -> str:
        return f"{self.player.name}({', '.join(role.label for _, role in self.arguments)})"

    def _role_of(self, variable: Variable) -> roles.Role | None:
        if variable.name in self.setting.pins.set:
            return roles.given(self.setting.pins.set[variable.name])
        return roles.of_variable(variable.name, variable.value, self.setting.clues)

    def turns(self, marks: Marks) -> list[tuple[Variable, roles.Role]]:
        """The variables that say whose turn it is, or whose it is not."""
        has_machine = any(MACHINE.search(each.name.lower()) for each in self.variables)
        return [
            (each, role)
            for each in self.variables
            if not (has_machine and each.name == "player")  # then that is the person
            for names, role in _TURN_NAMES
            if names.search(each.name.lower())
            and self.setting.clues.is_changed(each.name)
            and any(type(each.value) is type(mark) and each.value == mark for mark in marks[:2])
            and not (type(each.value) is int and each.name.lower().startswith(("turn", "num")))
        ]

    @cached_property
    def tables(self) -> list[Variable]:
        """What it may have learnt."""
        boards = [id(variable.value) for variable, _ in self.boards]
        passed = [Variable(p.name, role.given, print, print) for p, role in self.arguments]
        return [
            each
            for each in (*self.variables, *passed)
            if id(each.value) not in boards and learnt.is_table(each.name, each.value)
        ]

    @cached_property
    def is_trained(self) -> bool:
        by_steps = self.setting.clues.has_step_size
        return any(learnt.is_filled(each.value, by_steps=by_steps) for each in self.tables)

    def settable(self) -> list[str]:
        """The names that `--set` can give a value to."""
        parameters = [parameter for parameter, _ in self._all_arguments]
        return [each.name for each in self.variables] + [each.name for each in parameters]

    def settings(self) -> Iterator[tuple[str, Any]]:
        """The name and value of each plain variable, argument and default."""
        passed = {parameter.name: role.given for parameter, role in self.arguments}
        values = {each.name: each.value for each in self.variables}
        for function in self.reach.functions[:1]:
            names = function.__code__.co_varnames[: function.__code__.co_argcount]
            values |= dict(zip(names[::-1], (function.__defaults__ or ())[::-1], strict=False))
        for name, value in (values | passed | dict(self.setting.pins.set)).items():
            if isinstance(value, int | float | str):
                yield name, value


@dataclass(frozen=True)
class Reply:
    answer: Any
    board: Any  # as the bot has left it
    question: roles.Question


def _written(form: str, cells: Cells, spare: Any) -> Any:
    board = BOARD_FORMS[form].write(list(cells))
    if BOARD_FORMS[form].has_spare:
        board[0] = spare
    return dict(zip(spare, board.values(), strict=True)) if form == BY_NAMES else board


def _copy_as(live: LiveBoard) -> roles.Role:
    """For a bot that is given the board in one form, and also reads the game's own."""
    return roles.Role("board", lambda question: _written(live.form, question.cells, live.spare))


class Asker:
    """A call, a form of board and the marks on it."""

    def __init__(self, call: Call, form: str, marks: Marks, spare: Any) -> None:
        self.call, self.form, self.marks, self._spare = call, form, marks, spare
        self._form = BOARD_FORMS[form]
        boards = [
            (v, roles.BOARD if live.form == form else _copy_as(live))
            for v, live in call.boards
            if live.form == form or BOARD_FORMS[live.form].can_show(marks)
        ]
        self.variables = [*boards, *call.turns(marks), *call.supplied]

    def _question(self, position: int) -> roles.Question:
        cells = self.marks.cells(ALL_BOARDS[position])
        board = _written(self.form, cells, self._spare)
        return roles.Question(board, self.marks, free_fields(ALL_BOARDS[position]), cells)

    def shown(self, position: int) -> str:
        board = re.sub(r"\n\s*", " ", repr(self._question(position).board))
        return f"{self.call} on the board {board}"

    def ask(self, position: int, seconds: float, *, without_tables: bool = False) -> Reply:
        """Raise whatever the bot raises."""
        question = self._question(position)
        self.call.reach.rewind()
        for table in self.call.tables if without_tables else ():
            learnt.empty(table.value)
        for variable, role in self.variables:
            variable.set(role.value(question))
        placed, named = roles.split(self.call.arguments, question)
        try:
            answer = self.call.setting.leash.run(seconds, self.call.function, *placed, **named)
        except (Waits, SystemExit):  # it may have moved, and gone on to the person or the end
            if self.move(self._reply(None, question), (WRITTEN, "")) == OFF_BOARD:
                raise
            answer = None
        return self._reply(answer, question)

    def _reply(self, answer: Any, question: roles.Question) -> Reply:
        """A bot may write its move by putting a new board into the variable."""
        reply = Reply(answer, question.board, question)
        for variable, role in self.variables:
            is_new = role is roles.BOARD and variable.get() is not question.board
            if is_new and self.move(reply, (WRITTEN, "")) == OFF_BOARD:
                return Reply(answer, variable.get(), question)
        return reply

    def move(self, reply: Reply, decoder: Decoder) -> int:
        form, part = decoder
        try:
            answer = reply.board if form == WRITTEN else PARTS[part](reply.answer)
            if form == KEY:
                return list(self._spare).index(answer) if self.form == BY_NAMES else OFF_BOARD
            if form in FIELD_OF:
                return FIELD_OF[form].get(move_name(answer), OFF_BOARD)
            cells = self._form.read(answer)
            (field,) = (n for n in range(FIELDS) if cells[n] != reply.question.cells[n])
        except Exception:  # it is not of this form
            return OFF_BOARD
        return field if cells[field] == self.marks.own else OFF_BOARD
