"""One seed of a run: its two players, their random streams and how far they have got."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tttlab.agents.fixed import Fixed
from tttlab.agents.interface import Agent, copied
from tttlab.agents.python.adapter import PythonAgent
from tttlab.agents.python.recipe import PythonClass
from tttlab.agents.random import RandomPlayer
from tttlab.exact.outcomes import new_reach
from tttlab.game.rules import FIELDS
from tttlab.game.tables import OUTCOMES, Floats, Integers
from tttlab.loop.episodes import Match
from tttlab.training.checkpoints import Stretch
from tttlab.training.plan import Plan
from tttlab.training.snapshot import new_policy

Entrant = Agent | PythonClass
"""A player before training. Every seed trains a copy of its own."""


def learns(entrant: Entrant | None) -> bool:
    return entrant is not None and not isinstance(entrant, Fixed | RandomPlayer)


class Replicate:
    def __init__(self, agent: Entrant, opponent: Entrant | None, plan: Plan, seed: int) -> None:
        """With no `opponent`, the agent plays both sides."""
        self.seed = seed
        self.played = 0
        self.measured = 0
        self._grade_opponent = learns(opponent)
        self._match = Match(
            rewards=np.array([getattr(plan.rewards, outcome) for outcome in OUTCOMES]),
            step_reward=plan.rewards.step,
            opening_seat=int(plan.seat == "second"),
            swap_every=plan.swap_every if plan.seat == "alternate" else plan.episodes,
            episodes=plan.episodes,
            recent=np.zeros(min(plan.window, plan.episodes), np.uint8),
            positions=np.zeros(FIELDS + 1, np.uint16),
            moves=np.zeros(FIELDS, np.uint16),
        )
        streams = np.random.SeedSequence(seed).spawn(2)
        self._rngs = [np.random.Generator(np.random.SFC64(stream)) for stream in streams]
        self.agent = self._enter(agent, 0, streams[0])
        self.opponent = self.agent if opponent is None else self._enter(opponent, 1, streams[1])

    def _enter(self, entrant: Entrant, side: int, stream: np.random.SeedSequence) -> Agent:
        if isinstance(entrant, PythonClass):
            return PythonAgent(entrant, side, stream, self._match.rewards, self._match.step_reward)
        return copied(entrant)

    def arguments(self, stops: Integers, rows: Floats) -> tuple[Any, ...]:
        """What `play_stretch` takes to go on from here."""
        stretch = Stretch(self.played, stops, rows, self._grade_opponent, new_policy(), new_reach())
        return (self.agent, self.opponent, *self._rngs, self._match, stretch)

    def advance(
        self,
        play_stretch: Callable[..., None],
        checkpoints: Integers,
        rows: Floats,
        most_episodes: int,
        most_checkpoints: int,
    ) -> None:
        """Play on a little, and fill in the `rows` of the checkpoints passed."""
        ahead = checkpoints[self.measured : self.measured + most_checkpoints]
        stop = min(self.played + most_episodes, int(ahead[-1]))
        passed = int(np.searchsorted(ahead, stop, side="right"))
        stops = np.append(ahead[ahead < stop], stop)
        play_stretch(*self.arguments(stops, rows[self.measured : self.measured + passed]))
        self.played = stop
        self.measured += passed
