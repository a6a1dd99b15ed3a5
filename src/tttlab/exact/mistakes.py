"""The moves with which a policy throws away a result that it could have had."""

from typing import NamedTuple

from tttlab.exact.outcomes import flow, new_reach, opening_forfeit
from tttlab.game import rules
from tttlab.game.fieldsets import RANDOM_POLICY
from tttlab.game.solver import minimax_values
from tttlab.game.tables import ALL_BOARDS, LEGAL, MOVER, OFF_BOARD, OPEN, SUCCESSOR, Policy


class Mistake(NamedTuple):
    position: int
    move: int
    kind: str
    chance: float  # that a game against the random player contains it
    cost: float  # the fall in minimax value: 1 from a win to a draw or a draw to a loss, or 2
    right_moves: list[int]


def _is_legal(position: int, move: int) -> bool:
    return move != OFF_BOARD and bool(LEGAL[position, move])


def cost(position: int, move: int) -> float:
    values = minimax_values()[position]
    if not _is_legal(position, move):
        return max(float(values.max()) + 1, 1.0)  # a loss, and a fault even where all is lost
    return float(values.max() - values[move])


def _kind(position: int, move: int) -> str:
    if not _is_legal(position, move):
        return "no field" if move == OFF_BOARD else "taken field"
    own, other = rules.MARKS[MOVER[position]], rules.MARKS[1 - MOVER[position]]
    if rules.threats(ALL_BOARDS[position], own):
        return "missed win"
    if minimax_values()[position, move] == 0:
        return "missed forced win"
    # A losing move lets the opponent complete a line at once, or force two threats.
    after = rules.after(ALL_BOARDS[position], move)
    return "missed block" if rules.threats(after, other) else "allowed fork"


def right_moves(position: int) -> list[int]:
    values = minimax_values()[position]
    wins_at_once = rules.threats(ALL_BOARDS[position], rules.MARKS[MOVER[position]])
    return wins_at_once or [move for move, value in enumerate(values) if value == values.max()]


def mistakes(policy: Policy, seat: int) -> list[Mistake]:
    """All that the policy can be led into, the highest chance times cost first."""
    reach = new_reach()
    flow(policy, RANDOM_POLICY, seat, reach)
    chances = policy * (reach[:OPEN] * (seat == MOVER))[:, None]
    made = [
        (int(at), int(move), float(chances[at, move]))
        for at, move in zip(*chances.nonzero(), strict=True)
    ]
    if seat == 0 and opening_forfeit(policy):
        made.append((0, OFF_BOARD, float(opening_forfeit(policy))))
    found = [
        Mistake(position, move, _kind(position, move), chance, fall, right_moves(position))
        for position, move, chance in made
        if (fall := cost(position, move))
    ]
    return sorted(found, key=lambda mistake: -mistake.chance * mistake.cost)


def losing_turn(line: list[int], seat: int) -> int:
    """The turn of a losing line after which the player in `seat` could no longer hold a draw."""
    position, culprit = 0, 0
    for turn, move in enumerate(line):
        if turn % 2 == seat:
            values = minimax_values()[position]
            if not _is_legal(position, move) or values[move] < 0 <= values.max():
                culprit = turn
        position = int(SUCCESSOR[position, move])
    return culprit
