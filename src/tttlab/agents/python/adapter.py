"""Lets a class written for the course's `field` and `reward` protocol play in the episode loop."""

import io
from collections.abc import Callable, Mapping
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from tttlab import checks
from tttlab.agents.interface import Clock, Game, Rng
from tttlab.agents.python.copies import copies
from tttlab.agents.python.course import BLANK, as_move
from tttlab.agents.python.loading import PlayerError, Source, find_source, load_class
from tttlab.errors import LabError, SettingError, suggest
from tttlab.game.rules import EMPTY, FIELDS, MARKS
from tttlab.game.tables import (
    BOARDS,
    FORFEIT,
    LEGAL,
    MOVER,
    OFF_BOARD,
    OPEN,
    OUTCOME,
    SUCCESSOR,
    Floats,
    Policy,
)


@dataclass(frozen=True)
class PythonClass:
    """A user's class and its settings: enough to build a player for any seed."""

    source: Source
    args: Mapping[str, object]
    eval_attrs: Mapping[str, object]
    tell_result: bool
    samples: int
    neighbours: tuple[Path, ...] = ()  # the files beside the source that it imports

    def build(self, symbol: str, seed: np.random.SeedSequence) -> tuple[Any, list[dict[str, Any]]]:
        cls, namespaces = load_class(self.source, seed)
        try:
            return cls(symbol, **self.args), namespaces
        except (Exception, SystemExit) as error:
            arguments = "".join(f", {name}={value!r}" for name, value in self.args.items())
            raise PlayerError.of(error, f"{cls.__name__}({symbol!r}{arguments})") from error


@cache
def _views(swapped: bool) -> list[str]:
    """Every board in the course's symbols, with X and O swapped or not."""
    symbols = str.maketrans(MARKS + EMPTY, (MARKS[::-1] if swapped else MARKS) + BLANK)
    return [board.translate(symbols) for board in BOARDS]


class PythonAgent:
    """One instance of a user's class. It keeps its symbol in either seat."""

    def __init__(
        self,
        recipe: PythonClass,
        side: int,
        seed: np.random.SeedSequence,
        rewards: Floats,
        step_reward: float,
    ) -> None:
        self._recipe = recipe
        self._player, self._namespaces = recipe.build(MARKS[side], seed)
        self._boards = [_views(seat != side) for seat in range(2)]
        self._rewards, self._step_reward = rewards.tolist(), step_reward
        self._last_policy: Policy | None = None
        self.visits = np.zeros((OPEN, FIELDS), np.int64)
        self.estimated: list[bool] = []
        """For each policy read so far, whether the class's answers varied."""

    def act(self, position: int, clock: Clock, rng: Rng) -> int:
        self._last_policy = None
        seat = int(MOVER[position])
        move = self._ask(self._player, position)
        if move != OFF_BOARD:
            self.visits[position, move] += 1
        reached = int(SUCCESSOR[position, move])
        reward = self._step_reward if reached < OPEN else self._rewards[OUTCOME[reached, seat]]
        self._tell(reward, reached if reached < FORFEIT else position, seat)
        return move

    def learn(self, game: Game, rng: Rng) -> None:
        # The player who moved last has had the result already, as the reward for that move.
        if self._recipe.tell_result and game.seat == game.length % 2:
            self._last_policy = None
            end = game.positions[game.length]
            shown = end if end < FORFEIT else game.positions[game.length - 1]
            self._tell(float(game.reward), shown, game.seat)

    def policy(self, out: Policy) -> None:
        if self._last_policy is None:
            self._last_policy, self._varied = self._read_policy()
        out[:] = self._last_policy
        self.estimated.append(self._varied)

    def _read_policy(self) -> tuple[Policy, bool]:
        try:
            with (
                redirect_stdout(io.StringIO()),
                copies(self._player, self._namespaces, self._recipe.eval_attrs) as new_copy,
            ):
                answers = self._collect_answers(new_copy)
        except (TypeError, RecursionError) as error:
            raise LabError(
                f"{self._recipe.source.class_name} cannot be copied for evaluation: {error}. "
                "Keep such objects in its module, or give the class a __deepcopy__ method."
            ) from error
        varied = bool(((answers > 0).sum(axis=1) > 1).any())
        return answers[:, :FIELDS] / answers.sum(axis=1, keepdims=True), varied

    def _collect_answers(self, new_copy: Callable[[], Any]) -> Floats:
        """Ask `samples` times where the player's own answers can lead, and once elsewhere."""
        answers = np.zeros((OPEN, FIELDS + 1))
        reached = np.zeros((2, len(OUTCOME)), np.bool_)  # by the player's seat
        reached[:, 0] = True
        for position in range(OPEN):
            seat, legal = MOVER[position], LEGAL[position]
            # All invalid answers count as the first taken field, if there is one.
            invalid = OFF_BOARD if legal.all() else int(legal.argmin())
            for _ in range(self._recipe.samples if reached[seat, position] else 1):
                move = self._ask(new_copy(), position)
                answers[position, invalid if move == OFF_BOARD else move] += 1
            if reached[seat, position]:
                reached[seat, SUCCESSOR[position, answers[position] > 0]] = True
            if reached[1 - seat, position]:
                reached[1 - seat, SUCCESSOR[position]] = True
        return answers

    def _ask(self, player: Any, position: int) -> int:
        board = self._boards[MOVER[position]][position]
        try:
            return as_move(player.field(list(board)))
        except (Exception, SystemExit) as error:
            call = f"{type(player).__name__}.field({list(board)})"
            if player is not self._player:
                call = f"While a copy was asked for its policy, {call}"
            raise PlayerError.of(error, call) from error

    def _tell(self, reward: float, position: int, seat: int) -> None:
        board = self._boards[seat][position]
        try:
            if hasattr(self._player, "reward"):
                self._player.reward(reward, list(board))
        except (Exception, SystemExit) as error:
            call = f"{type(self._player).__name__}.reward({reward:g}, {list(board)})"
            raise PlayerError.of(error, call) from error


def _named_values(key: str, values: object) -> dict[str, object]:
    if not isinstance(values, Mapping | None):
        raise SettingError(f"{key} must hold names and values: set {key}.NAME=VALUE.")
    return dict(values or {})


def python(
    *,
    source: str,
    args: Mapping[str, object] | None = None,
    eval_attrs: Mapping[str, object] | None = None,
    tell_result: bool = False,
    samples: int = 16,
) -> PythonClass:
    """A class of your own, as `file.py:Class` or `module:Class`. Its code runs with no sandbox."""
    if not source:
        raise SettingError("source is needed: name your class, as in my_player.py:MyPlayer.")
    recipe = PythonClass(
        find_source(checks.text("source", source, 4096)),
        _named_values("args", args),
        _named_values("eval_attrs", eval_attrs),
        checks.flag("tell_result", tell_result),
        checks.whole("samples", samples, 2, 10_000),
    )
    try:
        with redirect_stdout(io.StringIO()):
            player, namespaces = recipe.build(MARKS[0], np.random.SeedSequence(0))
    except PlayerError as error:
        raise SettingError(f"source cannot be used. {error}") from error
    known = [name for name in (*dir(player), *namespaces[0]) if not name.startswith("__")]
    for name in recipe.eval_attrs:
        if name not in known:
            raise SettingError(
                f"eval_attrs.{name} is no attribute of {type(player).__name__} or its module."
                + suggest(name, known)
            )
    return replace(recipe, neighbours=tuple(Path(each["__file__"]) for each in namespaces[1:]))
