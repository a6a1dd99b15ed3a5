"""PettingZoo's environment, for those who train both sides."""

from typing import Any

import gymnasium
import numpy as np
from pettingzoo import AECEnv

from tttlab.envs.views import RENDER_MODES, Observation, checked_mode, views_of
from tttlab.game.naming import GameLike, as_game
from tttlab.game.tables import OUTCOMES, tables_of

_AGENTS = ("player_1", "player_2")
_REWARDS = {"win": 1.0, "loss": -1.0, "invalid": -1.0}


class TwoPlayer(AECEnv):  # type: ignore[misc]
    """As PettingZoo's own board games. An invalid move ends the game, and costs its maker 1."""

    metadata = {"name": "tttlab_v0", "render_modes": RENDER_MODES, "is_parallelizable": False}  # noqa: RUF012

    def __init__(self, game: GameLike, render_mode: str | None) -> None:
        self._views, self.render_mode = views_of(as_game(game)), checked_mode(render_mode)
        self.possible_agents, self._position = list(_AGENTS), 0
        self.observation_spaces, self.action_spaces = {}, {}
        for agent in _AGENTS:
            seen, self.action_spaces[agent] = self._views.spaces()
            mask: Any = gymnasium.spaces.Box(0, 1, (self._views.game.moves,), np.int8)
            both = {"observation": seen, "action_mask": mask}
            self.observation_spaces[agent] = gymnasium.spaces.Dict(both)

    def observation_space(self, agent: str) -> Any:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: object = None) -> None:
        """The game has no chance in it, so `seed` changes nothing."""
        self.agents, self._position = list(_AGENTS), 0
        self.rewards, self._cumulative_rewards = (dict.fromkeys(_AGENTS, 0.0) for _ in range(2))
        self.terminations, self.truncations = (dict.fromkeys(_AGENTS, False) for _ in range(2))
        self.infos: dict[str, dict[str, str]] = {agent: {} for agent in _AGENTS}
        self.agent_selection = _AGENTS[tables_of(self._views.game).mover[0]]

    def observe(self, agent: str) -> dict[str, Observation]:
        views, is_asked = self._views, agent == self.agent_selection
        seen = views.observation(self._position, _AGENTS.index(agent))
        return {"observation": seen, "action_mask": views.mask(self._position) * np.int8(is_asked)}

    def step(self, action: Any) -> None:
        if self.terminations[self.agent_selection]:
            self._was_dead_step(action)
            return
        tables, moves = tables_of(self._views.game), self._views.game.moves
        try:
            reached = tables.successor.item(self._position, action if 0 <= action < moves else -1)
        except (TypeError, ValueError):
            raise self._views.no_action(action) from None
        if reached < tables.forfeit:
            self._position = reached
        if reached < tables.open:
            self.agent_selection = _AGENTS[tables.mover[reached]]
        else:
            for agent, outcome in zip(_AGENTS, tables.outcome[reached], strict=True):
                self.infos[agent], self.terminations[agent] = {"outcome": OUTCOMES[outcome]}, True
                self.rewards[agent] = _REWARDS.get(OUTCOMES[outcome], 0.0)
            self._accumulate_rewards()
        if self.render_mode == "human":
            self.render()

    def render(self) -> Any:
        return self._views.rendered(self._position, self.render_mode)

    def close(self) -> None:
        """It holds nothing that needs closing. PettingZoo asks for this beside `render`."""
