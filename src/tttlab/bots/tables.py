"""Works out what the marks and moves of a saved table mean, and plays it greedily."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import permutations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tttlab.bots import conventions, evidence
from tttlab.bots.conventions import FIELD_OF, Marks, mark_name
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
from tttlab.bots.table_entries import CODES, MOVES, POSITION_VALUES, Entries, entries_of
from tttlab.errors import suggest
from tttlab.exact.outcomes import chances
from tttlab.game import rules
from tttlab.game.fieldsets import RANDOM_POLICY
from tttlab.game.rules import FIELDS, SEATS
from tttlab.game.symmetry import SOURCES
from tttlab.game.tables import BOARDS, LEGAL, MOVER, OPEN, SUCCESSOR, TURN, Floats, Integers

_PLACES = 3 ** np.arange(FIELDS)
_Mask = NDArray[np.bool_]
_CHOICE = LEGAL.sum(axis=1) > 1
_MARGIN = 0.15
"""By how much more of its entries, or of its own games, one reading must explain than another."""


@cache
def _digits() -> Integers:
    """Each position's cells: 0 for empty, 1 for X and 2 for O."""
    letters = np.array(BOARDS).view("U1").reshape(-1, FIELDS)
    return np.asarray((letters == "X") + 2 * (letters == "O"))


@cache
def _position_of_code() -> Integers:
    positions = np.full(CODES, -1)
    positions[_digits() @ _PLACES] = np.arange(len(BOARDS))
    return positions


class _Table:
    """The entries as arrays, in which a mark is its index in `symbols`."""

    def __init__(self, entries: Entries) -> None:
        self.entries = entries
        found = dict.fromkeys(cell for cells, _ in entries.rows for cell in cells)
        # Fields that show their own number while they are empty
        numbered = len(found) > 3 and sum(isinstance(cell, str) for cell in found) == 2
        name = {cell: " " if numbered and type(cell) is int else cell for cell in found}
        self.symbols = _completed(list(dict.fromkeys(name.values())))
        index = {cell: self.symbols.index(name[cell]) for cell in found}
        self.cells = np.array([[index[c] for c in cells] for cells, _ in entries.rows], int)
        self.cells = self.cells.reshape(-1, FIELDS)
        self.movers = np.array(
            [index.get(*mover, -1) if mover else -1 for _, mover in entries.rows], int
        )

    def values(self, moves: str) -> Floats | None:
        """A row for each entry, with NaN where it is silent. None if a move is not of this form."""
        said = list(self.entries.rows.values())
        if self.entries.kind == POSITION_VALUES:
            return np.array(said, float) * (1 if moves == AFTER_HIGHEST else -1)
        if self.entries.by_field:
            return np.array([list(row.values()) for row in said]).reshape(-1, FIELDS)
        values, field_of = np.full((len(said), FIELDS), np.nan), FIELD_OF[moves]
        for row, entry in enumerate(said):
            for move, value in (entry if isinstance(entry, dict) else {entry: 1.0}).items():
                if move not in field_of:
                    return None
                values[row, field_of[move]] = value
        return values


def _completed(symbols: list[Any]) -> list[Any]:
    """A table that has only begun may not show all three."""
    if len(symbols) > 3:
        shown = ", ".join(map(mark_name, symbols[:8]))
        raise Unreadable(f"its boards hold more than two marks and an empty field: {shown}")
    usual = [(*pair, empty) for pair in conventions.MARK_PAIRS for empty in conventions.EMPTIES]
    return list(next((s for s in usual if len({*s}) == 3 and {*symbols} <= {*s}), symbols))


@dataclass(frozen=True)
class _Reading:
    """A table as the player in one seat."""

    table: _Table
    seat: int
    roles: tuple[int, ...]  # the indices of its own mark, the other's and the empty field
    moves: str
    said: Floats
    mirrored: bool  # a board's digits in base 3 start at the last field
    ties: str

    @property
    def marks(self) -> Marks:
        return Marks(*(self.table.symbols[role] for role in self.roles))

    @cached_property
    def cells(self) -> Integers:
        digit = np.empty(3, int)
        digit[list(self.roles)] = (1 + self.seat, 2 - self.seat, 0)
        return digit[self.table.cells[:, ::-1] if self.mirrored else self.table.cells]

    @cached_property
    def positions(self) -> Integers:
        """Each entry's position, or -1 if it cannot occur."""
        return np.asarray(_position_of_code()[self.cells @ _PLACES])

    @property
    def is_after(self) -> bool:
        return self.table.entries.kind == POSITION_VALUES

    @cached_property
    def used(self) -> _Mask:
        """The entries that this seat would look up."""
        turn = (self.cells > 0).sum(axis=1) - self.is_after
        movers = self.table.movers
        own = (movers < 0) | (movers == self.roles[0]) | self.is_after
        in_play = (self.positions >= 0) & (self.is_after | (self.positions < OPEN))
        return np.asarray(own & in_play & (turn % 2 == self.seat))

    @cached_property
    def is_reduced(self) -> bool:
        """Whether it holds just one of the boards that are the same when turned or mirrored."""
        classes = (self.cells[self.used][:, SOURCES] @ _PLACES).min(axis=1)
        return len(classes) == len(set(classes.tolist())) > FIELDS

    @cached_property
    def values(self) -> Floats:
        """By position and field, with NaN where the table is silent."""
        by_position = np.full((len(BOARDS) + 2, *self.said.shape[1:]), np.nan)
        cells, said = self.cells[self.used], self.said[self.used]
        for source in reversed(SOURCES if self.is_reduced else SOURCES[:1]):
            turned = _position_of_code()[cells[:, source] @ _PLACES]
            by_position[turned] = said if self.is_after else said[:, source]
        values = by_position[SUCCESSOR[:, :FIELDS]] if self.is_after else by_position[:OPEN]
        return np.where((self.seat == MOVER)[:, None], values, np.nan)

    @cached_property
    def has_row(self) -> _Mask:
        return np.asarray((~np.isnan(self.values) & (LEGAL | self.is_moves)).any(axis=1))

    @property
    def is_moves(self) -> bool:
        return self.table.entries.kind == MOVES

    @cached_property
    def best(self) -> _Mask:
        values = np.nan_to_num(self.values, nan=0.0)
        allowed = LEGAL | self.is_moves
        values = np.where(allowed, values, -np.inf)
        best = allowed & (values == values.max(axis=1, keepdims=True))
        return np.where(self.has_row[:, None], best, LEGAL)

    @cached_property
    def policy(self) -> Floats:
        best = self.best
        if self.ties != "random":
            fields = np.where(best, np.arange(FIELDS), np.nan)
            pick = np.nanmin if self.ties == "lowest" else np.nanmax
            best = fields == pick(fields, axis=1, keepdims=True)
        return np.asarray(best / best.sum(axis=1, keepdims=True))

    @cached_property
    def reach(self) -> Floats:
        """The chance of having to choose in each position, against a random player."""
        reach = np.zeros(len(BOARDS) + 2)
        reach[0] = 1.0
        for turn in range(FIELDS):
            rows = np.flatnonzero(turn == TURN)
            chance = (self.policy if turn % 2 == self.seat else RANDOM_POLICY)[rows]
            np.add.at(reach, SUCCESSOR[rows, :FIELDS], reach[rows, None] * chance)
        return np.asarray(reach[:OPEN] * (self.seat == MOVER) * _CHOICE)

    @property
    def coverage(self) -> float:
        return float(self.reach[self.has_row].sum() / self.reach.sum())

    @property
    def has_opinions(self) -> bool:
        return bool((self.best != LEGAL)[self.reach > 0].any())

    def rule_keeping(self) -> float:
        """The share of entries that can occur, and that single out free fields and no others."""
        cells = self.cells
        counts = np.abs((cells == 1).sum(axis=1) - (cells == 2).sum(axis=1))
        keeps = float((counts <= 1).mean())
        if not self.is_after:
            values = np.nan_to_num(self.said, nan=0.0)
            ordered = np.sort(np.where(cells > 0, values, np.nan), axis=1)[:, :1]
            # Taken fields that were never played all hold one value, and free ones hold others.
            plain = ((values == ordered) | (cells == 0)).all(axis=1)
            named = (~np.isnan(self.said) & (cells > 0)).any(axis=1)
            keeps += float((plain if self.table.entries.by_field else ~named).mean())
        return keeps

    def skill(self) -> Floats:
        """How much more often than by chance it is right, by entry or else by position."""
        greedy = self.best / self.best.sum(axis=1, keepdims=True)
        gain = ((greedy - RANDOM_POLICY) * evidence.right_moves()).sum(axis=1)
        if self.is_after:
            return np.asarray(gain)
        return np.where(self.used, gain[np.where(self.used, self.positions, 0)], 0.0)


def _readings(table: _Table, seat: int, pins: Pins) -> Iterator[_Reading]:
    entries = table.entries
    forms = (AFTER_HIGHEST, AFTER_LOWEST) if entries.kind == POSITION_VALUES else tuple(FIELD_OF)
    for moves in ("0-8",) if entries.by_field else forms:
        if pins.moves not in (None, moves) or (said := table.values(moves)) is None:
            continue
        for roles in permutations(range(3)):
            for mirrored in (False, True)[: 1 + (entries.coded and said.ndim > 1)]:
                reading = _Reading(table, seat, roles, moves, said, mirrored, pins.ties or "random")
                is_letter = str(reading.marks.empty).upper() in tuple(rules.MARKS)
                if pins.allow(reading.marks, seat) and not is_letter:
                    yield reading


def _near_best(readings: list[_Reading], measure: Any) -> list[_Reading]:
    scores = [measure(reading) for reading in readings]
    return [r for r, score in zip(readings, scores, strict=True) if score > max(scores) - _MARGIN]


def _fitting(table: _Table, seat: int, pins: Pins) -> list[_Reading]:
    """The readings between which the evidence cannot choose, the most usual first."""
    readings = _near_best(list(_readings(table, seat, pins)), _Reading.rule_keeping)
    readings = [reading for reading in readings if reading.used.any() and reading.has_opinions]
    if not readings:
        return []
    readings = _near_best(readings, lambda reading: reading.used.mean())
    readings = evidence.unbeaten(readings, _Reading.skill, is_learnt=not readings[0].is_moves)
    readings = _near_best(readings, lambda reading: reading.coverage)
    usual_first = sorted(readings, key=lambda each: (each.roles[2] != 2, each.roles[0] != seat))
    return list({each.policy.tobytes(): each for each in reversed(usual_first)}.values())[::-1]


def _question(rivals: list[_Reading]) -> str:
    seat = rivals[0].seat
    options = [
        f"\n  {flags(described('', None, {seat: each.marks}, [each.moves], []))}: "
        f"{chances(each.policy, RANDOM_POLICY, seat)['win']:.1%} wins"
        for each in rivals[:4]
    ]
    return (
        f"it can be read in several ways in the {SEATS[seat]} seat, and plays about as well in "
        f"each. Add the flags of the right one:{''.join(options)}"
    )


def _positions(mask: _Mask) -> str:
    return f"{mask.sum():,} position{'s' * int(mask.sum() != 1)}"


def _notes(reading: _Reading) -> Iterator[str]:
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
        yield (
            f"{seat} its best values tie in {_positions(tied)}, and it is taken to choose "
            "among them at random. With --ties lowest it chooses as max and argmax do."
        )


def _inner(table: Any, name: str | None) -> Any:
    """A file may hold settings beside its table, or several tables."""
    if not isinstance(table, Mapping) or len(table) > 30:
        parts = {}
    else:
        sized = {str(k): v for k, v in table.items() if isinstance(v, Mapping | list | np.ndarray)}
        parts = {key: part for key, part in sized.items() if key.isidentifier() and is_table(part)}
    if name is not None and name not in parts:
        raise Unreadable(f"it holds no table {name}.{suggest(name, parts)}".rstrip("."))
    if name is None and len(parts) > 1:
        raise Unreadable(f"it holds several tables. Name one, as FILE:NAME: {', '.join(parts)}")
    return parts[name or next(iter(parts))] if parts else table


def is_table(table: Any) -> bool:
    try:
        return len(table) > FIELDS and bool(entries_of(table).rows)
    except (Unreadable, TypeError):
        return False


def read_table(raw: Any, pins: Pins, name: str | None = None, *, growing: bool = False) -> Bot:
    """A `growing` table may still be empty, or too small to show what its marks mean."""
    table = _Table(entries_of(_inner(raw, name)))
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
        if rivals:
            chosen[seat] = rivals[0]
    if growing and not chosen and (pins == replace(Pins(), ties=pins.ties) or not len(table.cells)):
        return Bot(whole_agent(RANDOM_POLICY, np.zeros(OPEN, bool)), _CHOICE, [0, 1], {"notes": []})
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
