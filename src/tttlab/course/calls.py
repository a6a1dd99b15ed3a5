"""The course's protocol: when a player's `field` and `reward` are called, and with what."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from tttlab.course.protocol import BLANK
from tttlab.course.tictactoe import ALL_BOARDS, FORFEIT, MOVER, OPEN, OUTCOME
from tttlab.game.rules import EMPTY, MARKS
from tttlab.game.tables import OUTCOMES
from tttlab.usercode import attempt

Payments = Mapping[str, float | None]
"""For each of the OUTCOMES and for `step`. With None, `reward` is not called."""


@cache
def _boards(swapped: bool) -> list[str]:
    """Every board in the course's symbols, with X and O swapped or not."""
    symbols = str.maketrans(MARKS + EMPTY, (MARKS[::-1] if swapped else MARKS) + BLANK)
    return [board.translate(symbols) for board in ALL_BOARDS]


class Calls:
    """Those to one player, which keeps its symbol in either seat."""

    def __init__(self, player: Any, symbol: str, *, tell_result: bool, why: str = "") -> None:
        self._player, self._tell_result, self._why = player, tell_result, why
        self._boards = [_boards(mark != symbol) for mark in MARKS]
        # As in the course, a game has one list, which changes under a class that keeps it. The
        # game never reads it, and every call writes it anew.
        self.shown: list[str] = []

    def board(self, seat: int, position: int, reached: int) -> str:
        """What it sees after a move. An invalid one leaves the board as it was."""
        return self._boards[seat][reached if reached < FORFEIT else position]

    def field(self, position: int) -> Any:
        return self._call("field", self._boards[MOVER.item(position)][position])

    def reward(self, seat: int, position: int, reached: int, payments: Payments) -> None:
        """It hears of its own moves and, with `tell_result`, of any that ends the game."""
        is_over = reached >= OPEN
        if MOVER.item(position) == seat or (is_over and self._tell_result):
            reward = payments[OUTCOMES[OUTCOME.item(reached, seat)] if is_over else "step"]
            if reward is not None and hasattr(self._player, "reward"):
                self._call("reward", self.board(seat, position, reached), reward)

    def end_game(self, board: str) -> None:
        self.shown[:] = board
        self.shown = []

    def _call(self, method: str, board: str, *reward: float) -> Any:
        def describe() -> str:
            arguments = ", ".join([*(f"{each:g}" for each in reward), str(list(board))])
            return f"{self._why}{type(self._player).__name__}.{method}({arguments})"

        self.shown[:] = board
        return attempt(describe, getattr(self._player, method), *reward, self.shown)
