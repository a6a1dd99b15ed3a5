"""What an agent is, and what it is told."""

from collections.abc import Iterable
from typing import Any, NamedTuple, Protocol, TypeVar, cast

import numpy as np

from tttlab.agents.vectors import aligned
from tttlab.game.rules import TICTACTOE
from tttlab.game.tables import LOSS, OWNERS, WIN, Game, Integers, Policy, require_same_game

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


class Episode(NamedTuple):
    """A finished game, as one of its players hears of it."""

    positions: Integers  # before each turn; positions[length] is where it ended
    moves: Integers
    length: int
    seat: int  # 0 for first, 1 for second
    outcome: int
    reward: float  # for that outcome
    step_reward: float  # for each step before the last
    clock: Clock
    other_reward: float = 0.0  # the other player's, for its outcome
    rules: Game = TICTACTOE
    # These two are filled in only for a game in which the players do not alternate.
    seats: Integers = np.zeros(0, np.uint8)  # who moved on each turn
    listed_turns: Integers = np.zeros(0, np.int64)

    def turns(self) -> Iterable[int]:
        """The turns on which this player moved."""
        return own_turns(self.rules, range(self.seat, self.length, 2), self.listed_turns)

    def mover(self, turn: int) -> int:
        """The seat that moved on that turn."""
        return turn & 1 if self.rules.alternates else int(self.seats[turn])

    def step(self, turn: int) -> Step:
        """Of the player who moved on that turn, with that player's reward."""
        mover, next_turn = self.mover(turn), turn + (2 if self.rules.alternates else 1)
        while (
            not self.rules.alternates and next_turn < self.length and self.seats[next_turn] != mover
        ):
            next_turn += 1
        last, reward = (
            next_turn >= self.length,
            self.reward if mover == self.seat else self.other_reward,
        )
        # Unsigned, so that compiled code need not test for an index from the end.
        now, following = np.uintp(turn), np.uintp(turn if last else next_turn)
        return Step(
            int(self.positions[now]),
            int(self.moves[now]),
            reward if last else self.step_reward,
            last,
            int(self.positions[following]),
            int(self.moves[following]),
        )

    def result(self, seat: int) -> int:
        """1, 0 or -1 for a seat, unless an invalid move ended the game."""
        own = int(self.outcome == WIN) - int(self.outcome == LOSS)
        return own if seat == self.seat else -own


def own_turns(game: Game, spaced: range, listed: Integers) -> Iterable[int]:
    """A function of its own, as compiled code must know which of the two types it gets."""
    return spaced if game.alternates else listed


class Agent(Protocol):
    """A NamedTuple of settings and arrays with these methods, which must not allocate arrays.

    It says which game it plays by holding that game, as a Table and Tables do.

    An agent learns once a game is over. No position occurs twice in a game, so for a table of
    one-step updates that equals learning after each step. It does not where positions of one game
    share weights: there the later moves of a game are chosen without its earlier updates.

    One with weights may also have `draw_start(rng)`, which draws them for a seed in plain Python,
    and `write_values(out)`, which fills in the values to show. See agents/weights.py.

    One that has numbers of its own to log names them in `reports`, and `report(out)` fills them in.
    """

    def act(self, position: int, clock: Clock, rng: Rng) -> int:
        """The move to make. Anything but a legal one ends the game as an invalid move."""

    def learn(self, episode: Episode, rng: Rng) -> None:
        """Hear how a game went. Called once per game for each of its two players."""

    def policy(self, out: Policy) -> None:
        """Fill `out` with the move probabilities when not exploring, and change nothing else."""


_Part = TypeVar("_Part")


def parts(whole: object) -> list[Any]:
    """`whole` and every NamedTuple nested in it, outermost first."""
    if not isinstance(whole, tuple):
        return []
    nested = [part for field in whole for part in parts(field)]
    return [whole, *nested] if hasattr(whole, "_fields") else nested


def game_of(agent: object) -> Game | None:
    """The game that an agent was built for, if it holds that or one of its tables."""
    fields = [field for part in parts(agent) for field in part]
    found = [each if isinstance(each, Game) else OWNERS.get(id(each)) for each in fields]
    games = [each for each in found if each]
    for game in games[1:]:
        require_same_game(games[0], "One part of the agent", game, "another")
    return games[0] if games else None


def copied(part: _Part) -> _Part:
    """A copy that learns on its own. Read-only arrays are shared."""
    if isinstance(part, np.ndarray) and part.flags.writeable:
        return cast(_Part, aligned(part) if part.dtype == np.float32 else part.copy())
    if isinstance(part, tuple):
        return cast(_Part, getattr(part, "_make", tuple)(map(copied, part)))
    return part
