"""One seat against an opponent who never learns: what the two Gymnasium environments share."""

import warnings
from collections.abc import Mapping
from dataclasses import fields
from os import PathLike
from typing import Any, NamedTuple, Self

import numpy as np

from tttlab import checks
from tttlab.agents.interface import Rng
from tttlab.agents.pool import ALMOST_ONE, draw_member
from tttlab.envs.views import checked_mode, views_of
from tttlab.errors import InputError, SettingError
from tttlab.exact.outcomes import opening_forfeit
from tttlab.game.naming import GameLike, as_game
from tttlab.game.tables import OUTCOMES, SEATS, Floats, Game, Integers, Policy, tables_of
from tttlab.players.api import as_opponents
from tttlab.training.plan import Plan, Rewards

GOES_ON = len(OUTCOMES)
"""In place of an outcome, while there is none."""

_FOLLOW = 'To follow it as it learns, call reset(options={"opponent": ...}).'


class Arena(NamedTuple):
    """The rules of a step. The vector environment compiles them, and the single one does not."""

    open: int
    forfeit: int
    moves: int
    successor: Integers
    mover: Integers
    outcome: Integers
    chances: Floats  # [member of the pool, position, move]
    limits: Floats  # the members' cumulative shares

    def begin(self, seat: int, rng: Rng) -> tuple[int, int]:
        """The member who plays a new game, and the position in which `seat` first moves."""
        member = draw_member(self.limits, rng)
        return member, self._answer(0, 0, seat, member, rng)[0]

    def step(self, position: int, move: int, seat: int, member: int, rng: Rng) -> tuple[int, int]:
        """The position to show after a move and the answers to it, and the outcome."""
        reached = self.successor[position, move if 0 <= move < self.moves else self.moves]
        return self._answer(position, reached, seat, member, rng)

    def _answer(self, before: int, at: int, seat: int, member: int, rng: Rng) -> tuple[int, int]:
        while at < self.open and self.mover[at] != seat:
            rest, move = rng.random() * ALMOST_ONE - self.chances[member, at, 0], 0
            while rest >= 0:
                move += 1
                rest = rest - self.chances[member, at, move] if move < self.moves else -1.0
            before, at = at, self.successor[at, move]
        if at < self.open:
            return at, GOES_ON
        # An invalid move leaves the board as it was.
        return at if at < self.forfeit else before, self.outcome[at, seat]


class Opponent:
    """As it was when it was read. It never changes, so copies of an environment share it."""

    def __init__(self, given: object, game: Game, seats: list[int]) -> None:
        self.given, self._game, self._seats = given, game, seats
        members = as_opponents(given, game, seats)
        for member in members:
            for seat in seats:
                _require_first_step(game, member.policy, seat)
        self.chances = np.stack([member.policy for member in members])
        self.is_estimate = any(member.estimated for member in members)
        self._build()

    def _build(self) -> None:
        tables, count = tables_of(self._game), len(self.chances)
        arrays = tables.successor, tables.mover, tables.outcome, self.chances
        limits = np.arange(1, count + 1) / count
        self.arena = Arena(tables.open, tables.forfeit, self._game.moves, *arrays, limits)
        # Plain Python reads single items of these several times faster than those of arrays.
        self.plain_arena = Arena._make([*self.arena[:3], *(each.data for each in self.arena[3:])])

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __getstate__(self) -> dict[str, Any]:
        return {name: each for name, each in vars(self).items() if not name.endswith("arena")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._build()

    def has_changed(self) -> bool:
        try:
            now = Opponent(self.given, self._game, self._seats)
        except InputError:
            return True
        return not np.array_equal(now.chances, self.chances)


def _require_first_step(game: Game, policy: Policy, seat: int) -> None:
    """An episode cannot end before its first step."""
    tables, at = tables_of(game), np.zeros(1, np.intp)
    while len(at := at[tables.mover[at] == seat]):
        following = tables.successor[at, :-1][policy[at] > 0]
        if (following >= tables.open).any() or opening_forfeit(policy):
            raise InputError(
                "The opponent may name no field, or otherwise end a game before your first step. "
                f"Set seat={SEATS[seat]!r}, or change its opening."
            )
        at = np.unique(following)


class Seated:
    """The settings of an environment. `seat`, `rewards` and `game` are as in a config."""

    def _set_up(
        self,
        opponent: object,
        seat: str,
        rewards: Rewards | Mapping[str, float] | None,
        render_mode: str | None,
        game: GameLike,
    ) -> None:
        self._views, self.render_mode = views_of(as_game(game)), checked_mode(render_mode)
        seat = Plan(seat=seat).seat
        self._seats = [SEATS.index(seat)] if seat in SEATS else [0, 1]
        table = _reward_table(rewards)
        self._rewards: list[float] = [*(getattr(table, each) for each in OUTCOMES), table.step]
        self._played = 0
        self.opponent = opponent
        if not isinstance(opponent, str | PathLike):  # it may go on learning
            if self._opponent.is_estimate:  # two samples always differ, so no change would show
                warnings.warn(f"The opponent's answers were sampled once. {_FOLLOW}", stacklevel=3)
            else:
                self._next_look = 2

    @property
    def opponent(self) -> object:
        """A TARGET, anything that `tttlab.as_policy` takes, or a list of those for a pool.

        Setting it reads it anew. Games in progress go on against the new one.
        """
        return self._opponent.given

    @opponent.setter
    def opponent(self, given: object) -> None:
        self._opponent = Opponent(given, self._views.game, [1 - own for own in self._seats])
        self._next_look = 0  # when to look for a change. This user knows the way

    def _take_options(self, options: Mapping[str, Any]) -> None:
        for key, value in options.items():
            if key == "opponent":
                self.opponent = value
            else:
                warnings.warn(f"reset ignores {key!r}. Its one option is 'opponent'.", stacklevel=3)

    def _count_game(self) -> None:
        """Reading a function takes as long as thousands of games, so it is done ever less."""
        self._played += 1
        if self._played == self._next_look:
            self._next_look = 0 if self._opponent.has_changed() else 4 * self._next_look
            if not self._next_look:
                told = "The opponent has changed, and the environment still plays it as it was."
                warnings.warn(f"{told} {_FOLLOW}", stacklevel=3)


def _reward_table(rewards: Rewards | Mapping[str, float] | None) -> Rewards:
    if isinstance(rewards, Mapping):
        names = [each.name for each in fields(Rewards)]
        return Rewards(**{checks.one_of("A reward", key, names): rewards[key] for key in rewards})
    if not isinstance(rewards, Rewards | None):
        raise SettingError("rewards must be a dict such as {'win': 2}, or a tttlab.Rewards.")
    return rewards or Rewards()
