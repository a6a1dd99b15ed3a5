"""What an agent is, and what it is told."""

from typing import Any, NamedTuple, Protocol, TypeVar, cast

import numpy as np

from tttlab.game.tables import Integers, Policy

Rng = np.random.Generator


class Clock(NamedTuple):
    episode: int  # how many have been played before this one
    episodes: int  # the length of the run


class Step(NamedTuple):
    """From a player's turn to its next turn, or to the end of the game."""

    position: int
    move: int
    reward: float
    last: bool  # the game ended first, so the next two fields mean nothing
    next_position: int
    next_move: int


class Game(NamedTuple):
    """A finished game, as one of its players hears of it."""

    positions: Integers  # before each turn; positions[length] is where it ended
    moves: Integers
    length: int
    seat: int  # 0 for first, 1 for second
    outcome: int
    reward: float  # for that outcome
    step_reward: float  # for each step before the last
    clock: Clock

    def turns(self) -> range:
        """The turns on which this player moved."""
        return range(self.seat, self.length, 2)

    def step(self, turn: int) -> Step:
        last = turn + 2 >= self.length
        # Unsigned, so that compiled code need not test for an index from the end.
        now, following = np.uintp(turn), np.uintp(turn if last else turn + 2)
        return Step(
            int(self.positions[now]),
            int(self.moves[now]),
            self.reward if last else self.step_reward,
            last,
            int(self.positions[following]),
            int(self.moves[following]),
        )


class Agent(Protocol):
    """A NamedTuple of settings and arrays with these methods, which must not allocate arrays.

    An agent learns once a game is over. No position occurs twice in a game, so for a table of
    one-step updates that equals learning after each step. It does not where positions of one game
    share weights: there the later moves of a game are chosen without its earlier updates.
    """

    def act(self, position: int, clock: Clock, rng: Rng) -> int:
        """The field to take. Anything but a free field ends the game as an invalid move."""

    def learn(self, game: Game, rng: Rng) -> None:
        """Hear how a game went. Called once per game for each of its two players."""

    def policy(self, out: Policy) -> None:
        """Fill `out` with the move probabilities when not exploring, and change nothing else."""


_Part = TypeVar("_Part")


def parts(whole: object) -> list[Any]:
    """`whole` and every NamedTuple nested in it, outermost first."""
    if not (isinstance(whole, tuple) and hasattr(whole, "_fields")):
        return []
    return [whole, *(part for field in whole for part in parts(field))]


def copied(part: _Part) -> _Part:
    """A copy that learns on its own. Read-only arrays are shared."""
    if isinstance(part, np.ndarray) and part.flags.writeable:
        return cast(_Part, part.copy())
    if isinstance(part, tuple):
        return cast(_Part, getattr(part, "_make", tuple)(map(copied, part)))
    return part
