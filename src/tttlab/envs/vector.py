"""Gymnasium's vector environment: all games make their step in one compiled loop."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from tttlab import checks
from tttlab.agents.interface import Rng
from tttlab.envs.arena import GOES_ON, Arena, Opponent, Seated
from tttlab.envs.views import RENDER_MODES, Observation
from tttlab.errors import InputError
from tttlab.game.naming import GameLike
from tttlab.game.rules import TICTACTOE
from tttlab.game.tables import OUTCOMES, Game, Integers
from tttlab.training.plan import Plan, Rewards

Info = dict[str, Any]
Flags = NDArray[np.bool_]

_BEGUN = GOES_ON + 1  # in place of an outcome, for a game that has had no step
_OUTCOME_NAMES = np.array([*OUTCOMES, None, None], object)
_NO_ACTIONS = np.zeros(0, np.int64)


class _Games(NamedTuple):
    positions: Integers
    seats: Integers
    members: Integers  # of the opponent's pool
    outcomes: Integers
    swap: int  # 1 if the seats alternate


def _play(arena: Arena, games: _Games, anew: Flags, actions: Integers, rng: Rng) -> None:
    """Begin the games that are to begin anew, and make the actions, if any, in the others."""
    for n in range(len(anew)):
        if anew[n]:
            games.seats[n] ^= games.swap
            games.members[n], games.positions[n] = arena.begin(games.seats[n], rng)
            games.outcomes[n] = _BEGUN
        elif len(actions):
            member = min(games.members[n], len(arena.limits) - 1)  # the pool may have shrunk
            games.positions[n], games.outcomes[n] = arena.step(
                games.positions[n], actions[n], games.seats[n], member, rng
            )


@cache
def _compiled_play(game: Game, _generator: type) -> Callable[..., None]:
    """Machine code checks no types, so every argument must be as it is here."""
    from tttlab.loop.compiler import compiled  # numba is slow to import

    arena, rng = Opponent("random", game, []).arena, np.random.Generator(_generator())
    games = _Games(_NO_ACTIONS, _NO_ACTIONS, _NO_ACTIONS, _NO_ACTIONS, 0)
    return compiled(_play, arena, games, np.zeros(0, np.bool_), _NO_ACTIONS, rng)


class TicTacToeVector(Seated, VectorEnv[Any, Any, Any]):
    """Many games against one opponent or pool, with the options of the single environment."""

    def __init__(
        self,
        num_envs: int,
        opponent: object = "random",
        seat: str = Plan.seat,
        rewards: Rewards | Mapping[str, float] | None = None,
        render_mode: str | None = None,
        game: GameLike = TICTACTOE,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
    ) -> None:
        self.num_envs = count = checks.whole("num_envs", num_envs, 1, 10**8)
        self._set_up(opponent, seat, rewards, render_mode, game)
        names = [mode.value for mode in AutoresetMode]
        name = getattr(autoreset_mode, "value", autoreset_mode)
        self._mode = AutoresetMode(checks.one_of("autoreset_mode", name, names))
        self.metadata = {"render_modes": RENDER_MODES, "autoreset_mode": self._mode}
        self.single_observation_space, self.single_action_space = self._views.spaces()
        self.observation_space = batch_space(self.single_observation_space, count)
        self.action_space = batch_space(self.single_action_space, count)
        self._reward_table = np.array([*self._rewards, 0.0])
        positions, seats, members, outcomes = (np.zeros(count, np.int64) for _ in range(4))
        self._games = _Games(positions, seats, members, outcomes, len(self._seats) - 1)
        self._everyone, self._has_begun = np.ones(count, np.bool_), False
        self._deal_seats(0)

    def _deal_seats(self, first: int) -> None:
        """As separate environments with seeds from `first` would. A game begins with a swap."""
        dealt = (first % 2 + np.arange(self.num_envs)) % len(self._seats)
        self._games.seats[:] = np.take(self._seats, dealt) ^ self._games.swap

    def _advance(self, anew: Flags, actions: Integers = _NO_ACTIONS) -> tuple[Observation, Info]:
        views, games, rng = self._views, self._games, self.np_random
        play = _compiled_play(views.game, type(rng.bit_generator))
        play(self._opponent.arena, games, anew, actions, rng)
        if self.render_mode == "human":
            self.render()
        info = {"action_mask": views.mask(games.positions), "_action_mask": self._everyone.copy()}
        return views.observation(games.positions, games.seats), info

    def reset(self, *, seed: Any = None, options: Info | None = None) -> tuple[Observation, Info]:
        """`seed` is a number, or a list of them. The option `reset_mask` picks some games."""
        options = dict(options or {})
        anew = np.array(options.pop("reset_mask", self._everyone), np.bool_)
        if anew.shape != self._everyone.shape or not (self._has_begun or anew.all()):
            raise InputError("reset_mask needs a flag for each game, and all must begin at first.")
        self._take_options(options)
        if seed is not None:
            self.np_random = np.random.default_rng(seed)
            self._np_random_seed = first = int(np.ravel(seed)[0])
            if anew.all():
                self._deal_seats(first)
        self._has_begun = True
        return self._advance(anew)

    def step(self, actions: Any) -> tuple[Observation, Any, Flags, Flags, Info]:
        outcomes, moves = self._games.outcomes, np.asarray(actions)
        over = outcomes < GOES_ON
        if not self._has_begun or (self._mode is AutoresetMode.DISABLED and over.any()):
            raise gymnasium.error.ResetNeeded("A game is over, or has not begun. Call reset().")
        if moves.shape != outcomes.shape or moves.dtype.kind not in "iu":
            raise InputError(
                f"The actions are {self.num_envs:,} whole numbers, and not an array of "
                f"{moves.dtype} with the shape {moves.shape}."
            )
        self._count_game()
        seen, info = self._advance(over, moves.astype(np.int64))
        rewards, over = self._reward_table.take(outcomes), outcomes < GOES_ON
        ends: Info = {"outcome": _OUTCOME_NAMES.take(outcomes), "_outcome": over.copy()}
        if self._mode is AutoresetMode.SAME_STEP:
            final = {"final_obs": seen, "final_info": info | ends}
            ends = ends | final | {f"_{key}": over.copy() for key in final}
            seen, info = self._advance(over)
        return seen, rewards, over, ~self._everyone, info | ends

    def action_masks(self) -> Flags:
        """The legal moves of each game."""
        return self._views.mask(self._games.positions).view(np.bool_)

    def render(self) -> tuple[Any, ...]:
        positions = self._games.positions.tolist()
        return tuple(self._views.rendered(each, self.render_mode) for each in positions)
