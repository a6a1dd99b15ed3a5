"""What an argument or a variable stands for, and so what it is given in each position."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tttlab.bots.conventions import MOVE_FORMS
from tttlab.bots.scripts.boards import Layout
from tttlab.game.rules import EMPTY, free_fields, turn
from tttlab.game.tictactoe import FIELDS


@dataclass
class Question:
    """One position, as it is put to a bot."""

    board: str
    layout: Layout
    _written: dict[Any, Any] = field(default_factory=dict)

    def written(self, layout: Layout | None = None) -> Any:
        """The board. It is one object for all who take it in the same layout."""
        layout = layout or self.layout
        key = (layout.form, repr(layout.marks))
        if key not in self._written:
            self._written[key] = layout.write(self.board)
        return self._written[key]


@dataclass(frozen=True, eq=False)
class Role:
    label: str
    value: Callable[[Question], Any]
    given: Any = None  # what it passes, if that is always the same
    holds_mark: bool = False  # it is an object that stands for the player


Arguments = tuple[tuple[inspect.Parameter, Role], ...]


def given(value: Any, label: str | None = None) -> Role:
    return Role(label or repr(value)[:20], lambda question: value, value)


def board_as(layout: Layout) -> Role:
    return Role("board", lambda question: question.written(layout))


def free_as(form: str, kind: Callable[[Any], Any] = list) -> Role:
    names = MOVE_FORMS[form]
    return Role("free fields", lambda q: kind([names[field] for field in free_fields(q.board)]))


def count_of_marks(offset: int = 0, per: int = 1) -> Role:
    return Role("the number of marks", lambda question: turn(question.board) // per + offset)


BOARD = Role("board", Question.written)
OWN = Role("its mark", lambda question: question.layout.marks.own)
OTHER = Role("the other mark", lambda question: question.layout.marks.other)
MASK = Role("mask", lambda question: np.array([c == EMPTY for c in question.board], np.int8))
FREE_COUNT = Role("the number of free fields", lambda question: FIELDS - turn(question.board))


def split(arguments: Arguments, question: Question) -> tuple[list[Any], dict[str, Any]]:
    """The positional and the named arguments of a call."""
    placed, named = [], {}
    for parameter, role in arguments:
        if parameter.kind in (parameter.POSITIONAL_ONLY, parameter.VAR_POSITIONAL):
            placed.append(role.value(question))
        else:
            named[parameter.name] = role.value(question)
    return placed, named
