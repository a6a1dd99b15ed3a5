"""The games as a Gymnasium environment. Importing this registers `tttlab/TicTacToe-v0`."""

import warnings
from array import array
from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass, fields
from os import PathLike, fspath
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tttlab import checks
from tttlab.agents.fixed import fixed
from tttlab.errors import InputError, SettingError
from tttlab.exact.outcomes import opening_forfeit
from tttlab.game.boards import board_of, observations_of
from tttlab.game.rules import MARKS, SEATS, TICTACTOE, Rules, as_game
from tttlab.game.tables import OUTCOMES, batches, legal, tables_of
from tttlab.players import resolve
from tttlab.players.api import as_agent
from tttlab.training.plan import Plan, Rewards
from tttlab.training.snapshot import Snapshot

try:
    import gymnasium
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        'tttlab.envs needs Gymnasium. In the clone, run: pip install ".[gym]"', name=error.name
    ) from None

__all__ = ["MASKS", "OBSERVATIONS", "TicTacToe"]

Observation = NDArray[np.int8]
Info = dict[str, Any]

OBSERVATIONS = TICTACTOE.observations
"""What the player to move sees on each of `tttlab.BOARDS`."""

MASKS = TICTACTOE.masks
"""The free fields on each of `tttlab.BOARDS`."""

_FIELD_PIXELS = 64
_KEPT_POSITIONS = 30_000
_FOLLOW = 'To follow it as it learns, call reset(options={"opponent": ...}).'


@dataclass(slots=True)
class _Position:
    """A step looks up single items, which lists give several times faster than arrays."""

    number: int
    successors: list[int]  # by move, with a last one for naming no move. Empty once it is over
    outcomes: list[int]  # by seat
    seen: list[Observation]  # by seat. Empty after an invalid move
    free: NDArray[np.int8]


class _Positions(dict[int, _Position]):
    """By number, made when they are first met: a large game has too many to make them all."""

    def __init__(self, game: Rules) -> None:
        self._game = game

    def __missing__(self, number: int) -> _Position:
        game, tables = self._game, tables_of(self._game)
        successors, seen, free = [], [], np.zeros(game.moves, np.int8)
        if number < tables.open:
            successors, free[:] = tables.successor[number].tolist(), legal(game, number)
        if number < tables.forfeit:
            seen = [observations_of(game, number, seat) for seat in range(len(SEATS))]
        if len(self) > _KEPT_POSITIONS:
            self.clear()
        position = _Position(number, successors, tables.outcome[number].tolist(), seen, free)
        return self.setdefault(number, position)


class TicTacToe(gymnasium.Env[Observation, np.int64]):
    """One seat against an opponent who never learns. A step is a move and the answer to it.

    `opponent` is a TARGET, or anything that `tttlab.as_policy` takes. It is read once, and
    `reset(options={"opponent": …})` reads another. `seat`, `rewards` and `game` are the config
    keys of those names.
    """

    metadata = {"render_modes": ["ansi", "human", "rgb_array"], "render_fps": 1}  # noqa: RUF012

    def __init__(
        self,
        opponent: object = "random",
        seat: str = Plan.seat,
        rewards: Rewards | Mapping[str, float] | None = None,
        render_mode: str | None = None,
        game: Rules | str = TICTACTOE,
    ) -> None:
        self._game = game = as_game(game)
        self._positions, self._moves = _Positions(game), game.moves
        self._most_turns = (game.fields + 1) // 2
        self.observation_space = gymnasium.spaces.Box(0, 1, (game.rows, game.columns, 2), np.int8)
        self.action_space = gymnasium.spaces.Discrete(game.moves)
        modes = self.metadata["render_modes"]
        self.render_mode = render_mode and checks.one_of("render_mode", render_mode, modes)

        seat = Plan(seat=seat).seat
        self._seats = [SEATS.index(seat)] if seat in SEATS else list(range(len(SEATS)))
        table = _reward_table(rewards)
        self._rewards: list[float] = [getattr(table, outcome) for outcome in OUTCOMES]
        self._step_reward = table.step
        self.opponent = opponent
        if not isinstance(opponent, str | PathLike):  # it may go on learning
            if self._is_estimate:  # two samples always differ, so no change would show
                warnings.warn(f"The opponent's answers were sampled once. {_FOLLOW}", stacklevel=2)
            else:
                self._next_look = 2

        self._played, self._count = 0, -1
        self._seat, self._at = 0, self._positions[0]
        self._over = True
        self._draws: list[float] = []  # one for each move that the opponent may get in this game

    @property
    def opponent(self) -> object:
        """Setting it does what the option of `reset` does."""
        return self._opponent

    @opponent.setter
    def opponent(self, opponent: object) -> None:
        self._cumulative, self._is_estimate = self._read(opponent)
        self._opponent = opponent
        self._next_look = 0  # the game before which to look for a change. This user knows the way

    def _read(self, opponent: object) -> tuple["array[float]", bool]:
        """Its cumulative chances, row after row, and whether they are an estimate."""
        agent = _as_opponent(self._game, opponent, [1 - own for own in self._seats])
        cumulative = array("d")
        for rows in batches(self._game):
            cumulative.frombytes(fixed(self._game, agent.policy[rows]).cumulative.tobytes())
        return cumulative, agent.estimated

    def _look_for_a_change(self) -> None:
        """Reading a function takes as long as thousands of games, so this is done ever less."""
        try:
            has_changed = self._read(self._opponent)[0] != self._cumulative
        except InputError:
            has_changed = True
        self._next_look = 0 if has_changed else 4 * self._next_look
        if has_changed:
            told = "The opponent has changed, and the environment still plays it as it was."
            warnings.warn(f"{told} {_FOLLOW}", stacklevel=3)

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[Observation, Info]:
        for key, value in options.items() if options else ():
            if key == "opponent":
                self.opponent = value
            else:
                warnings.warn(f"reset ignores {key!r}. Its one option is 'opponent'.", stacklevel=2)
        self._played += 1
        if self._played == self._next_look:
            self._look_for_a_change()
        self._count += 1
        if seed is not None:
            super().reset(seed=seed)
            self._count = seed  # so that seats alternate in a loop that seeds every game
        self._seat = self._seats[self._count % len(self._seats)]
        self._draws = self.np_random.random(self._most_turns).tolist()
        start = self._positions[0]
        self._at = self._answer(start) if self._seat else start
        self._over = False
        return self._show()

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, Info]:
        if self._over:
            raise gymnasium.error.ResetNeeded("No game is in progress. Call reset() first.")
        try:
            number = self._at.successors[action if 0 <= action < self._moves else self._moves]
        except (TypeError, ValueError):
            raise InputError(
                f"An action is a whole number from 0 to {self._moves - 1}, not {action!r}."
            ) from None
        reached = self._positions[number]
        if reached.successors:
            self._at = reached
            reached = self._answer(reached)
        if reached.seen:  # an invalid move leaves the board as it was
            self._at = reached
        self._over = not reached.successors
        observation, info = self._show()
        if not self._over:
            return observation, self._step_reward, False, False, info
        outcome = reached.outcomes[self._seat]
        info["outcome"] = OUTCOMES[outcome]
        return observation, self._rewards[outcome], True, False, info

    def action_masks(self) -> NDArray[np.bool_]:
        """The legal moves, as sb3-contrib asks for them."""
        return self._at.free.astype(bool)

    def render(self) -> Any:
        if self.render_mode is None:
            gymnasium.logger.warn('There is nothing to render. Pass render_mode="ansi" to make().')
            return None
        if self.render_mode == "rgb_array":
            return _picture(self._at.seen[0])
        rows = self._game.grid(board_of(self._game, self._at.number))
        text = "".join(f"{' '.join(row)}\n" for row in rows)
        return text if self.render_mode == "ansi" else print(text)

    def _answer(self, at: _Position) -> _Position:
        start = at.number * self._moves
        entry = bisect_right(self._cumulative, self._draws.pop(), start, start + self._moves)
        return self._positions[at.successors[entry - start]]

    def _show(self) -> tuple[Observation, Info]:
        if self.render_mode == "human":
            self.render()
        # Copies, as a caller may keep them and write to them.
        at = self._at
        return at.seen[self._seat].copy(), {"action_mask": at.free.copy()}


def _picture(marks: Observation) -> NDArray[np.uint8]:
    """The board in black on white, from the first seat's observation."""
    y, x = np.abs(np.mgrid[-1 : 1 : _FIELD_PIXELS * 1j, -1 : 1 : _FIELD_PIXELS * 1j])
    shapes = {"O": abs(np.hypot(x, y) - 0.6) < 0.08, "X": (abs(x - y) < 0.11) & (x + y < 1.2)}
    ink = np.tile(np.maximum(x, y) == 1, marks.shape[:2])
    for seat, mark in enumerate(MARKS):
        ink |= np.kron(marks[..., seat], shapes[mark]).astype(bool)
    return np.where(ink[..., None], 0, [255, 255, 255]).astype(np.uint8)


def _as_opponent(game: Rules, opponent: object, seats: list[int]) -> Snapshot:
    if isinstance(opponent, str | PathLike):
        target = resolve(fspath(opponent), game=game)
        for warning in target.notes:
            warnings.warn(warning, stacklevel=2)
        if missing := set(seats) - set(target.seats):
            seat = SEATS[missing.pop()]
            raise InputError(
                f"The opponent {target.title} cannot play {seat}. Set seat={seat!r}, to take that "
                "seat yourself."
            )
        agent = target.agent
    else:
        agent = as_agent(opponent, game)
    if 0 in seats and opening_forfeit(agent.policy):
        raise InputError(
            "The opponent may name no field on the empty board, and a game cannot end before "
            "its first step. Set seat='first', or fix its opening move."
        )
    return agent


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
