"""The one search: every convention is tried on a player, with the rules as the judge."""

import re
from collections.abc import Iterator
from contextlib import ExitStack
from enum import Enum
from itertools import combinations
from typing import Any

from tttlab.bots import evidence, roles
from tttlab.bots.asking import Asker, Call
from tttlab.bots.conventions import BOARD_FORMS, EMPTIES, MARK_PAIRS, Marks, Numbered, named_mark
from tttlab.bots.leash import Overrun, Stopped, Waits
from tttlab.bots.live_boards import LiveBoard, live_board
from tttlab.bots.players import Player, Setting
from tttlab.bots.trials import FEW, MANY, SOME, Trial
from tttlab.worker import tell

_QUICK, _SLOW = 0.1, 3.0
"""Seconds for an answer with two or three free fields, at first and if then nothing fits."""

_ALWAYS_TRIED = (" ", 0, None, "", ".")
_MARK_NAMES = re.compile(
    "player|human|comp|^(ai|bot|cpu|x|o)($|_)|_(x|o)$|cross|nought|circle|mark"
)
_USUAL = Marks("X", "O", " ")


def _has(values: list[Any], wanted: Any) -> bool:
    return any(type(value) is type(wanted) and value == wanted for value in values)


class Search:
    """The readings of one player that keep to the rules, for each seat."""

    def __init__(self, player: Player, setting: Setting, undo: ExitStack) -> None:
        """`undo` puts back all that the questions change."""
        self.player, self.setting, self._undo = player, setting, undo
        self._calls: dict[tuple[int, int], Call] = {}
        self._last: Call | None = None
        self._ways = roles.ways_to_call(
            player.function(_USUAL, setting), setting.clues, setting.games, setting.pins.set
        )
        self.calls = [self._call(way, _USUAL) for way in range(len(self._ways))]
        self.failed: list[Trial] = []
        self.fits: dict[int, list[Trial]] = {}

    def _call(self, way: int, marks: Marks) -> Call:
        function = self.player.function(marks, self.setting)
        key = (id(getattr(function, "__self__", function)), way)
        if key not in self._calls:
            if self._last:
                self._last.reach.rewind(wholly=True)
            call = self._calls[key] = Call(self.player, function, self._ways[way], self.setting)
            self._undo.enter_context(call.dice.borrowed())
            self._undo.callback(call.reach.rewind, wholly=True)
        return self._calls[key]

    def _live_boards(self, call: Call) -> list[LiveBoard]:
        others = (live_board(*each) for each in self.setting.clues.variables.items())
        return [live for _, live in call.boards] or [live for live in others if live]

    def _alphabets(self, call: Call, is_thorough: bool) -> tuple[list[Any], list[Any]]:
        """The pairs of marks and the empty fields that are worth a try, the likeliest first."""
        if self.setting.pins.marks is not None:
            *pair, empty = (named_mark(name.strip()) for name in self.setting.pins.marks.split(","))
            return [tuple(pair)], [empty]
        known = [*call.reach.constants, *self.setting.clues.constants]
        written = [pair for pair in MARK_PAIRS if all(_has(known, mark) for mark in pair)]
        pairs = [pair for pair in written if isinstance(pair[0], str)] or MARK_PAIRS[:2]
        pairs += MARK_PAIRS[2:4] + [p for p in written if is_thorough or p == (1, 0)]
        empties = [live.empty for live in self._live_boards(call)]
        empties += [e for e in EMPTIES if is_thorough or e in _ALWAYS_TRIED or _has(known, e)]

        variables = {**self.setting.clues.variables, **{v.name: v.value for v in call.variables}}
        marks = [
            value
            for name, value in variables.items()
            if type(value) in (str, int)
            and len(str(value)) < 3
            and _MARK_NAMES.search(name.lower())
        ]
        empties += [v for n, v in variables.items() if n.lower().startswith(("empty", "blank"))]
        pairs += [p for p in combinations(marks[:4], 2) if type(p[0]) is type(p[1])]
        for value in variables.values():
            if isinstance(value, type) and issubclass(value, Enum) and len(value) in (2, 3):
                pairs += combinations(value, 2)
                empties += value
        hashable = [e for e in empties if isinstance(e, str | int | Enum | Numbered | None)]
        return list({frozenset(p): p for p in pairs[::-1]}.values())[::-1], [
            *dict.fromkeys(hashable)
        ]

    def _forms(self, call: Call) -> list[str]:
        if self.setting.pins.board is not None:
            return [self.setting.pins.board]
        live = [live.form for live in self._live_boards(call)]
        if not call.takes_board:
            return list(dict.fromkeys(live)) if call.boards else []
        return list(dict.fromkeys([*live, *BOARD_FORMS]))

    def _askers(self, way: int, form: str, pairs: list[Any], empty: Any) -> Iterator[Asker]:
        shape = BOARD_FORMS[form]
        spares = [live.spare for live in self._live_boards(self.calls[way]) if live.form == form]
        for pair in pairs:
            for marks in (Marks(*pair, empty), Marks(*pair[::-1], empty)):
                cells = [*pair, marks.blank(0)]
                if len(set(cells)) < 3 or (shape.own_plane_first and marks != (1, -1, 0)):
                    continue
                if shape.holds and not all(type(c) is shape.holds and c != "" for c in cells):
                    continue
                try:
                    call = self._call(way, marks)
                except (Exception, SystemExit, Stopped):  # its class takes no such mark
                    continue
                yield Asker(call, form, marks, spares[0] if spares else marks.blank(-1))

    def _survives(self, trial: Trial, count: int, seconds: float = _SLOW) -> bool:
        call = trial.asker.call
        if self._last and (self._last is not call or not call.tables):
            self._last.reach.rewind(wholly=not self._last.tables)
        self._last = call
        return trial.survives(count, seconds)

    def _try_form(
        self, way: int, form: str, alphabets: tuple[list[Any], list[Any]], seconds: float
    ) -> Iterator[Trial]:
        pairs, empties = alphabets
        pins = self.setting.pins
        for empty in empties:
            trials = (
                Trial(asker, seat, pins.moves)
                for asker in self._askers(way, form, pairs, empty)
                for seat in pins.wanted_seats
                if pins.allow(asker.marks, seat)
            )
            for trial in trials:
                if self._survives(trial, FEW, seconds):
                    yield trial
                    continue
                self.failed.append(trial)
                if trial.error and isinstance(trial.error[0], Overrun | Waits):
                    break  # it finds no free field, whatever the marks are

    def _try_all(self, is_thorough: bool) -> Iterator[Trial]:
        is_slow = is_thorough and all(
            trial.error and (isinstance(trial.error[0], Overrun) or not trial.progress)
            for trial in self.failed
        )
        for way, call in enumerate(self.calls):
            pairs, empties = self._alphabets(call, is_thorough and not is_slow)
            for form in self._forms(call):
                tell((f"Trying ways to call {self.player.name}", 0.0))
                seconds = _SLOW if is_slow else _QUICK
                found = list(self._try_form(way, form, (pairs, empties), seconds))
                yield from found
                if found and not call.tables:
                    empties = [*dict.fromkeys(trial.asker.marks.empty for trial in found)]
                    is_blind = not any(trial.sees_marks(FEW) for trial in found)
                    if is_blind or any(trial.skill(FEW).all() for trial in found):
                        break  # no other form can do better

    def run(self, is_thorough: bool = False) -> bool:
        trials = list(self._try_all(is_thorough))
        for seat in self.setting.pins.wanted_seats:
            rivals = [trial for trial in trials if trial.seat == seat]
            if any(trial.sees_marks(FEW) for trial in rivals):
                # A sparse table may show itself only later, but then so do its rivals.
                seeing = [trial for trial in rivals if trial.sees_marks(FEW)]
                rivals = seeing if len(seeing) > 1 or len(rivals) > SOME else rivals
            if rivals := [trial for trial in rivals if self._survives(trial, SOME)]:
                fewest = min(trial.faults for trial in rivals)
                rivals = [trial for trial in rivals if trial.faults <= fewest + 2]
                self.fits[seat] = [trial for trial in rivals if trial.sees_marks(SOME)] or rivals
        return bool(self.fits)

    @property
    def sees_marks(self) -> bool:
        return any(trials[0].sees_marks(SOME) for trials in self.fits.values())

    def hint(self, trial: Trial) -> Any:
        """The mark that the script says the bot has."""
        asker = trial.asker
        name = self.player.name.rpartition(".")[2]
        return self.setting.clues.own_mark(name, asker.call.reach, asker.marks[:2])

    def best(self, rivals: list[Trial]) -> list[Trial]:
        """One of each kind of behaviour that no other clearly beats, in the order given."""
        for count in (SOME, MANY):
            alive = [trial for trial in rivals if self._survives(trial, count)] or rivals[:1]
            if len(alive) == 1:
                return alive
            rivals = list({trial.moves(count): trial for trial in alive[::-1]}.values())
            rivals = [trial for trial in alive if trial in rivals]
            rivals = evidence.unbeaten(rivals, lambda trial, count=count: trial.skill(count))  # type: ignore[misc]
            if len(rivals) == 1:
                break
        return rivals
