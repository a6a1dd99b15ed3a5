"""Lets a class written for the course's `field` and `reward` protocol play in the episode loop."""

import io
from collections.abc import Callable, Mapping
from contextlib import redirect_stdout
from typing import Any

import numpy as np

from tttlab.agents.interface import Clock, Game, Rng
from tttlab.course.asking import undisturbed
from tttlab.course.calls import Calls, Payments
from tttlab.course.protocol import as_move
from tttlab.game.tables import Floats, Policy
from tttlab.game.tictactoe import FIELDS, LEGAL, MOVER, OFF_BOARD, OPEN, OUTCOME, SUCCESSOR

_FOR_POLICY = "While it was asked for its policy, "


class PythonAgent:
    """One instance of a user's class. It keeps its symbol in either seat."""

    def __init__(
        self,
        player: Any,
        namespaces: list[dict[str, Any]],
        symbol: str,
        payments: Payments,
        *,
        tell_result: bool,
        eval_attrs: Mapping[str, object],
        samples: int,
    ) -> None:
        self._player, self._namespaces, self._symbol = player, namespaces, symbol
        self._payments, self._tell_result = payments, tell_result
        self._eval_attrs, self._samples = eval_attrs, samples
        self._calls = Calls(player, symbol, tell_result=tell_result)
        self._last_policy: Policy | None = None
        self.visits = np.zeros((OPEN, FIELDS), np.int64)
        self.estimated: list[bool] = []
        """For each policy read so far, whether the class's answers varied."""

    def act(self, position: int, clock: Clock, rng: Rng) -> int:
        self._last_policy = None
        move = as_move(self._calls.field(position))
        if move != OFF_BOARD:
            self.visits[position, move] += 1
        reached = SUCCESSOR.item(position, move)
        self._calls.reward(MOVER.item(position), position, reached, self._payments)
        return move

    def learn(self, game: Game, rng: Rng) -> None:
        position, end = map(int, game.positions[game.length - 1 : game.length + 1])
        # The player who moved last has had the result already, as the reward for that move.
        if self._tell_result and game.seat != MOVER[position]:
            self._last_policy = None
            self._calls.reward(game.seat, position, end, self._payments)
        self._calls.end_game(self._calls.board(game.seat, position, end))

    def policy(self, out: Policy) -> None:
        if self._last_policy is None:
            self._last_policy, self._varied = self._read_policy()
        out[:] = self._last_policy
        self.estimated.append(self._varied)

    def _read_policy(self) -> tuple[Policy, bool]:
        with (
            redirect_stdout(io.StringIO()),
            undisturbed(self._player, self._namespaces, self._eval_attrs) as afresh,
        ):
            answers = self._collect_answers(afresh)
        varied = bool(((answers > 0).sum(axis=1) > 1).any())
        return answers[:, :FIELDS] / answers.sum(axis=1, keepdims=True), varied

    def _collect_answers(self, afresh: Callable[[], Any]) -> Floats:
        """Ask `samples` times where the player's own answers can lead, and once elsewhere."""
        answers = np.zeros((OPEN, FIELDS + 1))
        reached = np.zeros((2, len(OUTCOME)), np.bool_)  # by the player's seat
        reached[:, 0] = True
        for position in range(OPEN):
            seat, legal = MOVER[position], LEGAL[position]
            # All invalid answers count as the first taken field, if there is one.
            invalid = OFF_BOARD if legal.all() else int(legal.argmin())
            for _ in range(self._samples if reached[seat, position] else 1):
                calls = Calls(afresh(), self._symbol, tell_result=False, why=_FOR_POLICY)
                move = as_move(calls.field(position))
                answers[position, invalid if move == OFF_BOARD else move] += 1
            if reached[seat, position]:
                reached[seat, SUCCESSOR[position, answers[position] > 0]] = True
            if reached[1 - seat, position]:
                reached[1 - seat, SUCCESSOR[position]] = True
        return answers
