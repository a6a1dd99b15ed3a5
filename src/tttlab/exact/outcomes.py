"""The exact chance of each outcome when two policies meet."""

import numpy as np

from tttlab.game.fieldsets import RANDOM_POLICY
from tttlab.game.rules import FIELDS, SEATS
from tttlab.game.tables import (
    FORFEIT,
    INVALID,
    LOSS,
    MOVER,
    OPEN,
    OUTCOME,
    OUTCOMES,
    SUCCESSOR,
    WIN,
    Floats,
    Policy,
    read_only,
)

SEAT_OUTCOMES = OUTCOMES[: INVALID + 1]
BY_SEAT = tuple(f"{seat}/{outcome}" for seat in SEATS for outcome in SEAT_OUTCOMES)
GRADES = (*BY_SEAT, "unbeatable", "win", "exploitability")
_PER_SEAT = len(SEAT_OUTCOMES)
_UNBEATABLE, _MEAN_WIN, _EXPLOITABILITY = range(len(BY_SEAT), len(GRADES))
# What each of the OUTCOMES is worth to the other player.
_TO_OPPONENT = read_only(np.array([-1.0, 0.0, 1.0, 1.0, -1.0]))
_ROUNDING = 1e-9


def new_reach() -> Floats:
    return np.empty(len(OUTCOME))


def opening_forfeit(policy: Policy) -> float:
    """The chance of naming no field on the empty board, where no taken field stands for it."""
    missing = 1.0
    for field in range(FIELDS):
        missing -= policy[0, field]
    return missing if missing > _ROUNDING else 0.0


def is_policy(policy: Policy) -> bool:
    if policy.shape != RANDOM_POLICY.shape or not (policy >= 0).all():
        return False
    totals = policy.sum(axis=1)
    totals[0] += opening_forfeit(policy)
    return np.allclose(totals, 1)


def flow(policy: Policy, opponent: Policy, seat: int, reach: Floats) -> None:
    """Fill `reach` with the chance that a game passes through each position."""
    for position in range(len(reach)):
        reach[position] = 0.0
    reach[0] = 1.0
    reach[FORFEIT] = opening_forfeit(policy) if seat == 0 else opening_forfeit(opponent)
    for position in range(OPEN):
        here = reach[position]
        if here:
            own_turn = MOVER[position] == seat
            for field in range(FIELDS):
                chance = policy[position, field] if own_turn else opponent[position, field]
                if chance:  # or all taken fields would queue up to add nothing to one number
                    reach[SUCCESSOR[position, field]] += here * chance


def meet(policy: Policy, opponent: Policy, seat: int, reach: Floats, out: Floats) -> None:
    """Fill `out` with the chance of each of the first `len(out)` outcomes for `policy`."""
    flow(policy, opponent, seat, reach)
    for outcome in range(len(out)):
        out[outcome] = 0.0
    for position in range(OPEN, len(reach)):
        if reach[position] and OUTCOME[position, seat] < len(out):
            out[OUTCOME[position, seat]] += reach[position]
    for outcome in range(len(out)):
        out[outcome] = min(out[outcome], 1.0)  # rounding can overshoot


def best_reply(policy: Policy, seat: int, reach: Floats) -> float:
    """The wins minus losses of the best response to `policy` in `seat`.

    `reach` comes from `flow` against random. Going backwards, each position that can occur has
    its chance replaced by what it is worth to the opponent.
    """
    for position in range(len(reach) - 1, -1, -1):
        if not reach[position]:
            continue
        if position >= OPEN:
            worth = _TO_OPPONENT[OUTCOME[position, seat]]
        elif MOVER[position] == seat:
            worth = opening_forfeit(policy) if position == 0 else 0.0
            for field in range(FIELDS):
                worth += policy[position, field] * reach[SUCCESSOR[position, field]]
        else:
            worth = -1.0
            for field in range(FIELDS):
                following = SUCCESSOR[position, field]
                if following < FORFEIT and reach[following] > worth:
                    worth = reach[following]
        reach[position] = worth
    return float(min(reach[0], 1.0))


def grade(policy: Policy, reach: Floats, out: Floats) -> None:
    """Fill `out` with the GRADES of `policy`."""
    beaten = wins = exploited = 0.0
    for seat in range(2):
        chances = out[seat * _PER_SEAT : (seat + 1) * _PER_SEAT]
        meet(policy, RANDOM_POLICY, seat, reach, chances)
        beaten += chances[LOSS] + chances[INVALID]
        wins += chances[WIN]
        exploited += best_reply(policy, seat, reach)
    # A random player tries everything with some chance. If it never wins, nobody can.
    out[_UNBEATABLE] = beaten == 0.0
    out[_MEAN_WIN] = wins / 2
    out[_EXPLOITABILITY] = exploited / 2


def exploitability(policy: Policy, seat: int) -> float:
    """`best_reply`, for callers that are not in a hurry. The metric is the mean of both seats."""
    flow(policy, RANDOM_POLICY, seat, reach := new_reach())
    return best_reply(policy, seat, reach)


def chances(policy: Policy, opponent: Policy, seat: int) -> dict[str, float]:
    """`meet`, for callers that are not in a hurry."""
    out = np.empty(len(OUTCOMES))
    meet(policy, opponent, seat, new_reach(), out)
    return dict(zip(OUTCOMES, out.tolist(), strict=True))
