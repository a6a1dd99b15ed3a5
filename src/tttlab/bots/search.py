"""The one search: every convention is tried on a player, with the rules as the judge."""

import re
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from functools import partial
from itertools import product
from typing import Any

from tttlab.bots import alphabets, evidence, roles
from tttlab.bots.alphabets import Alphabet
from tttlab.bots.asking import Asker, Call
from tttlab.bots.conventions import BOARD_FORMS, BY_NAMES, Marks
from tttlab.bots.leash import Overrun, Stopped
from tttlab.bots.players import Player, Setting
from tttlab.bots.trials import EVERY, FEW, MANY, SOME, Trial
from tttlab.usercode import tell

_QUICK, _SLOW = 0.1, 3.0
"""Seconds for an answer with two or three free fields, at first and if then nothing fits."""

_MOST_WASTED = 10.0  # seconds, on readings that fail
_USUAL = Marks("X", "O", " ")
_LOOKS_AHEAD = re.compile("win|won|line|block|threat|score|minimax|evalu")
_MOST_BLIND_RIVALS, _MOST_ALIKE = 40, 4


class Search:
    """The readings of one player that keep to the rules, for each seat."""

    def __init__(self, player: Player, setting: Setting, undo: ExitStack) -> None:
        """`undo` puts back all that the questions change."""
        self.player, self.setting, self._undo = player, setting, undo
        self._calls: dict[tuple[int, int], Call] = {}
        self._last: Call | None = None
        builds = player.ways_to_build(setting)
        function = player.function(builds[0], _USUAL, setting)
        ways = roles.ways_to_call(function, setting.clues, setting.objects, setting.pins.set)
        self._ways = list(product(builds, ways))
        self.calls = [self._call(way, _USUAL) for way in range(len(self._ways))]
        self._wasted = 0.0
        self.failed: list[Trial] = []
        self.fits: dict[int, list[Trial]] = {}

    def _call(self, way: int, marks: Marks) -> Call:
        built, arguments = self._ways[way]
        function = self.player.function(built, marks, self.setting)
        key = (id(getattr(function, "__self__", function)), way)
        if key not in self._calls:
            if self._last:
                self._last.reach.rewind(wholly=True)
            call = self._calls[key] = Call(self.player, function, built, arguments, self.setting)
            self._undo.enter_context(call.dice.borrowed())
            self._undo.callback(call.reach.rewind, wholly=True)
        return self._calls[key]

    def _forms(self, call: Call) -> list[str]:
        live = [live.form for live in alphabets.live_boards(call)]
        if not call.takes_board:
            return list(dict.fromkeys(live)) if call.boards else []
        pinned = self.setting.pins.board
        if pinned == BY_NAMES and pinned not in live:  # the names are not known
            return []
        others = (n for n, form in BOARD_FORMS.items() if not form.of_buttons and n != BY_NAMES)
        return [pinned] if pinned else list(dict.fromkeys([*live, *others]))

    def _askers(self, way: int, form: str, pairs: list[Any], empty: Any) -> Iterator[Asker]:
        spares = [
            live.spare for live in alphabets.live_boards(self.calls[way]) if live.form == form
        ]
        for one, other in pairs:
            for marks in (Marks(one, other, empty), Marks(other, one, empty)):
                if BOARD_FORMS[form].can_show(marks):
                    with suppress(Exception, SystemExit, Stopped):  # its class takes no such mark
                        call = self._call(way, marks)
                        yield Asker(call, form, marks, spares[0] if spares else marks.blank(-1))

    def _survives(self, trial: Trial, count: int, seconds: float = _SLOW) -> bool:
        if self._last:  # a memo that was filled under one reading would mislead under the next
            self._last.reach.rewind(wholly=not self._last.is_trained)
        self._last = trial.asker.call
        return trial.survives(count, seconds)

    def _try_form(self, way: int, form: str, alphabet: Alphabet, seconds: float) -> Iterator[Trial]:
        pins = self.setting.pins
        for empty in alphabet.empties:
            askers = list(self._askers(way, form, alphabet.pairs, empty))
            for asker, seat in product(askers, pins.wanted_seats):
                if self._wasted > _MOST_WASTED:
                    return
                if not pins.allow(asker.marks, seat):
                    continue
                trial, began = Trial(asker, seat), time.process_time()
                if self._survives(trial, FEW, seconds):
                    yield trial
                    continue
                self.failed.append(trial)
                self._wasted += time.process_time() - began
                if trial.error and isinstance(trial.error[0], Overrun):
                    break  # it finds no free field, whatever the marks are

    def _try_way(self, way: int, alphabet: Alphabet, seconds: float) -> list[Trial]:
        call, trials = self.calls[way], []
        for form in self._forms(call):
            tell((f"Trying ways to call {self.player.name}", 0.0))
            trials += (found := list(self._try_form(way, form, alphabet, seconds)))
            found = [trial for trial in found if not trial.faults or call.is_trained]
            sees = any(trial.sees_marks for trial in found)
            if call.is_trained:
                # In a wrong form, no board would be found in its table.
                is_settled = any(trial.sees_marks and trial.uses_table for trial in found)
            else:
                is_settled = any(trial.skill(FEW).all() for trial in found)
                is_settled |= bool(found) and not sees and not looks_ahead(call)
                if sees:
                    empties = dict.fromkeys(trial.asker.marks.empty for trial in found)
                    alphabet = alphabet._replace(empties=list(empties))
            if is_settled:
                break
        return trials

    def _try_all(self, is_thorough: bool) -> list[Trial]:
        errors = [trial.error[0] for trial in self.failed if trial.error]
        is_slow = is_thorough and any(isinstance(error, Overrun) for error in errors)
        is_slow &= all(trial.progress < FEW // 2 for trial in self.failed) and not self.fits
        seconds, trials = _SLOW if is_slow else _QUICK, []
        for way, call in enumerate(self.calls):
            alphabet = None if is_thorough else alphabets.of_its_table(call)
            found = self._try_way(way, alphabet, seconds) if alphabet else []
            if not found:
                alphabet = alphabets.of_its_code(call, is_thorough and not is_slow)
                found = self._try_way(way, alphabet, seconds)
            trials += found
        return trials

    def run(self, is_thorough: bool = False) -> bool:
        trials = self._try_all(is_thorough)
        for seat in self.setting.pins.wanted_seats:
            rivals = [trial for trial in trials if trial.seat == seat]
            seeing = [trial for trial in rivals if trial.sees_marks]
            if self.calls[0].is_trained:
                seeing = [trial for trial in seeing if trial.uses_table] or seeing
            seeing = _thinned(seeing)
            rivals = seeing or rivals[:_MOST_BLIND_RIVALS]
            rivals = [trial for trial in rivals if self._survives(trial, SOME)]
            if rivals and self.calls[0].is_trained and not any(t.sees_marks for t in rivals):
                rivals = [trial for trial in rivals if self._survives(trial, EVERY)]
            if rivals:
                fewest = min(trial.faults for trial in rivals)
                rivals = [trial for trial in rivals if trial.faults <= fewest + 2]
                self.fits[seat] = [trial for trial in rivals if trial.sees_marks] or rivals
        if self._last:  # another method of the same object may be tried next
            self._last.reach.rewind(wholly=True)
        return bool(self.fits)

    @property
    def sees_marks(self) -> bool:
        return any(trials[0].sees_marks for trials in self.fits.values())

    @property
    def is_convincing(self) -> bool:
        return any(trials[0].sees_marks and not trials[0].faults for trials in self.fits.values())

    def best(self, rivals: list[Trial]) -> list[Trial]:
        """One of each kind of behaviour that no other clearly beats, in the order given."""
        for count in (SOME, MANY):
            if len(rivals) > 1:
                rivals = [trial for trial in rivals if self._survives(trial, count)] or rivals[:1]
                kinds = [trial.moves(EVERY) for trial in rivals]
                shortest = min(map(len, kinds))
                kinds = [kind[:shortest] for kind in kinds]
                rivals = [trial for n, trial in enumerate(rivals) if kinds[n] not in kinds[:n]]
            if len(rivals) > 1:
                skill = partial(Trial.skill, count=count)
                rivals = evidence.unbeaten(rivals, skill, is_learnt=self.calls[0].is_trained)
        return rivals


def _thinned(trials: Iterable[Trial]) -> list[Trial]:
    """A bot that takes any board fits hundreds of readings alike. Keep the likeliest few."""
    seen: Counter[Any] = Counter()
    kept = []
    for trial in trials:
        seen[kind := (trial.moves(FEW), id(trial.asker.call), trial.asker.marks[:2])] += 1
        kept += [trial] * (seen[kind] <= _MOST_ALIKE)
    return kept


def looks_ahead(call: Call) -> bool:
    """Whether its code is more than a random or an untrained player needs."""
    if call.tables and not call.is_trained and any(map(roles.is_exploration_rate, call.settable())):
        return False
    names = [name.lower() for name in (*call.reach.reads, call.player.name)]
    return alphabets.written_letters(call) or any(map(_LOOKS_AHEAD.search, names))
