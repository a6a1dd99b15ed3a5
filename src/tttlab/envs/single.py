"""Gymnasium's environment for one game at a time."""

from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from tttlab.envs.arena import GOES_ON, Seated
from tttlab.envs.views import RENDER_MODES, Observation
from tttlab.game.naming import GameLike
from tttlab.game.rules import TICTACTOE
from tttlab.game.tables import OUTCOMES
from tttlab.training.plan import Plan, Rewards

Info = dict[str, Any]


class _Draws:
    """A generator's numbers, drawn a game's worth at a time, which is several times faster."""

    def __init__(self, rng: np.random.Generator, count: int) -> None:
        self.rng, self._count = rng, count
        self._left: list[float] = rng.random(count).tolist()

    def random(self) -> float:
        if not self._left:
            self._left = self.rng.random(self._count).tolist()
        return self._left.pop()


class TicTacToe(Seated, gymnasium.Env[Observation, np.int64]):
    """One seat against an opponent who never learns. A step is a move and the answers to it."""

    metadata = {"render_modes": RENDER_MODES, "render_fps": 1}  # noqa: RUF012

    def __init__(
        self,
        opponent: object = "random",
        seat: str = Plan.seat,
        rewards: Rewards | Mapping[str, float] | None = None,
        render_mode: str | None = None,
        game: GameLike = TICTACTOE,
    ) -> None:
        self._set_up(opponent, seat, rewards, render_mode, game)
        self.observation_space, self.action_space = self._views.spaces()
        self._most_answers = (self._views.game.longest + 1) // 2
        self._number, self._seat, self._member, self._position, self._over = -1, 0, 0, 0, True
        self._draws: Any = None

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[Observation, Info]:
        if options:
            self._take_options(options)
        self._count_game()
        self._number += 1
        if seed is not None:
            super().reset(seed=seed)
            self._number = seed  # so that seats alternate in a loop that seeds every game
        self._seat, self._over = self._seats[self._number % len(self._seats)], False
        self._draws = _Draws(self.np_random, self._most_answers)
        self._member, self._position = self._opponent.plain_arena.begin(self._seat, self._draws)
        return self._show()

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, Info]:
        if self._over:
            raise gymnasium.error.ResetNeeded("No game is in progress. Call reset() first.")
        if self._draws.rng is not self._np_random:  # a copy has been given numbers of its own
            self._draws = _Draws(self.np_random, self._most_answers)
        arena = self._opponent.plain_arena
        try:
            self._position, outcome = arena.step(
                self._position, action, self._seat, self._member % len(arena.limits), self._draws
            )
        except (TypeError, ValueError):
            raise self._views.no_action(action) from None
        observation, info = self._show()
        if outcome != GOES_ON:
            self._over, info["outcome"] = True, OUTCOMES[outcome]
        return observation, self._rewards[outcome], self._over, False, info

    def action_masks(self) -> NDArray[np.bool_]:
        """The legal moves, as sb3-contrib asks for them."""
        return self._views.mask(self._position).view(np.bool_)

    def render(self) -> Any:
        return self._views.rendered(self._position, self.render_mode)

    def _show(self) -> tuple[Observation, Info]:
        if self.render_mode == "human":
            self.render()
        views, at = self._views, self._position
        return views.observation(at, self._seat), {"action_mask": views.mask(at)}
