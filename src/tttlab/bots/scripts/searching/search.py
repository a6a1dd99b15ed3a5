"""Tries every convention on one candidate, with the rules as the judge."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import product
from typing import Any

from tttlab.bots.conventions import BOARD_FORMS, BY_NAMES, MARK_PAIRS, Marks
from tttlab.bots.scripts import roles
from tttlab.bots.scripts.asking import DECODERS, Asker, Call
from tttlab.bots.scripts.boards import Layout
from tttlab.bots.scripts.searching import likely_marks, name_hints
from tttlab.bots.scripts.searching.candidates import USUAL, Builder, Candidate
from tttlab.bots.scripts.searching.likely_marks import Alphabet
from tttlab.bots.scripts.skill import is_clearly_better
from tttlab.bots.scripts.trials import EVERY, FEW, MANY, SLOW, SOME, Trial
from tttlab.usercode import tell
from tttlab.usercode.time_limit import FAILURES, Overrun

_QUICK = 0.1  # seconds for an answer with two or three free fields, until nothing fits
_MOST_WASTED = 10.0  # seconds, on readings that fail
_MOST_BLIND_RIVALS, _MOST_ALIKE = 40, 4


def is_usual(trial: Trial) -> bool:
    """Whether it has the mark that usually goes with its seat."""
    own, other, _ = trial.asker.layout.marks
    return ((other, own) if trial.seat else (own, other)) in MARK_PAIRS


def _look(trial: Trial) -> tuple[Any, ...]:
    form, (own, other, empty), _ = trial.asker.layout
    return form, {own, other}, empty


def _thinned(trials: Iterable[Trial]) -> list[Trial]:
    """A bot that takes any board fits hundreds of readings alike. Keep the likeliest few."""
    seen: Counter[Any] = Counter()
    kept = []
    for trial in trials:
        seen[kind := (trial.moves(FEW), id(trial.asker.call), trial.asker.layout.marks[:2])] += 1
        if seen[kind] <= _MOST_ALIKE:
            kept.append(trial)
    return kept


class Search:
    """The readings of one candidate that keep to the rules, for each seat."""

    def __init__(self, candidate: Candidate, builder: Builder) -> None:
        self.candidate, self._builder = candidate, builder
        self._setting, self._hints = builder.setting, builder.hints
        self._pins = builder.setting.pins
        self._calls: dict[tuple[int, int], Call] = {}
        builds = builder.ways(candidate.owner)
        function = builder.function(candidate, builds[0], USUAL)
        ways = name_hints.ways_to_call(function, self._hints, builder.objects, self._pins.set)
        self._ways = list(product(builds, ways))
        self.calls = [self._call(way, USUAL) for way in range(len(self._ways))]
        self._decoders = [each for each in DECODERS if self._pins.moves in (None, each.form)]
        self._wasted = 0.0
        self.failed: list[Trial] = []
        self.fits: dict[int, list[Trial]] = {}

    @property
    def is_learner(self) -> bool:
        """Then how well a reading plays says nothing: the learners that people bring have bugs."""
        return bool(self.calls) and self.calls[0].is_trained

    @property
    def sees_marks(self) -> bool:
        return any(trials[0].sees_marks for trials in self.fits.values())

    @property
    def is_convincing(self) -> bool:
        return any(trials[0].sees_marks and not trials[0].faults for trials in self.fits.values())

    @property
    def should_see_marks(self) -> bool:
        """Whether its code has more in it than a random or an untrained player needs."""
        call = self.calls[0]
        if call.tables:
            return call.is_trained
        return likely_marks.names_both_marks(call) or len(call.reach.functions) > 4

    def _call(self, way: int, marks: Marks) -> Call:
        built, arguments = self._ways[way]
        function = self._builder.function(self.candidate, built, marks)
        key = (id(getattr(function, "__self__", function)), way)
        if key not in self._calls:
            self._calls[key] = Call(self.candidate.name, function, arguments, self._setting)
        return self._calls[key]

    def _own_boards(self, call: Call) -> dict[str, tuple[Any, Any]]:
        """By form, the empty field and the value of each that it reads, or else of its script's."""
        found = [(form, empty, each.value) for each, form, empty in name_hints.boards_of(call)]
        if not found:
            for name, value in self._hints.variables.items():
                if board := name_hints.board_in(name, value):
                    found.append((*board, value))
        return {form: (empty, value) for form, empty, value in reversed(found)}

    def _forms(self, call: Call) -> list[str]:
        own = list(reversed(self._own_boards(call)))
        if all(role is not roles.BOARD for _, role in call.arguments):
            return own if name_hints.boards_of(call) else []
        if self._pins.board:
            return [self._pins.board] if self._pins.board != BY_NAMES or BY_NAMES in own else []
        others = (n for n, form in BOARD_FORMS.items() if not form.of_buttons and n != BY_NAMES)
        return list(dict.fromkeys([*own, *others]))

    def _askers(self, way: int, form: str, pairs: list[Any], empty: Any) -> Iterator[Asker]:
        _, like = self._own_boards(self.calls[way]).get(form, (None, None))
        for one, other in pairs:
            for marks in (Marks(one, other, empty), Marks(other, one, empty)):
                if BOARD_FORMS[form].can_show(marks):
                    with suppress(*FAILURES):  # its class takes no such mark
                        call, layout = self._call(way, marks), Layout(form, marks, like)
                        boards = name_hints.boards_of(call)
                        variables = name_hints.variables_for(call, boards, layout, self._hints)
                        yield Asker(call, layout, variables)

    def _try_form(self, way: int, form: str, alphabet: Alphabet, seconds: float) -> Iterator[Trial]:
        for empty in alphabet.empties:
            askers = list(self._askers(way, form, alphabet.pairs, empty))
            for asker, seat in product(askers, self._pins.wanted_seats):
                self._builder.require_time()
                if self._wasted > _MOST_WASTED:
                    return
                if not self._pins.allow(asker.layout.marks, seat):
                    continue
                trial = Trial(asker, seat, self._decoders, is_sure=self._pins.are_whole)
                began = time.process_time()
                if trial.survives(FEW, seconds):
                    yield trial
                    continue
                self.failed.append(trial)
                self._wasted += time.process_time() - began
                if trial.error and isinstance(trial.error[0], Overrun):
                    break  # it finds no free field, whatever the marks are

    def _try_way(self, way: int, alphabet: Alphabet, seconds: float) -> list[Trial]:
        trials = []
        for form in self._forms(self.calls[way]):
            tell((f"Trying ways to call {self.candidate.name}", 0.0))
            trials += (found := list(self._try_form(way, form, alphabet, seconds)))
            found = [trial for trial in found if not trial.faults or self.is_learner]
            seeing = [trial for trial in found if trial.sees_marks]
            if self.is_learner:  # in a wrong form, no board would be found in its table
                if any(trial.uses_table for trial in seeing):
                    break
            elif any(trial.skill(FEW).all() for trial in found):
                break
            elif seeing:
                empties = dict.fromkeys(trial.asker.layout.marks.empty for trial in found)
                alphabet = alphabet._replace(empties=list(empties))
            elif found and not self.should_see_marks:
                break
        return trials

    def _try_all(self, *, is_thorough: bool) -> list[Trial]:
        errors = [trial.error[0] for trial in self.failed if trial.error]
        is_slow = is_thorough and any(isinstance(error, Overrun) for error in errors)
        is_slow &= all(trial.progress < FEW // 2 for trial in self.failed) and not self.fits
        seconds, trials = SLOW if is_slow else _QUICK, []
        for way, call in enumerate(self.calls):
            alphabet = None if is_thorough else likely_marks.of_its_table(call)
            found = self._try_way(way, alphabet, seconds) if alphabet else []
            if not found:
                empties = [empty for empty, _ in self._own_boards(call).values()]
                alphabet = likely_marks.of_its_code(
                    call, self._hints, empties, is_thorough=is_thorough and not is_slow
                )
                found = self._try_way(way, alphabet, seconds)
            trials += found
        return trials

    def run(self, *, is_thorough: bool = False) -> bool:
        trials = self._try_all(is_thorough=is_thorough)
        for seat in self._pins.wanted_seats:
            rivals = [trial for trial in trials if trial.seat == seat]
            seeing = [trial for trial in rivals if trial.sees_marks]
            if self.is_learner:
                seeing = [trial for trial in seeing if trial.uses_table] or seeing
            rivals = _thinned(seeing) or rivals[:_MOST_BLIND_RIVALS]
            rivals = [trial for trial in rivals if trial.survives(SOME)]
            if self.is_learner and not any(trial.sees_marks for trial in rivals):
                rivals = [trial for trial in rivals if trial.survives(EVERY)]
            if rivals:
                fewest = min(trial.faults for trial in rivals)
                rivals = [trial for trial in rivals if trial.faults <= fewest + 2]
                self.fits[seat] = [trial for trial in rivals if trial.sees_marks] or rivals
        return bool(self.fits)

    def _distinct(self, rivals: list[Trial]) -> list[Trial]:
        """One of each kind of behaviour, in order. For a rule, only those that play best."""
        # A network in training has no table whose keys could tell.
        has_keys = any(isinstance(each, dict) for each in self.calls[0].tables.values())
        goes_by_skill = not self.is_learner or (self._setting.is_live and not has_keys)
        for count in (SOME, MANY):
            if len(rivals) > 1:
                rivals = [trial for trial in rivals if trial.survives(count)] or rivals[:1]
                shortest = min(len(trial.moves(EVERY)) for trial in rivals)
                kinds = [trial.moves(shortest) for trial in rivals]
                rivals = [trial for n, trial in enumerate(rivals) if kinds[n] not in kinds[:n]]
            if len(rivals) > 1 and goes_by_skill:
                best = max((trial.skill(count) for trial in rivals), key=sum)
                rivals = [t for t in rivals if not is_clearly_better(best, t.skill(count))]
        return rivals

    def with_better_mark(self, trial: Trial) -> Trial | None:
        """The same reading with one mark replaced, if a rule then plays clearly better.

        One that adds up cells may be built on any two numbers, and half works with a wrong one.
        """
        form, marks, _ = trial.asker.layout
        if self.is_learner or not trial.survives(MANY) or trial.soundness == 1:
            return None
        way = next(way for (_, way), call in self._calls.items() if call is trial.asker.call)
        others = likely_marks.in_place_of(marks, trial.asker.call)
        pairs = [(kept, other) for other in others for kept in marks[:2]]
        end = time.process_time() + _MOST_WASTED / 2
        for asker in self._askers(way, form, pairs, marks.empty):
            rival = Trial(asker, trial.seat, [trial.decoder], is_sure=False)
            if time.process_time() > end:
                break
            if not rival.survives(FEW, _QUICK) or rival.skill(FEW).sum() <= trial.skill(FEW).sum():
                continue
            if rival.survives(MANY) and is_clearly_better(rival.skill(MANY), trial.skill(MANY)):
                return rival
        return None

    def is_told_mark(self, trial: Trial) -> bool:
        built = [each for way in self._ways for each in way[0]]
        told = [role for _, role in (*built, *trial.asker.call.arguments)]
        return any(role in (roles.OWN, roles.OTHER) or role.holds_mark for role in told)

    def placed_mark(self, trial: Trial) -> Any:
        """Which of this reading's marks the script's text places with its answer, or None."""
        name, asker = self.candidate.name.rpartition(".")[2], trial.asker
        if self.is_told_mark(trial):
            return None
        return self._hints.own_mark(name, asker.call.reach, asker.layout.marks[:2])

    def rivals(self) -> dict[int, list[Trial]]:
        """For each seat, the readings between which nothing can choose. The usual one is first."""
        placed: dict[Any, Any] = {}

        def is_placed(trial: Trial) -> bool:
            own, other, _ = trial.asker.layout.marks
            if (pair := frozenset((own, other))) not in placed:
                placed[pair] = self.placed_mark(trial)
            return bool(placed[pair] == own)

        fits = {
            seat: sorted(trials, key=lambda trial: (not is_placed(trial), not is_usual(trial)))
            for seat, trials in self.fits.items()
        }
        best = {seat: self._distinct(trials) for seat, trials in fits.items()}
        # The board looks the same in both seats, so the seat that shows more of it decides how.
        lead = max(
            (trials[0] for trials in best.values()),
            key=lambda t: (t.sees_marks, t.skill(SOME).sum()),
        )
        for seat in best.keys() - {lead.seat}:
            looks = [_look(trial) for trial in best[lead.seat]]
            if alike := [trial for trial in fits[seat] if _look(trial) in looks]:
                best[seat] = self._distinct(alike)
        # A bot that works out whose turn it is agrees with its script in one seat. One that agrees
        # in none plays worse than it might, and the script is right.
        if not any(is_placed(trial) for trials in best.values() for trial in trials):
            for seat, trials in fits.items():
                pairs = [_look(trial)[1] for trial in best[seat]]
                if hinted := [t for t in trials if is_placed(t) and _look(t)[1] in pairs]:
                    best[seat] = self._distinct(hinted)
        for seat, trials in best.items():
            told = [trial for trial in trials if self.is_told_mark(trial) and is_usual(trial)]
            best[seat] = [trial for trial in trials if is_placed(trial)] or told or trials
        return best
