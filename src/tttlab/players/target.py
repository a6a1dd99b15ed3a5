"""A player's policy, with where it came from and what can be proven of it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tttlab.errors import InputError
from tttlab.exact.outcomes import exploitability
from tttlab.exact.search import LOST, below_value, shortest_game
from tttlab.game.fieldsets import random_policy
from tttlab.game.solver import seat_value
from tttlab.game.tables import Game, tables_of
from tttlab.players.convention import Convention
from tttlab.players.walk import Answers
from tttlab.training.snapshot import Snapshot
from tttlab.usercode import OverdueError, PlayerError

if TYPE_CHECKING:
    from tttlab.tracking.run import Run
    from tttlab.tracking.store import Store

_REMEMBERS = (
    "Its move on a board can depend on the moves before. Its results against random are exact, "
    "and all others are estimates."
)


@dataclass(frozen=True)
class Reading:
    """How a file or an object was asked for its moves."""

    call: str
    convention: Convention | None = None  # for a function
    samples: int | None = None  # the fewest in a position, if its answers were sampled
    class_name: str | None = None  # for a class in the course's form
    untrained: bool = False
    unset: dict[str, str] = field(default_factory=dict)  # names in --set it lacks, with suggestions

    def __str__(self) -> str:
        flags = self.convention.flags() if self.convention else ""
        return f"{self.call} with {flags}" if flags else self.call


class Proofs(NamedTuple):
    """What a full search shows in one seat. The games are shortest ones, as moves."""

    unbeatable: bool
    losing_line: list[int] | None
    optimal: bool  # it keeps the seat's value
    refutation: list[int] | None
    exploitability: float


@dataclass(frozen=True)
class Target:
    title: str
    agent: Snapshot  # its policy is whole: uniformly random wherever the player was not asked
    seats: list[int] = field(default_factory=lambda: [0, 1])  # those that it covers
    notes: tuple[str, ...] = ()  # what a user should know of this grade
    pinned: str = ""  # a name that will stand for the same player later, too

    # Of a file or an object:
    reading: Reading | None = None
    known: NDArray[np.bool_] | None = None  # the positions that it gave moves for
    files: dict[str, bytes] = field(default_factory=dict)  # that it came from, its own first
    endings: dict[tuple[int, int], list[int]] | None = None  # as in Answers

    # Of a run:
    run: "Run | None" = None
    store: "Store | None" = None
    params: dict[str, str] = field(default_factory=dict)
    side: str = "agent"
    seed: int | None = None

    @classmethod
    def of_answers(
        cls, game: Game, seats: list[int], answers: Answers, reading: Reading, **origin: Any
    ) -> "Target":
        policy, known = random_policy(game), np.zeros(tables_of(game).open, np.bool_)
        for position, weights in answers.tally.items():
            total = sum(weights.values())
            policy[position] = [weights.get(move, 0.0) / total for move in range(game.moves)]
            known[position] = True
        notes, endings = [*origin.pop("notes", ()), *filter(None, [answers.doubt])], None
        if answers.remembers and not answers.doubt:
            notes, endings = [*notes, _REMEMBERS], answers.endings
        agent = Snapshot(game, policy, estimated=bool(answers.doubt or endings))
        reading = replace(reading, samples=answers.samples)
        return cls("It", agent, seats, (*notes,), "", reading, known, endings=endings, **origin)

    @property
    def game(self) -> Game:
        return self.agent.game

    @property
    def estimated(self) -> bool:
        """Whether even its results against random are only an estimate."""
        return self.agent.estimated and self.endings is None

    def _shortest_game(self, seat: int, outcomes: list[int]) -> list[int] | None:
        if self.endings is None:
            return shortest_game(self.game, self.agent.policy, seat, outcomes)
        # Its policy blends its answers, and so allows games that it never plays.
        played = (self.endings.get((seat, outcome)) for outcome in outcomes)
        return min(filter(None, played), key=len, default=None)

    def proofs(self, seat: int) -> Proofs:
        lost = self._shortest_game(seat, LOST)
        refuted = self._shortest_game(seat, below_value(self.game, seat))
        optimal = not (self.estimated or refuted)
        gap = exploitability(self.game, self.agent.policy, seat) + seat_value(self.game, seat)
        gap = 0.0 if optimal else max(gap, 0.0)
        return Proofs(not (self.estimated or lost), lost, optimal, refuted, gap)


def require_all_set(target: Target) -> None:
    for name, suggestion in target.reading.unset.items() if target.reading else ():
        raise InputError(f"{target.title} has no variable or argument {name} to set.{suggestion}")


@contextmanager
def grading(what: object, *, in_python: bool = False) -> Iterator[None]:
    """Whatever goes wrong with a user's player becomes one message, which names it."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{error.filename or what} cannot be read: {error.strerror}.") from error
    except (InputError, PlayerError) as error:
        is_late = isinstance(error, OverdueError)
        advice = "\nUnless it is stuck there, allow more with --timeout." if is_late else ""
        if in_python and " --" in str(error):
            advice = '\nIn Python the flags are keywords, as in as_policy(bot, marks="C,H,space").'
        raise InputError(f"{what} cannot be graded. {error}{advice}") from error
