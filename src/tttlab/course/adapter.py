"""Lets a class written for the course's `field` and `reward` protocol play in the episode loop."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from tttlab.agents.interface import Clock, Episode, Rng
from tttlab.course.asking import read_policy
from tttlab.course.calls import Calls, Payments
from tttlab.course.protocol import as_move
from tttlab.course.tictactoe import FIELDS, MOVER, OFF_BOARD, OPEN, SUCCESSOR
from tttlab.game.tables import Policy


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
        self._last_read: tuple[Policy, bool] | None = None
        self.visits = np.zeros((OPEN, FIELDS), np.int64)
        self.estimated: list[bool] = []
        """For each policy read so far, whether it is only an estimate."""

    def act(self, position: int, clock: Clock, rng: Rng) -> int:
        self._last_read = None
        move = as_move(self._calls.field(position))
        if move != OFF_BOARD:
            self.visits[position, move] += 1
        reached = SUCCESSOR.item(position, move)
        self._calls.reward(MOVER.item(position), position, reached, self._payments)
        return move

    def learn(self, episode: Episode, rng: Rng) -> None:
        position, end = map(int, episode.positions[episode.length - 1 : episode.length + 1])
        # The player who moved last has had the result already, as the reward for that move.
        if self._tell_result and episode.seat != MOVER[position]:
            self._last_read = None
            self._calls.reward(episode.seat, position, end, self._payments)
        self._calls.end_game(self._calls.board(episode.seat, position, end))

    def policy(self, out: Policy) -> None:
        if self._last_read is None:
            how = (self._symbol, self._eval_attrs, self._samples, self._payments["step"] or 0.0)
            self._last_read = read_policy(self._player, self._namespaces, *how)
        out[:], estimated = self._last_read
        self.estimated.append(estimated)
