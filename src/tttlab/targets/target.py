"""A player that a name stands for, and where it came from."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from tttlab.bots.reading import Bot
from tttlab.exact.search import losing_line
from tttlab.game.rules import TICTACTOE
from tttlab.game.tables import Policy
from tttlab.training.snapshot import Snapshot

if TYPE_CHECKING:
    from tttlab.tracking.run import Run
    from tttlab.tracking.store import Store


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

    def losing_line(self, seat: int) -> list[int] | None:
        """A shortest game that it loses in every reading."""
        policy = self.common_policy()
        has_no_opening = self.alternatives and seat == 0 and not policy[0].any()
        return None if has_no_opening else losing_line(TICTACTOE, policy, seat)

    def is_unbeatable(self, seat: int) -> bool:
        """Whether that is proven, in every reading."""
        agents = [self.agent, *(other.agent for other in self.alternatives)]
        return all(
            not a.estimated and losing_line(TICTACTOE, a.policy, seat) is None for a in agents
        )
