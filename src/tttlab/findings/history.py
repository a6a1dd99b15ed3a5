"""Findings from the record of a training: its settings, and what it tried where."""

from collections.abc import Callable, Iterator, Sequence
from pkgutil import resolve_name

import numpy as np

from tttlab.agents.traits import Traits, traits_of
from tttlab.exact.faults import LEAST_EXPLORATION, Finding, either, hardly_explores, inline
from tttlab.exact.mistakes import Mistake
from tttlab.game.tables import SEATS, Integers, legal, tables_of
from tttlab.players import Target
from tttlab.reporting.labels import counted

_OFTEN = 200  # visits, in which a random opponent gives every reply


def share(mistakes: Sequence[Mistake], holds: Callable[[Mistake], object]) -> float:
    """The part of the damage that is done by the mistakes of which something holds."""
    damage = sum(each.chance * each.cost for each in mistakes)
    return sum(each.chance * each.cost for each in mistakes if holds(each)) / (damage or 1)


def _board(target: Target, position: int) -> str:
    return inline(target.game.text(position), target.game)


def _traits(target: Target) -> Traits:
    factory = target.params[f"{target.side}._target_"]
    # Importing a rule of the user's would run it.
    return traits_of(resolve_name(factory), {}) if factory.startswith("tttlab.") else Traits()


def _from_rewards(target: Target) -> Iterator[Finding]:
    win, draw, loss = (float(target.params[f"rewards.{key}"]) for key in ("win", "draw", "loss"))
    paid = f"A win pays {win:g}, a draw {draw:g} and a loss {loss:g}."
    in_order = "Set rewards.win above rewards.draw, and rewards.loss below it."
    if win < loss:
        yield Finding("prefers_worse", f"It is paid to lose. {paid}", in_order)
    elif win == draw == loss:
        yield Finding("learns_nothing", f"No result is better than another. {paid}", in_order)
    elif loss >= draw and target.params.get(f"{target.side}.tell_result") != "False":
        fix = f"Train with rewards.loss={min(draw, 0) - 1:g}."
        yield Finding("never_hears_loss", f"Losses are not punished. {paid}", fix)


def _one_seat(target: Target, seat: int) -> Finding | None:
    if target.params["seat"] != "alternate":
        fix = "Train with seat=alternate."
    elif int(target.params["swap_every"]) >= target.agent.episodes > 1:
        fix = f"Set swap_every below the {target.agent.episodes:,} episodes that it played."
    else:
        return None
    evidence = (
        f"It never trained in the {SEATS[seat]} seat: none of its "
        f"{counted(target.agent.episodes, 'game')} visited a position of that seat."
    )
    return Finding("one_seat", evidence, fix)


def _exploration_fix(target: Target) -> str:
    key = f"{target.side}.epsilon"
    if (entropy := f"{target.side}.entropy") in target.params:
        return f"Raise {entropy}, to 0.2 for example."
    if key not in target.params:
        return "While it trains, let it take a random field about one time in ten."
    if target.params[key] == "linear":
        return f"Raise {key}_end to 0.1, or let epsilon fall over more games."
    why = ""
    if target.params[key] == "1/k":
        games = np.log(target.agent.episodes) + np.euler_gamma
        why = (
            f"An epsilon of 1/k adds up to only {games:.0f} random moves at each turn of the game. "
        )
    return f"{why}Train with {key}=linear, or with a constant such as {key}=0.2."


def _too_little_exploration(
    target: Target, visits: Integers, mistakes: Sequence[Mistake]
) -> Finding | None:
    def untried(mistake: Mistake) -> bool:
        return not visits[mistake.position, mistake.right_moves].any()

    busiest = int(visits.sum(axis=1).argmax())
    tries, total = visits[busiest], int(visits[busiest].sum())
    if total * LEAST_EXPLORATION < target.game.moves or not hardly_explores(target.game, visits):
        return None
    if (damage := share(mistakes, untried)) < 0.15:
        return None
    worst = max(filter(untried, mistakes), key=lambda each: each.chance * each.cost)
    evidence = (
        f"Too little exploration: on {_board(target, busiest)} it made one move in "
        f"{int(tries.max()):,} of {total:,} visits. {damage:.0%} of the damage is done where "
        f"training never tried a right move, as on {_board(target, worst.position)}: "
        f"it was there {counted(int(visits[worst.position].sum()), 'time')}, and never took "
        f"{either(worst.right_moves, target.game)}."
    )
    if target.params["opponent"] == "self":
        evidence += (
            " Against itself it repeats a few games, and nobody tries the line that beats it."
        )
    return Finding("too_little_exploration", evidence, _exploration_fix(target))


def _narrow_opponent(
    target: Target, visits: Integers, mistakes: Sequence[Mistake]
) -> Finding | None:
    seen = visits.sum(axis=1) > 0
    if (damage := share(mistakes, lambda mistake: not seen[mistake.position])) < 0.5:
        return None
    tables = tables_of(target.game)
    for position, move in zip(*np.nonzero(visits >= _OFTEN), strict=True):
        if (after := tables.successor[position, move]) >= tables.open:
            continue
        if tables.mover[after] == tables.mover[position]:
            continue
        for reply in np.flatnonzero(legal(target.game, after)):
            if (reached := tables.successor[after, reply]) < tables.open and not seen[reached]:
                other = "opponent" if target.side == "agent" else "agent"
                return Finding(
                    "narrow_opponent",
                    f"Its opponent showed it too little of the game. It made "
                    f"{_board(target, after)} {visits[position, move]:,} times, and never saw "
                    f"the reply {either([int(reply)], target.game)}. "
                    f"{damage:.0%} of the damage is done in positions "
                    "that it never visited.",
                    f"Train against a player that tries everything, such as {other}=random, or "
                    f"{other}=minimax with {other}.noise=0.3.",
                )
    return None


def from_history(target: Target, by_seat: dict[int, list[Mistake]]) -> list[Finding]:
    """For a run that tttlab has trained, and whose agent counts its visits."""
    visits = target.agent.visits
    assert visits is not None
    trained = [seat for seat in by_seat if visits[seat == tables_of(target.game).mover].any()]
    found = [_one_seat(target, seat) for seat in by_seat if seat not in trained and by_seat[seat]]
    if mistakes := [mistake for seat in trained for mistake in by_seat[seat]]:
        if _traits(target).hears_rewards:
            found += _from_rewards(target)
        found.append(
            _too_little_exploration(target, visits, mistakes)
            or _narrow_opponent(target, visits, mistakes)
        )
    return [finding for finding in found if finding]
