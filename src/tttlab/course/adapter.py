"""Lets a class written for the course's `field` and `reward` protocol play in the episode loop."""

import io
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from tttlab.agents.interface import Clock, Game, Rng
from tttlab.course.copies import copies
from tttlab.course.protocol import BLANK, as_move
from tttlab.errors import LabError
from tttlab.game.rules import EMPTY, MARKS
from tttlab.game.tables import Floats, Policy
from tttlab.game.tictactoe import (
    ALL_BOARDS,
    FIELDS,
    FORFEIT,
    LEGAL,
    MOVER,
    OFF_BOARD,
    OPEN,
    OUTCOME,
    SUCCESSOR,
)
from tttlab.usercode import attempt

if TYPE_CHECKING:
    from tttlab.course.recipe import PythonClass


@cache
def _views(swapped: bool) -> list[str]:
    """Every board in the course's symbols, with X and O swapped or not."""
    symbols = str.maketrans(MARKS + EMPTY, (MARKS[::-1] if swapped else MARKS) + BLANK)
    return [board.translate(symbols) for board in ALL_BOARDS]


class PythonAgent:
    """One instance of a user's class. It keeps its symbol in either seat."""

    def __init__(
        self,
        recipe: "PythonClass",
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
        # As in the course, a game has one list, which changes under a class that keeps it. The
        # game never reads it, and every call writes it anew.
        self._shown: list[str] = []
        self.visits = np.zeros((OPEN, FIELDS), np.int64)
        self.estimated: list[bool] = []
        """For each policy read so far, whether the class's answers varied."""

    def act(self, position: int, clock: Clock, rng: Rng) -> int:
        self._last_policy = None
        seat = int(MOVER[position])
        move = self._ask(self._player, position, self._shown)
        if move != OFF_BOARD:
            self.visits[position, move] += 1
        reached = int(SUCCESSOR[position, move])
        reward = self._step_reward if reached < OPEN else self._rewards[OUTCOME[reached, seat]]
        self._tell(reward, reached if reached < FORFEIT else position, seat)
        return move

    def learn(self, game: Game, rng: Rng) -> None:
        end = game.positions[game.length]
        last_board = end if end < FORFEIT else game.positions[game.length - 1]
        # The player who moved last has had the result already, as the reward for that move.
        if self._recipe.tell_result and game.seat == game.length % 2:
            self._last_policy = None
            self._tell(float(game.reward), last_board, game.seat)
        self._shown[:] = self._boards[game.seat][last_board]
        self._shown = []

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
                move = self._ask(new_copy(), position, [])
                answers[position, invalid if move == OFF_BOARD else move] += 1
            if reached[seat, position]:
                reached[seat, SUCCESSOR[position, answers[position] > 0]] = True
            if reached[1 - seat, position]:
                reached[1 - seat, SUCCESSOR[position]] = True
        return answers

    def _ask(self, player: Any, position: int, shown: list[str]) -> int:
        shown[:] = board = self._boards[MOVER[position]][position]

        def describe() -> str:
            why = "" if player is self._player else "While a copy was asked for its policy, "
            return f"{why}{type(player).__name__}.field({list(board)})"

        return as_move(attempt(describe, player.field, shown))

    def _tell(self, reward: float, position: int, seat: int) -> None:
        self._shown[:] = board = self._boards[seat][position]

        def describe() -> str:
            return f"{type(self._player).__name__}.reward({reward:g}, {list(board)})"

        if hasattr(self._player, "reward"):
            attempt(describe, self._player.reward, reward, self._shown)
