"""Whatever can play episodes and give a policy: a compiled rule, a fixed policy or a class."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol, cast

import numpy as np

from tttlab.agents.interface import Agent, copied, game_of, parts
from tttlab.agents.table import tables_in
from tttlab.errors import InputError
from tttlab.game.rules import Rules
from tttlab.game.tables import Floats, Integers


class Entrant(Protocol):
    """A player before training. Every seed trains one of its own, which `enter` makes."""

    @property
    def game(self) -> Rules: ...

    @property
    def learns(self) -> bool: ...

    @property
    def compiles(self) -> bool:
        """If not, it plays one seed and one side at a time."""

    @property
    def estimates(self) -> bool:
        """Whether its policy may come from samples."""

    def enter(self, side: int, seed: np.random.SeedSequence, rewards: Floats, step: float) -> Agent:
        """`rewards` is by outcome, and `step` is the reward for any other move."""

    def memory(self, player: Any) -> tuple[Floats | None, Integers | None]:
        """The player's values and visit counts, as far as it has them."""

    def estimated(self, player: Any, count: int) -> Sequence[bool]:
        """For each of the last `count` policies that the player gave, whether it was sampled."""


@dataclass(frozen=True)
class Rule:
    """The entrant for an agent that is a NamedTuple."""

    agent: Agent
    estimates: bool = False
    compiles = True

    @property
    def game(self) -> Rules:
        return game_of(self.agent)

    @property
    def learns(self) -> bool:
        return getattr(self.agent, "learns", True) is not False

    def enter(self, side: int, seed: np.random.SeedSequence, rewards: Floats, step: float) -> Agent:
        return copied(self.agent)

    def memory(self, player: Any) -> tuple[Floats | None, Integers | None]:
        return next(((table.values, table.visits) for table in tables_in(player)), (None, None))

    def estimated(self, player: Any, count: int) -> Sequence[bool]:
        return [self.estimates] * count


def as_entrant(built: object) -> Entrant:
    """What a factory such as `tttlab.qlearn` has built."""
    if parts(built) and all(hasattr(built, name) for name in ("act", "learn", "policy")):
        return Rule(cast(Agent, built))
    if not hasattr(built, "enter"):
        raise InputError(
            "An agent must be a NamedTuple with the methods act, learn and policy, such as "
            f"tttlab.qlearn() returns. Got a {type(built).__name__}."
        )
    return cast(Entrant, built)
