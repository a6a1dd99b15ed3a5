"""Works out what the marks and moves of a saved table mean, and plays it greedily."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import permutations
from typing import Any

import numpy as np

from tttlab.bots import evidence
from tttlab.bots.conventions import FIELD_OF, mark_name
from tttlab.bots.reading import (
    AFTER_HIGHEST,
    AFTER_LOWEST,
    Bot,
    Pins,
    Unreadable,
    described,
    flags,
    whole_agent,
)
from tttlab.bots.tables.entries import CODES, MOVES, POSITION_VALUES, entries_of
from tttlab.bots.tables.reading import CHOICE, Mask, Table, TableReading
from tttlab.errors import suggest
from tttlab.exact.outcomes import chances
from tttlab.game import rules
from tttlab.game.rules import SEATS, TICTACTOE
from tttlab.game.tictactoe import FIELDS, LEGAL, MOVER, OPEN, RANDOM_POLICY

_MARGIN = 0.15
"""By how much more of its entries, or of its own games, one reading must explain than another."""
_GAIN_MARGIN = 0.02


def _readings(table: Table, seat: int, pins: Pins) -> Iterator[TableReading]:
    entries = table.entries
    forms = (AFTER_HIGHEST, AFTER_LOWEST) if entries.kind == POSITION_VALUES else tuple(FIELD_OF)
    for moves in ("0-8",) if entries.by_field else forms:
        if pins.moves not in (None, moves) or (said := table.values(moves)) is None:
            continue
        for roles in permutations(range(3)):
            for mirrored in (False, True)[: 1 + (entries.coded and said.ndim > 1)]:
                reading = TableReading(
                    table, seat, roles, moves, said, mirrored, pins.ties or "random"
                )
                is_letter = str(reading.marks.empty).upper() in tuple(rules.MARKS)
                if pins.allow(reading.marks, seat) and not is_letter:
                    yield reading


def _near_best(readings: list[TableReading], measure: Any) -> list[TableReading]:
    scores = [measure(reading) for reading in readings]
    return [r for r, score in zip(readings, scores, strict=True) if score > max(scores) - _MARGIN]


def _fitting(table: Table, seat: int, pins: Pins) -> list[TableReading]:
    """The readings between which the evidence cannot choose, the most usual first."""
    readings = _near_best(list(_readings(table, seat, pins)), TableReading.rule_keeping)
    readings = [reading for reading in readings if reading.used.any() and reading.has_opinions]
    if table.entries.coded and len(table.cells) < CODES / 2:  # only training has touched those
        readings = [reading for reading in readings if reading.share_in_turn > 1 - _MARGIN]
    if not readings:
        return []
    readings = _near_best(readings, lambda reading: reading.used.mean())
    skilled = evidence.unbeaten(readings, TableReading.skill, is_learnt=not readings[0].is_moves)
    # A learner is after results, so a reading in which it gets better ones is not ruled out.
    best = math.inf if readings[0].is_moves else max(each.gain for each in skilled)
    readings = skilled + [each for each in readings if each.gain > best + _GAIN_MARGIN]
    if not seat:  # values are seldom written from the second player's view
        readings = [each for each in readings if each.moves != AFTER_LOWEST] or readings
    readings = _near_best(readings, lambda reading: reading.coverage)
    if (leader := evidence.clear_leader([each.gain for each in readings])) is not None:
        return [readings[leader]]
    usual_first = sorted(readings, key=lambda each: (each.roles[2] != 2, each.roles[0] != seat))
    return list({each.policy.tobytes(): each for each in reversed(usual_first)}.values())[::-1]


def _is_others(reading: TableReading) -> bool:
    """Values from the other player's view are meant for this seat only if they cover it."""
    return reading.moves == AFTER_LOWEST and reading.coverage < 0.98


def _question(rivals: list[TableReading]) -> str:
    seat = rivals[0].seat
    options = [
        f"\n  {flags(described('', None, {seat: each.marks}, [each.moves], []))}: "
        f"{chances(TICTACTOE, each.policy, RANDOM_POLICY, seat)['win']:.1%} wins"
        for each in rivals[:4]
    ]
    return (
        f"it can be read in several ways in the {SEATS[seat]} seat, and plays about as well in "
        f"each. Add the flags of the right one:{''.join(options)}"
    )


def _positions(mask: Mask) -> str:
    return f"{mask.sum():,} position{'s' * int(mask.sum() != 1)}"


def _notes(reading: TableReading) -> Iterator[str]:
    seat, reached = f"In the {SEATS[reading.seat]} seat", reading.reach > 0
    if reading.moves == AFTER_LOWEST:
        yield f"{seat} it is taken to move to the lowest value, as it plays better that way."
    if reading.is_reduced:
        yield f"{seat} it holds no two symmetric boards, so each entry stands for all of them."
    if lacking := int((reached & ~reading.has_row).sum()):
        ties = "at random" if reading.ties == "random" else f"the {reading.ties} free field"
        yield (
            f"{seat} it lacks {lacking:,} of the {_positions(reached)} in which it can be "
            f"made to choose. There it is taken to play {ties}."
        )
    gaps = reached & reading.has_row & (np.isnan(reading.values) & LEGAL).any(axis=1)
    if gaps.any() and not reading.is_moves:
        yield f"{seat} it lacks some values in {_positions(gaps)}. Those count as 0."
    tied = reached & reading.has_row & (reading.best.sum(axis=1) > 1)
    if tied.any() and reading.ties == "random":
        wins = chances(
            TICTACTOE, replace(reading, ties="lowest").policy, RANDOM_POLICY, reading.seat
        )["win"]
        yield (
            f"{seat} its best values tie in {_positions(tied)}, and it is taken to choose "
            f"among them at random. With --ties lowest, as in max and argmax, it wins {wins:.2%}."
        )


def _inner(table: Any, name: str | None) -> Any:
    """A file may hold settings beside its table, or several tables."""
    if not isinstance(table, Mapping) or len(table) > 30:
        parts = {}
    else:
        sized = {str(k): v for k, v in table.items() if isinstance(v, Mapping | list | np.ndarray)}
        parts = {key: part for key, part in sized.items() if key.isidentifier() and is_table(part)}
    if name is not None and name not in parts:
        message = f"it holds no table {name}.{suggest(name, parts)}".rstrip(".")
        raise Unreadable(message, needs_glue=False)
    if name is None and len(parts) > 1:
        message = f"it holds several tables. Name one, as FILE:NAME: {', '.join(parts)}"
        raise Unreadable(message, needs_glue=False)
    return parts[name or next(iter(parts))] if parts else table


def is_table(table: Any) -> bool:
    try:
        return len(table) > FIELDS and bool(entries_of(table).rows)
    except (Unreadable, TypeError):
        return False


def read_table(raw: Any, pins: Pins, name: str | None = None, *, growing: bool = False) -> Bot:
    """A `growing` table may still be empty, or too small to show what its marks mean."""
    table = Table(entries_of(_inner(raw, name)))
    chosen, notes = {}, []
    for seat in pins.wanted_seats:
        rivals = _fitting(table, seat, pins) if table.entries.rows else []
        if len(rivals) > 1:
            is_usual = mark_name(rivals[0].marks.own).upper() == rules.MARKS[seat]
            same_moves = len({(each.moves, each.mirrored) for each in rivals}) == 1
            if not growing and not (is_usual and same_moves):
                raise Unreadable(_question(rivals))
            if not is_usual:
                notes.append(f"The first reading is taken, though {_question(rivals)}")
        if rivals and _is_others(rivals[0]) and not pins.moves:
            notes.append(
                f"The {SEATS[seat]} seat is left out: its values seem to be the other player's. "
                f"To grade it, add --seats {SEATS[seat]} --moves {AFTER_LOWEST}."
            )
        elif rivals:
            chosen[seat] = rivals[0]
    if len(chosen) > 1 and not growing and not pins.plays:
        worse, better = sorted(chosen.values(), key=lambda reading: reading.gain)
        if worse.gain < -_MARGIN and better.gain > _MARGIN:
            seat_name = SEATS[chosen.pop(worse.seat).seat]
            notes.append(
                f"The {seat_name} seat is left out: it plays to lose there, so its values seem to "
                f"be the other player's. To grade it, add --seats {seat_name}."
            )
    if growing and not chosen and (pins == replace(Pins(), ties=pins.ties) or not len(table.cells)):
        return Bot(whole_agent(RANDOM_POLICY, np.zeros(OPEN, bool)), CHOICE, [0, 1], {"notes": []})
    if not chosen:
        raise Unreadable("no reading of its marks and moves gives it a move to prefer anywhere")

    policy, values = RANDOM_POLICY.copy(), np.full(LEGAL.shape, -np.inf)
    for seat, reading in chosen.items():
        rows = seat == MOVER
        sign = -1 if reading.moves == AFTER_LOWEST else 1
        policy[rows] = reading.policy[rows]
        values[rows] = np.where(LEGAL, sign * np.nan_to_num(reading.values) + 0.0, -np.inf)[rows]
    known, kind = np.isin(MOVER, list(chosen)), table.entries.kind
    understood = described(
        f"a table of {kind}",
        None,
        {seat: reading.marks for seat, reading in chosen.items()},
        [reading.moves for reading in chosen.values()],
        [*notes, *(note for reading in chosen.values() for note in _notes(reading))],
    )
    agent = whole_agent(policy, known, None if kind == MOVES else values)
    return Bot(agent, known, list(chosen), understood, name)
