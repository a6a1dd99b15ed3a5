"""Plays a table in each of the ways that it leaves open, the most usual first."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import product
from typing import Any

import numpy as np

from tttlab.bots.conventions import mark_name
from tttlab.bots.reading import (
    AFTER_HIGHEST,
    AFTER_LOWEST,
    CHANCES,
    CHOICES,
    HIGHEST,
    LOWEST,
    SKIP,
    Bot,
    Pins,
    Unreadable,
    described,
)
from tttlab.bots.tables.entries import MOVE_VALUES, MOVES, entries_of
from tttlab.bots.tables.evidence import CLEAR, MOST, open_layouts, open_views, wins_are_lowest
from tttlab.bots.tables.layouts import AFTER, WINS, Layout, Mask, View, highest
from tttlab.errors import suggest
from tttlab.game.rules import SEATS, TICTACTOE
from tttlab.game.tables import Floats, Policy
from tttlab.game.tictactoe import FIELDS, LEGAL, MOVER, OPEN, OUTCOME, RANDOM_POLICY, TURN
from tttlab.training.snapshot import Snapshot

_HAS_CHOICE = LEGAL.sum(axis=1) > 1


def _untied(best: Mask, ties: str | None) -> Mask:
    """The lowest or the highest of each row's moves, or else all."""
    if ties not in (LOWEST, HIGHEST):
        return best
    return highest(np.arange(FIELDS, dtype=np.float64) * (1 if ties == HIGHEST else -1), best)


@dataclass(frozen=True)
class Way:
    """One way to play a table in one seat."""

    view: View
    pick: str
    missing: float | str
    ties: str

    @cached_property
    def values(self) -> Floats:
        """The higher the better, and -inf for a move that it does not take."""
        sign, said = -1 if self.pick == LOWEST else 1, self.view.values
        missing = -np.inf if self.missing == SKIP else sign * float(self.missing)
        return np.where(self.view.allowed, np.where(np.isnan(said), missing, sign * said), -np.inf)

    @cached_property
    def best(self) -> Mask:
        return np.where(self.view.has_row[:, None], highest(self.values, self.view.allowed), LEGAL)

    @cached_property
    def policy(self) -> Policy:
        weights: Any = _untied(self.best, self.ties)
        if self.missing == SKIP:
            weights = np.where(self.view.has_row[:, None], weights, LEGAL)
        if self.pick == CHANCES:
            chances = self.values.clip(0)
            weights = np.where(chances.any(axis=1, keepdims=True), chances, weights)
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))

    @cached_property
    def reach(self) -> Floats:
        """The chance of having to choose in each position, against a random player."""
        reach = np.eye(1, len(OUTCOME))[0]
        for turn in range(FIELDS):  # `exact` goes position by position, too slow for so many ways
            rows = np.flatnonzero((turn == TURN) & (reach[:OPEN] > 0))
            chances = (self.policy if turn % 2 == self.view.seat else RANDOM_POLICY)[rows]
            np.add.at(reach, AFTER[rows], reach[rows, None] * chances)
        return np.asarray(reach[:OPEN] * (self.view.seat == MOVER) * _HAS_CHOICE)


def _picks(view: View, pins: Pins) -> list[str]:
    """Empty if the seat is left out."""
    if pins.picks:
        return [pins.picks.split(",")[-view.seat]]
    if pins.moves in (AFTER_HIGHEST, AFTER_LOWEST):
        return [pins.moves.removesuffix("-after")]
    if wins_are_lowest(view):
        opponents = [each for each in view.layout.views if each.seat != view.seat]
        if view.is_after and opponents:  # it may have noted the other's positions only in passing
            reach = Way(view, LOWEST, 0, "random").reach
            return [LOWEST] if reach[view.has_row].sum() > 0.98 * reach.sum() else []
        is_others = any(each.wins_marked[HIGHEST] > CLEAR for each in opponents)
        return [LOWEST, HIGHEST] if is_others else [HIGHEST, LOWEST]
    said = np.where(LEGAL, view.filled, 0)[view.has_preference]
    add_up = (np.abs(view.filled[view.has_preference].sum(axis=1) - 1) < 0.05).mean() > 0.95
    are_counts = (said == said.round()).all() and said.max() > 2  # such as MENACE's beads
    if view.layout.table.kind == MOVE_VALUES and said.min() >= 0 and (add_up or are_counts):
        return [HIGHEST, CHANCES]
    return [HIGHEST]


def _missing_values(views: tuple[View, ...], pins: Pins) -> list[float | str]:
    table = views[0].layout.table
    if pins.missing is not None:
        return [pins.missing]
    if table.default is not None:
        return [table.default or 0]
    if not views[0].is_after:
        return [0, SKIP]
    are_chances = table.values.min() >= 0 and table.values.max() <= 1  # of winning, from 0.5
    return [0, 0.5, SKIP] if are_chances else [0, SKIP]


def _refuse_unplayable(views: list[View]) -> None:
    """Values of positions are played by looking ahead, which needs those of wins."""
    wins = {value for view in views for value in view.values[WINS].tolist() if not np.isnan(value)}
    if not wins:
        raise Unreadable("it has values of positions, but none for a game that is won")
    if wins == {1, 2}:
        raise Unreadable("its numbers seem to name the winner, and are no values")


def _ways(layout: Layout, pins: Pins, notes: list[str]) -> Iterator[tuple[Way, ...]]:
    """Each with a way for every seat that the table covers."""
    by_seat, way = [], cache(Way)
    for seat in pins.wanted_seats:
        views = open_views(layout, seat, pins)
        if options := [(view, pick) for view in views for pick in _picks(view, pins)]:
            by_seat.append(options)
        elif views:
            notes.append(
                f"The {SEATS[seat]} seat is left out: its values seem to be the other player's. "
                f"To grade it, add --seats {SEATS[seat]} --moves {AFTER_LOWEST}."
            )
    for chosen in product(*by_seat) if by_seat else ():
        views_of_seats, picks = zip(*chosen, strict=True)
        if CHANCES in picks and len({*picks}) > 1 and not pins.picks:
            continue
        every_tie = [pins.ties] if pins.ties else CHOICES["ties"]
        for missing, ties in product(_missing_values(views_of_seats, pins), every_tie):
            yield tuple(way(view, pick, missing, ties) for view, pick in chosen)


def _notes(way: Way, *, growing: bool) -> Iterator[str]:
    """What was assumed. For a growing table they hold no counts, so that each is warned of once."""

    def some(mask: Mask) -> str:
        count = int(mask.sum())
        return "some positions" if growing else f"{count:,} position{'' if count == 1 else 's'}"

    view, reached, table = way.view, way.reach > 0, way.view.layout.table
    seat = f"In the {SEATS[view.seat]} seat"
    if wins_are_lowest(view):
        yield f"{seat} its wins have the lowest values, and it is taken to pick the {way.pick}."
    if table.kind == MOVE_VALUES and view.layout.share_on_free < MOST:
        yield f"{seat} it is taken to choose among the free fields, though it values all."
    if view.is_reduced:
        yield f"{seat} it holds no two symmetric boards, so each entry stands for all of them."
    if way.ties == "random" and (lacking := reached & ~view.has_row).any():
        yield f"{seat} it lacks {some(lacking)} that it can reach, and is taken to play at random."
    gaps = reached & view.has_row & (np.isnan(view.values) & LEGAL).any(axis=1)
    if gaps.any() and table.default is None and way.missing == 0:
        yield f"{seat} it lacks some values in {some(gaps)}. Those count as 0."
    tied = reached & view.has_row & (way.best.sum(axis=1) > 1)
    if tied.any() and way.ties == "random" and way.pick != CHANCES:
        yield f"{seat} its best values tie in {some(tied)}, and it is taken to choose at random."


def _bot(ways: tuple[Way, ...]) -> Bot:
    policy, values = RANDOM_POLICY.copy(), np.full(LEGAL.shape, -np.inf)
    for way in ways:
        rows = way.view.seat == MOVER
        policy[rows], values[rows] = way.policy[rows], way.values[rows] + 0.0
    layout, marks = ways[0].view.layout, {way.view.seat: way.view.marks for way in ways}
    moves = [layout.moves or f"{way.pick}-after" for way in ways]
    order = layout.order if layout.table.coded or layout.order != "by-rows" else None
    reading = described(f"a table of {layout.table.kind}", order, marks, moves, [])
    picks = ",".join(dict.fromkeys(way.pick for way in ways))
    roles = [*layout.marks, layout.empty]
    reading["marks"] = ",".join(mark_name(layout.table.symbols[role]) for role in roles)
    reading |= {"picks": picks, "missing": ways[0].missing, "ties": ways[0].ties}
    agent = Snapshot(TICTACTOE, policy, None if layout.table.kind == MOVES else values)
    return Bot(agent, np.isin(MOVER, list(marks)), list(marks), reading)


def _inner(table: Any, name: str | None) -> Any:
    """A file may hold settings beside its table, or several tables."""
    named = table.items() if isinstance(table, Mapping) and len(table) <= 30 else ()
    parts = {str(key): part for key, part in named if str(key).isidentifier() and is_table(part)}
    if name is not None and name not in parts:
        raise Unreadable(f"it holds no table {name}.{suggest(name, parts)}", needs_glue=False)
    if name is None and len(parts) > 1:
        message = f"it holds several tables. Name one, as FILE:NAME: {', '.join(parts)}"
        raise Unreadable(message, needs_glue=False)
    return parts[name or next(iter(parts))] if parts else table


def is_table(table: Any) -> bool:
    try:
        return len(table) > FIELDS and bool(entries_of(table).moves)
    except (Unreadable, TypeError):
        return False


def read_table(raw: Any, pins: Pins, name: str | None = None, *, growing: bool = False) -> Bot:
    """A `growing` table may still be empty, or too small to show what its marks mean."""
    table = entries_of(_inner(raw, name))
    layouts = open_layouts(table, pins, growing=growing) if table.moves else []
    if growing and (layouts or not table.moves) and not any(each.views for each in layouts):
        moves = _untied(LEGAL, None if pins.missing == SKIP else pins.ties)
        agent = Snapshot(TICTACTOE, moves / moves.sum(axis=1, keepdims=True))
        return Bot(agent, _HAS_CHOICE, [0, 1], {"notes": []})
    notes: list[str] = []
    by_policy: dict[bytes, tuple[Way, ...]] = {}
    for layout in layouts:
        if layout.moves is None and layout.views and not growing and pins.missing is None:
            _refuse_unplayable(layout.views)
        for ways in _ways(layout, pins, notes):
            by_policy.setdefault(b"".join(w.policy[w.reach > 0].tobytes() for w in ways), ways)
    if not (readings := list(by_policy.values())):
        problem = "no reading of its marks and moves fits its entries and prefers some move"
        raise Unreadable("\n".join([problem, *notes]))
    bot, *others = bots = [_bot(ways) for ways in readings]
    for flag, usual in (("picks", HIGHEST), ("missing", table.default or 0), ("ties", "random")):
        if all(each.reading[flag] == usual for each in bots):  # it goes without saying
            for each in bots:
                each.reading[flag] = None
    bot.reading["notes"] = [*notes, *(n for w in readings[0] for n in _notes(w, growing=growing))]
    bot.reading["basis"] = "declared" if pins.plays and not others else "inferred"
    return replace(bot, name=name, alternatives=tuple(others))
