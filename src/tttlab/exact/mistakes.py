"""The moves with which a policy throws away a result that it could have had."""

from typing import NamedTuple

import numpy as np

from tttlab.exact.outcomes import opening_forfeit, reach_against_random
from tttlab.game.rules import Rules
from tttlab.game.solver import minimax_values, seat_value
from tttlab.game.tables import LOSS, WIN, Floats, Game, Policy, Rows, batches, tables_of


class Mistake(NamedTuple):
    position: int
    move: int
    kind: str
    chance: float  # that a game against the random player contains it
    cost: float  # the fall in minimax value: 1 from a win to a draw or a draw to a loss, or 2
    right_moves: list[int]


class Mistakes(NamedTuple):
    total: int
    costliest: list[Mistake]  # by chance times cost


def _costs(game: Game, rows: Rows) -> Floats:
    """Per position and move, with a last column for naming no move."""
    values = minimax_values(game, rows)
    best = values.max(axis=-1, keepdims=True)
    invalid = np.maximum(best + 1, 1.0)  # a loss, and a fault even where all is lost
    return np.concatenate([np.where(values > -np.inf, best - values, invalid), invalid], axis=-1)


def cost(game: Game, position: int, move: int) -> float:
    return float(_costs(game, position)[move])


def _wins_at_once(game: Game, position: int) -> list[int]:
    tables = tables_of(game)
    outcomes = tables.outcome[tables.successor[position], tables.mover[position]].tolist()
    return [move for move, outcome in enumerate(outcomes) if outcome == WIN]


def _kind(game: Game, position: int, move: int) -> str:
    tables, marks = tables_of(game), game if isinstance(game, Rules) else None
    seat, following = int(tables.mover[position]), int(tables.successor[position, move])
    if following >= tables.forfeit:
        return _invalid_kind(marks, move) if marks else "invalid move"
    if _wins_at_once(game, position):
        return "missed win"
    if tables.worth[following] == 0:
        return "missed forced win"
    if tables.outcome[following, seat] == LOSS:
        return "completed a line" if marks else "lost at once"
    if tables.mover[following] == seat or not (wins := _wins_at_once(game, following)):
        return "allowed fork" if has_forks(game) else "allowed forced loss"
    if not marks:
        return "allowed a win"
    # With gravity, a move can give the opponent the field above it.
    return "opened a line" if wins == [move] else "missed block"


def _invalid_kind(game: Rules, move: int) -> str:
    return "no field" if move == game.moves else "full column" if game.gravity else "taken field"


def has_forks(game: Game) -> bool:
    """Only where every field is open and lines win must a forced win end in two threats."""
    return isinstance(game, Rules) and not (game.gravity or game.misere)


def right_moves(game: Game, position: int) -> list[int]:
    values = minimax_values(game, position)
    best: list[int] = np.flatnonzero(values == values.max()).tolist()
    return _wins_at_once(game, position) or best


def mistakes(game: Game, policy: Policy, seat: int, most: int | None = None) -> Mistakes:
    """Those that the policy can be led into. All are counted, and up to `most` are listed."""
    tables, reach = tables_of(game), reach_against_random(game, policy, seat)
    total, found = 0, np.empty((0, 4))  # position, move, chance and cost
    for batch in batches(game):
        if tables.mover[batch.start] != seat:
            continue
        rows = batch.start + np.flatnonzero(reach[batch])
        chances = np.pad(policy[rows], [(0, 0), (0, 1)]) * reach[rows, None]
        if batch.start == 0:
            chances[0, game.moves] = opening_forfeit(policy)
        costs = _costs(game, rows)
        at, moves = made = (chances * costs).nonzero()
        total += len(at)
        found = np.vstack([found, np.column_stack([rows[at], moves, chances[made], costs[made]])])
        found = found[np.argsort(-found[:, 2] * found[:, 3], kind="stable")[:most]]
    places, sizes = found[:, :2].astype(np.intp).tolist(), found[:, 2:].tolist()
    right = {position: right_moves(game, position) for position in dict(places)}
    costliest = [
        Mistake(position, move, _kind(game, position, move), chance, fall, right[position])
        for (position, move), (chance, fall) in zip(places, sizes, strict=True)
    ]
    return Mistakes(total, costliest)


def losing_turn(game: Game, line: list[int], seat: int) -> int:
    """The turn of a bad game after which `seat` could no longer hold a draw, or its forced win."""
    tables, aim = tables_of(game), max(seat_value(game, seat), 0)
    position, culprit = 0, 0
    for turn, move in enumerate(line):
        following = int(tables.successor[position, move])
        if tables.mover[position] == seat:
            values = minimax_values(game, position)
            if following >= tables.forfeit or values[move] < aim <= values.max():
                culprit = turn
        position = following
    return culprit
