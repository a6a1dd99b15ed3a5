"""A user's function of the board, as a player for the walk."""

import inspect
import io
import math
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from dataclasses import replace
from numbers import Real
from typing import Any

from tttlab.errors import InputError, suggest
from tttlab.game.graph import Graph
from tttlab.game.rules import Rules
from tttlab.game.tables import Game, tables_of
from tttlab.players.convention import (
    BOARD_FORMS,
    NEW_BOARD,
    WRITTEN,
    Convention,
    cells_of,
    move_name,
)
from tttlab.players.marks import compared_marks
from tttlab.players.walk import Answer
from tttlab.usercode import attempt
from tttlab.usercode.reach import Reach, is_users, variable
from tttlab.usercode.rng_state import Generators
from tttlab.usercode.state import State

ADAPTERS = "docs/adapters.md"
_ROUNDING = 1e-5  # float32 chances stay well within this of 1
# What these give can change though none of the function's variables does.
_OUTSIDE = {"time", "time_ns", "monotonic", "perf_counter", "process_time", "now", "environ"}
_OUTSIDE |= {"open", "read_text", "read_bytes", "globals", "import_module", "__import__"}


class Function:
    """It shows the function each board in the function's own convention, and watches its state."""

    def __init__(self, function: Callable[..., Any], game: Game, convention: Convention) -> None:
        self._function, self._game, self._convention = function, game, convention
        self._name = getattr(function, "__name__", type(function).__name__)
        self._marks = [convention.marks_in(seat) for seat in (0, 1)]
        self._moves: dict[Any, int] = {name: n for n, name in enumerate(game.move_names[:-1])}
        if isinstance(game, Rules):
            self._moves = convention.moves_by_name(game)
        elif flags := replace(convention, seats="both", set={}).flags():
            raise InputError(
                f"{flags} is for marks in a row. On {game} it gets the game's position."
            )
        self._parameters = _parameters(self._name, function, convention)
        self._keywords = {k: v for k, v in convention.set.items() if k in self._parameters[1:]}
        if isinstance(game, Graph):
            game.position(0)  # which may build it, and is no draw or change of the function's
        self.notes: list[str] = []
        self.unset: dict[str, str] = {}
        """The names in `convention.set` that it does not have, each with a suggestion."""

    @property
    def arguments(self) -> str:
        return "(board, mark)" if "mark" in self._parameters[1:] else "(board)"

    @contextmanager
    def ready(self, seed: int = 0) -> Iterator[None]:
        """It can be asked within this block. Afterwards its state is as it was."""
        reach = Reach(self._function)
        self._state = original = State(reach)
        self._generators = Generators(original.generators)
        try:
            with self._generators.watched(), redirect_stdout(_Nowhere()):
                if self._convention.set:
                    self._set_variables(reach)
                    self._state = State(reach := Reach(self._function))
                self._check_marks(reach)
                self._generators.seed(seed)
                self._undrawn, self._answers = self._generators.fingerprint(), 0
                self._remembers = self._state.is_opaque or _looks_outside(reach)
                yield
        finally:
            original.restore()

    def _set_variables(self, reach: Reach) -> None:
        named = [(each.name, each) for each in reach.variables]
        for function in reach.functions:
            cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
            named += [(name, variable(cell, "cell_contents")) for name, cell in cells]
        for name, value in self._convention.set.items():
            found = [each for known, each in named if known == name]
            for each in found:
                each.set(value)
            if not found and name not in self._keywords:
                self.unset[name] = suggest(name, [*dict(named), *self._parameters[1:]])

    def _check_marks(self, reach: Reach) -> None:
        """Wrong marks give legal moves, so the walk would never notice them."""
        if not isinstance(self._game, Rules):
            return
        compared = compared_marks(self._game, self._marks, self._convention, self._call)
        self._state.restore()
        own = [*self._marks[0][:2]]
        unused = [mark for mark in own if mark not in compared.marks]
        if not (compared.others and unused):
            return
        others, unused_text = (" or ".join(map(repr, each)) for each in (compared.others, unused))
        text = f"It compares cells with {others}, and never with {unused_text}."
        if unused != own:
            self.notes.append(f"{text} If it was written for other marks, give its --marks.")
            return
        for cache in (each for each in reach.libraries if hasattr(type(each), "cache_clear")):
            cache.cache_clear()  # or it would compare nothing when it is asked again
        raise InputError(
            f"{text} So it was written for other marks. Name its two marks and its empty field, "
            "and then its own mark, as in --marks C,H,space --plays C."
        )

    def _cells(self, position: int, seat: int) -> Any:
        if isinstance(self._game, Graph):
            return self._game.position(position)
        return self._marks[seat].cells(self._game.text(position), seat)

    def _board(self, cells: Any) -> Any:
        if isinstance(self._game, Rules):
            return BOARD_FORMS[self._convention.board](list(cells), self._game.columns)
        return cells

    def _call(self, cells: Any, seat: int) -> tuple[Any, Any]:
        """The board that it was given, and what it returned. Without marks, seats serve."""
        own = self._marks[seat].own if isinstance(self._game, Rules) else seat
        mark = {"mark": own} if "mark" in self._parameters[1:] else {}
        board = self._board(cells)
        return board, self._function(board, **mark | self._keywords)

    def answer(self, position: int) -> Answer:
        seat = tables_of(self._game).mover.item(position)
        cells = self._cells(position, seat)

        def call() -> str:
            return f"{self._name}({self._board(cells)!r})"

        board, returned = attempt(call, self._call, cells, seat)
        self._answers += 1
        self._remembers = self._remembers or self._state.has_changed()
        if self._answers.bit_count() == 1:  # ever less often, as it takes long
            self._look_at_tables()
        try:
            if self._convention.moves in (WRITTEN, NEW_BOARD):
                after = board if self._convention.moves == WRITTEN else returned
                return {self._move_made(cells, after): 1.0}
            return self._chances(returned)
        except ValueError as error:
            raise InputError(f"{call()} {error}") from error

    def _look_at_tables(self) -> None:
        self._remembers = self._remembers or self._state.have_tables_changed()

    def remembers(self) -> bool:
        return self._remembers

    def draws(self) -> bool:
        self._look_at_tables()
        return self._generators.fingerprint() != self._undrawn

    def _move_made(self, cells: list[Any], after: Any) -> int:
        try:
            pairs = zip(cells_of(self._board(cells)), cells_of(after), strict=True)
            changes = [old != new for old, new in pairs][-len(cells) :]
        except (TypeError, ValueError):
            raise ValueError(f"gave {_shown(after)}, which is no such board.") from None
        if sum(changes) != 1:
            raise ValueError(f"changed {sum(changes)} fields, and a move changes one.")
        return changes.index(True) % self._game.moves

    def _move(self, name: Any) -> int:
        if (move := self._moves.get(name if type(name) is int else move_name(name))) is None:
            first, *_, last = [*self._moves, *self._moves]
            raise ValueError(
                f"returned {_shown(name)}, which is no move from {first} to {last}. If it names "
                f"its moves in another way, say how with --moves. See {ADAPTERS}."
            )
        return move

    def _chances(self, returned: Any) -> Answer:
        if not isinstance(returned, Mapping):
            return {self._move(returned): 1.0}
        answer = Answer()
        for name, chance in returned.items():
            chance = chance.item() if hasattr(chance, "item") else chance
            if not isinstance(chance, Real) or not 0 <= float(chance) <= 1 + _ROUNDING:
                raise ValueError(f"gave the move {_shown(name)} a chance of {_shown(chance)}.")
            if chance:
                move = self._move(name)
                answer[move] = answer.get(move, 0.0) + float(chance)
        if abs((total := math.fsum(answer.values())) - 1) > _ROUNDING:
            raise ValueError(f"returned chances that add up to {total:g}, and not to 1.")
        return {move: chance / total for move, chance in answer.items()}


class _Nowhere(io.StringIO):
    def write(self, text: str) -> int:
        return len(text)


def _shown(value: object) -> str:
    return text if len(text := repr(value)) <= 60 else f"{text[:60]}…"


def _parameters(name: str, function: Callable[..., Any], convention: Convention) -> list[str]:
    """Their names. It is refused if it needs more than a board, a mark and what is set."""
    try:
        signature = inspect.signature(function)
    except ValueError:  # it is written in C
        return ["board"]
    names = list(signature.parameters)
    try:
        signature.bind(
            None, **{each: None for each in names[1:] if each in ("mark", *convention.set)}
        )
    except TypeError as error:
        raise InputError(
            f"{name}{signature} cannot be called with a board alone. Write a function "
            f"move(board) or move(board, mark) that calls it. See {ADAPTERS}."
        ) from error
    return names


def _looks_outside(reach: Reach) -> bool:
    """Whether it may read the clock or a file, or import a module whose state is not watched."""
    real_names = {getattr(each, "__name__", None) for each in reach.libraries if callable(each)}
    watched = {home.get("__name__") for home in reach.homes if isinstance(home, dict)}
    modules = (sys.modules[name] for name in reach.names - watched if name in sys.modules)
    return bool(_OUTSIDE & (reach.names | real_names)) or any(map(is_users, modules))
