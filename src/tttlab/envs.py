"""Tic-tac-toe as a Gymnasium environment. Importing this registers `tttlab/TicTacToe-v0`."""

import warnings
from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import fields
from os import PathLike, fspath
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tttlab import checks
from tttlab.agents.fixed import fixed
from tttlab.errors import InputError, SettingError
from tttlab.exact.outcomes import opening_forfeit
from tttlab.game import tables
from tttlab.game.rules import MARKS, SEATS, TICTACTOE
from tttlab.game.tables import OUTCOMES, Policy
from tttlab.game.tictactoe import (
    ALL_BOARDS,
    FIELDS,
    FORFEIT,
    LEGAL,
    MOVER,
    OFF_BOARD,
    OPEN,
    OUTCOME,
    SIDE,
    SUCCESSOR,
)
from tttlab.targets import resolve
from tttlab.targets.api import as_policy
from tttlab.training.plan import Plan, Rewards

try:
    import gymnasium
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        'tttlab.envs needs Gymnasium. In the clone, run: pip install ".[gym]"', name=error.name
    ) from None

__all__ = ["MASKS", "OBSERVATIONS", "TicTacToe"]

Observation = NDArray[np.int8]
Info = dict[str, Any]

_CELLS = np.array([list(board) for board in ALL_BOARDS]).reshape(-1, SIDE, SIDE, 1)
# By seat and position: that seat's marks, and then the other's.
_PLANES = np.array([np.equal(_CELLS, list(marks)) for marks in (MARKS, MARKS[::-1])], np.int8)

OBSERVATIONS = tables.read_only(_PLANES[MOVER, np.arange(OPEN)])
"""What the player to move sees on each of `tttlab.BOARDS`."""

MASKS = LEGAL
"""The free fields on each of `tttlab.BOARDS`."""

# A step looks up single items, which lists give several times faster than arrays.
_SEEN: list[list[Observation]] = [list(planes) for planes in _PLANES]
_FREE: list[NDArray[np.int8]] = list(
    np.pad(LEGAL, [(0, len(ALL_BOARDS) - OPEN), (0, 0)]).astype(np.int8)
)
_SUCCESSOR: list[list[int]] = SUCCESSOR.tolist()
_OUTCOME: list[list[int]] = OUTCOME.tolist()
_MOST_TURNS = (FIELDS + 1) // 2


class TicTacToe(gymnasium.Env[Observation, np.int64]):
    """One seat against an opponent who never learns. A step is a move and the answer to it.

    `opponent` is a TARGET, or anything that `tttlab.as_policy` takes. `seat` and `rewards` are
    the config keys of those names.
    """

    metadata = {"render_modes": ["ansi", "human"], "render_fps": 1}  # noqa: RUF012

    def __init__(
        self,
        opponent: object = "random",
        seat: str = Plan.seat,
        rewards: Rewards | Mapping[str, float] | None = None,
        render_mode: str | None = None,
    ) -> None:
        self.observation_space = gymnasium.spaces.Box(0, 1, OBSERVATIONS.shape[1:], np.int8)
        self.action_space = gymnasium.spaces.Discrete(FIELDS)
        modes = self.metadata["render_modes"]
        self.render_mode = render_mode and checks.one_of("render_mode", render_mode, modes)

        seat = Plan(seat=seat).seat
        self._seats = [SEATS.index(seat)] if seat in SEATS else list(range(len(SEATS)))
        policy = _opponent_policy(opponent, [1 - own for own in self._seats])
        self._cumulative: list[list[float]] = fixed(TICTACTOE, policy).cumulative.tolist()
        table = _reward_table(rewards)
        self._rewards: list[float] = [getattr(table, outcome) for outcome in OUTCOMES]
        self._step_reward = table.step

        self._game = -1
        self._seat = self._position = 0
        self._over = True
        self._draws: list[float] = []  # one for each move that the opponent may get in this game

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[Observation, Info]:
        super().reset(seed=seed)
        # Counting from the seed keeps seats alternating in a loop that seeds every game.
        self._game = self._game + 1 if seed is None else seed
        self._seat = self._seats[self._game % len(self._seats)]
        self._draws = self.np_random.random(_MOST_TURNS).tolist()
        self._position = self._answer(0) if self._seat else 0
        self._over = False
        return self._show()

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, Info]:
        if self._over:
            raise gymnasium.error.ResetNeeded("No game is in progress. Call reset() first.")
        try:
            position = _SUCCESSOR[self._position][action if 0 <= action < FIELDS else OFF_BOARD]
        except (TypeError, ValueError):
            raise InputError(f"An action is a whole number from 0 to 8, not {action!r}.") from None
        if position < OPEN:
            self._position = position
            position = self._answer(position)
        if position < FORFEIT:  # an invalid move leaves the board as it was
            self._position = position
        self._over = position >= OPEN
        observation, info = self._show()
        if not self._over:
            return observation, self._step_reward, False, False, info
        outcome = _OUTCOME[position][self._seat]
        info["outcome"] = OUTCOMES[outcome]
        return observation, self._rewards[outcome], True, False, info

    def action_masks(self) -> NDArray[np.bool_]:
        """The free fields, as sb3-contrib asks for them."""
        return _FREE[self._position].astype(bool)

    def render(self) -> Any:
        if self.render_mode is None:
            gymnasium.logger.warn('There is nothing to render. Pass render_mode="ansi" to make().')
            return None
        text = "".join(f"{' '.join(row)}\n" for row in TICTACTOE.grid(ALL_BOARDS[self._position]))
        return text if self.render_mode == "ansi" else print(text)

    def _answer(self, position: int) -> int:
        return _SUCCESSOR[position][bisect_right(self._cumulative[position], self._draws.pop())]

    def _show(self) -> tuple[Observation, Info]:
        if self.render_mode == "human":
            self.render()
        # Copies, as a caller may keep them and write to them.
        position = self._position
        return _SEEN[self._seat][position].copy(), {"action_mask": _FREE[position].copy()}


def _opponent_policy(opponent: object, seats: list[int]) -> Policy:
    if isinstance(opponent, str | PathLike):
        target = resolve(fspath(opponent))
        for warning in target.warnings:
            warnings.warn(warning, stacklevel=2)
        if missing := set(seats) - set(target.seats):
            seat = SEATS[missing.pop()]
            raise InputError(
                f"The opponent {target.title} cannot play {seat}. Set seat={seat!r}, to take that "
                "seat yourself."
            )
        policy = target.agent.policy
    else:
        policy = as_policy(opponent)
    if 0 in seats and opening_forfeit(policy):
        raise InputError(
            "The opponent may name no field on the empty board, and a game cannot end before "
            "its first step. Set seat='first', or mend its opening move."
        )
    return policy


def _reward_table(rewards: Rewards | Mapping[str, float] | None) -> Rewards:
    if isinstance(rewards, Mapping):
        names = [each.name for each in fields(Rewards)]
        return Rewards(**{checks.one_of("A reward", key, names): rewards[key] for key in rewards})
    if not isinstance(rewards, Rewards | None):
        raise SettingError("rewards must be a dict such as {'win': 2}, or a tttlab.Rewards.")
    return rewards or Rewards()


# It checks the order of calls itself. A wrapper would hide `action_masks` from make()'s caller.
gymnasium.register(
    "tttlab/TicTacToe-v0", f"{__name__}:TicTacToe", order_enforce=False, disable_env_checker=True
)
