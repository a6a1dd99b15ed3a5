"""What an agent is, and what it is told."""

from typing import Any, NamedTuple, Protocol, TypeVar, cast

import numpy as np

from tttlab.agents.vectors import aligned
from tttlab.game.rules import TICTACTOE, Rules, require_same_game
from tttlab.game.tables import LOSS, WIN, Integers, Policy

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


def last_result(game: Game) -> int:
    """1, 0 or -1 for the player who made the last move, unless that was invalid."""
    own = int(game.outcome == WIN) - int(game.outcome == LOSS)
    return -own if game.length % 2 == game.seat else own


class Agent(Protocol):
    """A NamedTuple of settings and arrays with these methods, which must not allocate arrays.

    It says which game it plays by holding that game's Rules, as a Table and Tables do.

    An agent learns once a game is over. No position occurs twice in a game, so for a table of
    one-step updates that equals learning after each step. It does not where positions of one game
    share weights: there the later moves of a game are chosen without its earlier updates.

    One with weights may also have `draw_start(rng)`, which draws them for a seed in plain Python,
    and `write_values(out)`, which fills in the values to show. See agents/weights.py.
    """

    def act(self, position: int, clock: Clock, rng: Rng) -> int:
        """The move to make. Anything but a legal one ends the game as an invalid move."""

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


def game_of(agent: object) -> Rules:
    """The game that an agent was built for. One that holds no Rules plays tic-tac-toe."""
    games = [field for part in parts(agent) for field in part if isinstance(field, Rules)]
    for game in games[1:]:
        require_same_game(games[0], "One part of the agent", game, "another")
    return games[0] if games else TICTACTOE


def copied(part: _Part) -> _Part:
    """A copy that learns on its own. Read-only arrays are shared."""
    if isinstance(part, np.ndarray) and part.flags.writeable:
        return cast(_Part, aligned(part) if part.dtype == np.float32 else part.copy())
    if isinstance(part, tuple):
        return cast(_Part, getattr(part, "_make", tuple)(map(copied, part)))
    return part
