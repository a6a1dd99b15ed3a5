"""The exact chance of each outcome when two policies meet. None stands for the random player."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from tttlab.game.fieldsets import bits, first, share_of
from tttlab.game.tables import (
    DRAW,
    INVALID,
    LOSS,
    OUTCOMES,
    SEATS,
    WIN,
    Floats,
    Game,
    Policy,
    Tables,
    policy_shape,
    read_only,
    tables_of,
)

SEAT_OUTCOMES = OUTCOMES[: INVALID + 1]
BY_SEAT = tuple(f"{seat}/{outcome}" for seat in SEATS for outcome in SEAT_OUTCOMES)
GRADES: tuple[str, ...] = (*BY_SEAT, "unbeatable", "win", "exploitability", "optimal")
GRADES += ("loss", "return", "mistakes")
PROOFS = ("unbeatable", "optimal")
_PER_SEAT = len(SEAT_OUTCOMES)
_UNBEATABLE, _MEAN_WIN, _EXPLOITABILITY, _OPTIMAL, _MEAN_LOSS, _RETURN, _MISTAKES = range(
    len(BY_SEAT), len(GRADES)
)
# What each of the OUTCOMES is worth to the other player.
_TO_OPPONENT = read_only(np.array([-1.0, 0.0, 1.0, 1.0, -1.0]))
_ROUNDING = 1e-9
_WORTH_COMPILING = 50_000  # positions: plain Python goes over fewer before numba is imported

_Result = TypeVar("_Result")


def new_reach(game: Game) -> Floats:
    return np.empty(len(tables_of(game).outcome))


def opening_forfeit(policy: Policy) -> float:
    """The chance of naming no move at the start, where no illegal move may stand for it."""
    missing = 1.0
    for move in range(policy.shape[1]):
        missing -= policy[0, move]
    return missing if missing > _ROUNDING else 0.0


def is_policy(game: Game, policy: Policy) -> bool:
    if policy.shape != policy_shape(game) or not policy.min() >= 0:
        return False
    totals = np.einsum("pm->p", policy)  # several times quicker than sum on short rows
    totals[0] += opening_forfeit(policy)
    return bool(np.allclose([totals.min(), totals.max()], 1))


def flow(tables: Tables, policy: Policy, opponent: Policy | None, seat: int, reach: Floats) -> None:
    """Fill `reach` with the chance that a game passes through each position."""
    for position in range(len(reach)):
        reach[position] = 0.0
    reach[0] = 1.0
    if seat == tables.mover[0]:
        reach[tables.forfeit + seat] = opening_forfeit(policy)
    elif opponent is not None:
        reach[tables.forfeit + 1 - seat] = opening_forfeit(opponent)
    for position in range(tables.open):
        here = reach[position]
        if not here:
            continue
        if tables.mover[position] == seat:
            _pass_on(tables, position, here, policy, reach)
        elif opponent is not None:
            _pass_on(tables, position, here, opponent, reach)
        else:
            free = bits(tables.free[position])
            each = here * share_of(free)
            while free:
                reach[tables.successor[position, first(free)]] += each
                free &= free - 1


def _pass_on(tables: Tables, position: int, here: float, policy: Policy, reach: Floats) -> None:
    for move in range(tables.rules.moves):
        chance = policy[position, move]
        if chance:  # or all taken fields would queue up to add nothing to one number
            reach[tables.successor[position, move]] += here * chance


def meet(
    tables: Tables, policy: Policy, opponent: Policy | None, seat: int, reach: Floats, out: Floats
) -> None:
    """Fill `out` with the chance of each of the first `len(out)` outcomes for `policy`."""
    flow(tables, policy, opponent, seat, reach)
    for outcome in range(len(out)):
        out[outcome] = 0.0
    for position in range(tables.open, len(reach)):
        if reach[position] and tables.outcome[position, seat] < len(out):
            out[tables.outcome[position, seat]] += reach[position]
    for outcome in range(len(out)):
        out[outcome] = min(out[outcome], 1.0)  # rounding can overshoot


def best_reply(tables: Tables, policy: Policy, seat: int, reach: Floats) -> float:
    """The wins minus losses of the best response to `policy` in `seat`.

    `reach` comes from `flow` against random. Going backwards, each position that can occur has
    its chance replaced by what it is worth to the opponent.
    """
    for position in range(len(reach) - 1, -1, -1):
        if not reach[position]:
            continue
        if position >= tables.open:
            worth = _TO_OPPONENT[tables.outcome[position, seat]]
        elif tables.mover[position] == seat:
            worth = opening_forfeit(policy) if position == 0 else 0.0
            for move in range(tables.rules.moves):
                worth += policy[position, move] * reach[tables.successor[position, move]]
        else:
            worth, free = -1.0, bits(tables.free[position])
            while free:
                reply = reach[tables.successor[position, first(free)]]
                worth = reply if reply > worth else worth
                free &= free - 1
        reach[position] = worth
    return float(min(max(reach[0], -1.0), 1.0))


def mean_mistakes(tables: Tables, policy: Policy, seat: int, reach: Floats) -> float:
    """How many moves in a game lower the position's value. `reach` comes from `flow`."""
    sign, count = 1 - 2 * seat, 0.0
    if seat == tables.mover[0] and sign * tables.worth[0] >= 0:
        count = opening_forfeit(policy)
    for position in range(tables.open):
        if reach[position] and tables.mover[position] == seat:
            value, chance = sign * tables.worth[position], 0.0
            for move in range(tables.rules.moves):
                is_lower = sign * tables.worth[tables.successor[position, move]] < value
                chance += policy[position, move] * is_lower
            count += reach[position] * chance
    return count


def grade(tables: Tables, policy: Policy, reach: Floats, out: Floats) -> None:
    """Fill `out` with the GRADES of `policy`."""
    beaten = held_down = wins = exploited = mistakes = 0.0
    for seat in range(2):
        chances = out[seat * _PER_SEAT : (seat + 1) * _PER_SEAT]
        meet(tables, policy, None, seat, reach, chances)
        value = -tables.worth[0] if seat else tables.worth[0]
        lost = chances[LOSS] + chances[INVALID]
        beaten += lost
        if value >= 0:
            held_down += lost + (chances[DRAW] if value > 0 else 0.0)
        wins += chances[WIN]
        mistakes += mean_mistakes(tables, policy, seat, reach)
        exploited += best_reply(tables, policy, seat, reach)
    # A random player tries everything with some chance. What it never achieves, nobody can.
    out[_UNBEATABLE] = beaten == 0.0
    out[_OPTIMAL] = held_down == 0.0
    out[_MEAN_WIN], out[_MEAN_LOSS] = wins / 2, beaten / 2
    out[_RETURN], out[_MISTAKES] = (wins - beaten) / 2, mistakes / 2
    # The seats' values cancel, but for rounding.
    out[_EXPLOITABILITY] = max(exploited / 2, 0.0) if held_down else 0.0


def _run(function: Callable[..., _Result], game: Game, *arguments: Any) -> _Result:
    tables = tables_of(game)
    if tables.forfeit >= _WORTH_COMPILING:
        from tttlab.loop.compiler import compiled

        function = compiled(function, tables, *arguments)
    return function(tables, *arguments)


def reach_against_random(game: Game, policy: Policy, seat: int) -> Floats:
    _run(flow, game, policy, None, seat, reach := new_reach(game))
    return reach


def exploitability(game: Game, policy: Policy, seat: int) -> float:
    """`best_reply` in one seat, the seat's value included. The metric is the mean of both."""
    return _run(best_reply, game, policy, seat, reach_against_random(game, policy, seat))


def chances(game: Game, policy: Policy, opponent: Policy | None, seat: int) -> dict[str, float]:
    """`meet`, by the names of the outcomes."""
    _run(meet, game, policy, opponent, seat, new_reach(game), out := np.empty(len(OUTCOMES)))
    return dict(zip(OUTCOMES, out.tolist(), strict=True))
