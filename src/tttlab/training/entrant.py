"""Whatever can play episodes and give a policy: a compiled rule, a fixed policy or a class."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol, cast

import numpy as np

from tttlab.agents.interface import Agent, Rng, copied, game_of, parts
from tttlab.agents.mcts import MCTS
from tttlab.agents.table import tables_in
from tttlab.agents.visits import visits_of
from tttlab.agents.weights import Arrays, arrays_of, draw_start
from tttlab.errors import InputError
from tttlab.game.tables import Floats, Game, Integers
from tttlab.training.sampling import require_affordable, sampled, unasked


class Entrant(Protocol):
    """A player before training. Every seed trains one of its own, which `enter` makes."""

    @property
    def game(self) -> Game | None:
        """None for a rule that holds nothing of its game."""

    @property
    def learns(self) -> bool: ...

    @property
    def compiles(self) -> bool:
        """If not, it plays one seed and one side at a time."""

    @property
    def estimates(self) -> bool:
        """Whether its policy may come from samples."""

    @property
    def reports(self) -> tuple[str, ...]:
        """The names of the numbers that it reports at each checkpoint."""

    def enter(self, side: int, seed: np.random.SeedSequence, rewards: Floats, step: float) -> Agent:
        """`rewards` is by outcome, and `step` is the reward for any other move."""

    def memory(self, player: Any) -> tuple[Floats | None, Integers | None]:
        """The player's values and visit counts, as far as it has them."""

    def estimated(self, player: Any, count: int) -> Sequence[bool]:
        """For each of the last `count` policies that the player gave, whether it was sampled."""


def _aside(entropy: Any, side: int) -> Rng:
    """A stream of one seed and side, apart from the one that it plays with."""
    return np.random.Generator(
        np.random.SFC64(np.random.SeedSequence(entropy, spawn_key=(side, 0)))
    )


@dataclass(frozen=True)
class Rule:
    """The entrant for an agent that is a NamedTuple."""

    agent: Agent
    estimates: bool = False
    loaded: frozenset[str] = frozenset()  # the agent's arrays that come from a saved one
    compiles = True

    @property
    def game(self) -> Game | None:
        return game_of(self.agent)

    @property
    def learns(self) -> bool:
        return getattr(self.agent, "learns", True) is not False

    @property
    def reports(self) -> tuple[str, ...]:
        names = getattr(self.agent, "reports", ())
        is_sound = isinstance(names, tuple | list) and all(str(n).isidentifier() for n in names)
        if not is_sound or (names and not hasattr(self.agent, "report")):
            raise InputError(
                'An agent\'s `reports` must be names such as ("loss",), and it then needs a method '
                "report(self, out) that fills in a number for each."
            )
        return tuple(names)

    def enter(self, side: int, seed: np.random.SeedSequence, rewards: Floats, step: float) -> Agent:
        player = copied(self.agent)
        if not self.loaded:
            draw_start(player, _aside(seed.entropy, side))
        return player

    def memory(self, player: Any) -> tuple[Floats | None, Integers | None]:
        tables = ((table.values, table.visits) for table in tables_in(player))
        return next(tables, (None, visits_of(player)))

    def estimated(self, player: Any, count: int) -> Sequence[bool]:
        return [self.estimates] * count

    def learnt(self, player: Agent) -> Arrays:
        """Its arrays outside tables, less those that are as built, which may hold settings."""
        built = arrays_of(self.agent)
        return {
            name: array
            for name, array in arrays_of(player).items()
            if name in self.loaded or array.tobytes() != built[name].tobytes()
        }


class Search(Rule):
    """The entrant for a search, whose policy each seed samples once."""

    def __init__(self, search: MCTS, *, on_both_sides: bool = False) -> None:
        super().__init__(unasked(search), estimates=True)
        self.search, self._on_both_sides = search, on_both_sides

    def enter(self, side: int, seed: np.random.SeedSequence, rewards: Floats, step: float) -> Agent:
        if side and not self._on_both_sides:
            return copied(self.agent)
        return sampled(copied(self.search), _aside(seed.entropy, 0))


def as_entrant(built: object) -> Entrant:
    """What a factory such as `tttlab.qlearn` has built."""
    if isinstance(built, MCTS):
        return Search(built)
    require_affordable(built)
    if parts(built) and all(hasattr(built, name) for name in ("act", "learn", "policy")):
        return Rule(cast(Agent, built))
    if not hasattr(built, "enter"):
        raise InputError(
            "An agent must be a NamedTuple with the methods act, learn and policy, such as "
            f"tttlab.qlearn() returns. Got a {type(built).__name__}. "
            "A function of the board plays as tttlab.as_policy(function)."
        )
    return cast(Entrant, built)
