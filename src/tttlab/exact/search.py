"""A search of every game that a policy can be led into, a turn at a time."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tttlab.exact.outcomes import opening_forfeit
from tttlab.game.solver import seat_value
from tttlab.game.tables import (
    DRAW,
    INVALID,
    LOSS,
    Game,
    Integers,
    Policy,
    batches,
    legal,
    tables_of,
)

LOST = [LOSS, INVALID]


class _Reached(NamedTuple):
    """The positions after one more move, each with the first way there."""

    positions: Integers
    sources: Integers  # indices into the positions of the turn before
    moves: Integers


def _turns(game: Game, policy: Policy, seat: int) -> Iterator[_Reached]:
    tables, positions = tables_of(game), np.zeros(1, np.intp)
    seen = np.zeros(len(tables.outcome), np.bool_)
    while len(in_play := np.flatnonzero(positions < tables.open)):
        rows = positions[in_play]
        is_own = tables.mover[rows, None] == seat
        sources, moves = np.where(is_own, policy[rows] > 0, legal(game, rows)).nonzero()
        if rows[0] == 0 and is_own[0] and opening_forfeit(policy):
            sources, moves = np.insert(sources, 0, 0), np.insert(moves, 0, game.moves)
        following = tables.successor[rows[sources], moves]
        first = np.sort(np.unique(following, return_index=True)[1])
        first = first[~seen[following[first]]]
        positions = following[first].astype(np.intp)
        seen[positions] = True
        yield _Reached(positions, in_play[sources[first]], moves[first])


def turns_reached(game: Game, policy: Policy, seat: int) -> list[int]:
    """The positions in which the policy can be made to move, the earliest first."""
    tables = tables_of(game)
    reached = np.concatenate([[0], *(each.positions for each in _turns(game, policy, seat))])
    in_play = reached[reached < tables.open]
    positions: list[int] = in_play[tables.mover[in_play] == seat].tolist()
    return positions


def shortest_game(game: Game, policy: Policy, seat: int, ends: list[int]) -> list[int] | None:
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


def likeliest_refutation(game: Game, policy: Policy, seat: int) -> tuple[list[int], float] | None:
    """The game below the seat's value that rests least on the policy's luck, and its chance.

    Of several, it is a shortest.
    """
    tables, sooner = tables_of(game), 1 - 1e-9
    chances = np.isin(tables.outcome[:, seat], below_value(game, seat)).astype(np.float64)
    best = np.zeros(tables.open, np.uint8)
    for rows in reversed(list(batches(game))):
        weights = policy[rows] if tables.mover[rows.start] == seat else legal(game, rows)
        weighed = weights * chances[tables.successor[rows, :-1]]
        best[rows], chances[rows] = weighed.argmax(axis=1), sooner * weighed.max(axis=1)
    if (
        tables.mover[0] == seat
        and chances[tables.forfeit + seat] * opening_forfeit(policy) > chances[0]
    ):
        return [game.moves], opening_forfeit(policy)
    line, position = [], 0
    while chances[0] and position < tables.open:
        line.append(int(best[position]))
        position = tables.successor.item(position, line[-1])
    return (line, chances[0] / sooner ** len(line)) if line else None


def below_value(game: Game, seat: int) -> list[int]:
    """The outcomes that are worse for a seat than perfect play."""
    return {1: [DRAW, *LOST], 0: LOST, -1: []}[seat_value(game, seat)]


def losing_line(game: Game, policy: Policy, seat: int) -> list[int] | None:
    """A shortest game that ends in the policy's loss or invalid move. None proves there is none."""
    return shortest_game(game, policy, seat, LOST)


def refutation(game: Game, policy: Policy, seat: int) -> list[int] | None:
    """A shortest game that ends below the seat's value. None proves the policy optimal there."""
    return shortest_game(game, policy, seat, below_value(game, seat))
