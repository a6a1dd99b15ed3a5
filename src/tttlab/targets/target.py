"""A player that a name stands for, and where it came from."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from tttlab.bots.reading import Bot
from tttlab.exact.outcomes import exploitability
from tttlab.exact.search import losing_line, refutation
from tttlab.game.rules import Rules
from tttlab.game.solver import seat_value
from tttlab.game.tables import Policy
from tttlab.training.snapshot import Snapshot

if TYPE_CHECKING:
    from tttlab.tracking.run import Run
    from tttlab.tracking.store import Store

_SEARCHES = (("unbeatable", "losing_line", losing_line), ("optimal", "refutation", refutation))


@dataclass(frozen=True)
class Target:
    title: str
    agent: Snapshot  # its policy is whole: uniformly random wherever a file is silent
    seats: list[int] = field(default_factory=lambda: [0, 1])  # those that it covers
    params: dict[str, str] = field(default_factory=dict)  # of its run
    side: str = "agent"
    seed: int | None = None
    pinned: str = ""  # a name that will stand for the same player later, too
    reading: dict[str, Any] | None = None  # how a file was understood
    known: NDArray[np.bool_] | None = None  # the positions that a file gave moves for
    files: dict[str, bytes] = field(default_factory=dict)  # that it came from, its own first
    warnings: tuple[str, ...] = ()
    alternatives: tuple[Bot, ...] = ()  # the other readings that its file leaves open
    run: "Run | None" = None
    store: "Store | None" = None

    @property
    def game(self) -> Rules:
        return self.agent.game

    @classmethod
    def of_bot(cls, title: str, bot: Bot, **origin: Any) -> "Target":
        return cls(
            title,
            bot.agent,
            bot.seats,
            reading=bot.reading,
            known=bot.known,
            warnings=tuple(bot.reading["notes"]),
            alternatives=bot.alternatives,
            **origin,
        )

    def common_policy(self) -> Policy:
        """The moves that it makes in every reading. A row is empty where they share none."""
        policy = self.agent.policy
        for other in self.alternatives:
            policy = policy * (other.agent.policy > 0)
            policy /= np.maximum(policy.sum(axis=1, keepdims=True), 1e-300)
        return policy

    def proofs(self, seat: int) -> dict[str, Any]:
        """What a full search shows. Each proof and each game holds in every reading."""
        game, agents = self.game, [self.agent, *(other.agent for other in self.alternatives)]
        common, found = self.common_policy(), dict[str, Any]()
        is_exact = not any(agent.estimated for agent in agents)
        # An empty first row would be taken for a player that names no move.
        shares_opening = seat == 1 or common[0].any()
        for proof, line, search in _SEARCHES:
            lines = [search(game, agent.policy, seat) for agent in agents]
            found[proof], found[line] = is_exact and not any(lines), lines[0]
            if self.alternatives:
                found[line] = search(game, common, seat) if shares_opening else None
        beyond_value = exploitability(game, self.agent.policy, seat) + seat_value(game, seat)
        return found | {"exploitability": 0.0 if found["optimal"] else max(beyond_value, 0.0)}
