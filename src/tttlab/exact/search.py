"""A search of every game that a policy can be led into, a turn at a time."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tttlab.exact.outcomes import opening_forfeit
from tttlab.game.rules import Rules
from tttlab.game.solver import seat_value
from tttlab.game.tables import DRAW, INVALID, LOSS, Integers, Policy, legal, tables_of

LOST = [LOSS, INVALID]


class _Reached(NamedTuple):
    """The positions after one more move, each with the first way there."""

    positions: Integers
    sources: Integers  # indices into the positions of the turn before
    moves: Integers


def _turns(game: Rules, policy: Policy, seat: int) -> Iterator[_Reached]:
    tables, positions = tables_of(game), np.zeros(1, np.intp)
    for turn in range(game.fields):
        in_play = np.flatnonzero(positions < tables.open)
        rows = positions[in_play]
        sources, moves = (policy[rows] if turn % 2 == seat else legal(game, rows)).nonzero()
        if turn == seat == 0 and opening_forfeit(policy):
            sources, moves = np.insert(sources, 0, 0), np.insert(moves, 0, game.moves)
        following = tables.successor[rows[sources], moves]
        first = np.sort(np.unique(following, return_index=True)[1])
        positions = following[first].astype(np.intp)
        yield _Reached(positions, in_play[sources[first]], moves[first])


def turns_reached(game: Rules, policy: Policy, seat: int) -> list[int]:
    """The positions in which the policy can be made to move, the earliest first."""
    tables = tables_of(game)
    reached = np.concatenate([[0], *(each.positions for each in _turns(game, policy, seat))])
    in_play = reached[reached < tables.open]
    positions: list[int] = in_play[tables.mover[in_play] == seat].tolist()
    return positions


def shortest_game(game: Rules, policy: Policy, seat: int, ends: list[int]) -> list[int] | None:
    """The moves of a shortest game that has one of these outcomes for the policy."""
    tables, passed = tables_of(game), []
    for reached in _turns(game, policy, seat) if ends else ():
        passed.append(reached)
        over = reached.positions >= tables.open
        found = over & np.isin(tables.outcome[reached.positions, seat], ends)
        if found.any():
            index, line = found.argmax(), []
            for earlier in reversed(passed):
                line.append(int(earlier.moves[index]))
                index = earlier.sources[index]
            return line[::-1]
    return None


def below_value(game: Rules, seat: int) -> list[int]:
    """The outcomes that are worse for a seat than perfect play."""
    return {1: [DRAW, *LOST], 0: LOST, -1: []}[seat_value(game, seat)]


def losing_line(game: Rules, policy: Policy, seat: int) -> list[int] | None:
    """A shortest game that ends in the policy's loss or invalid move. None proves there is none."""
    return shortest_game(game, policy, seat, LOST)


def refutation(game: Rules, policy: Policy, seat: int) -> list[int] | None:
    """A shortest game that ends below the seat's value. None proves the policy optimal there."""
    return shortest_game(game, policy, seat, below_value(game, seat))
