"""From the reading of a function to its grade, with all that a user must know to trust it."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from tttlab.bots.reading import (
    Basis,
    Bot,
    UnknownSetting,
    Unreadable,
    described,
    whole_agent,
)
from tttlab.bots.scripts import learnt
from tttlab.bots.scripts.sweep import SAMPLES, Sweep
from tttlab.bots.scripts.trials import FEW, SOME, Trial, probes
from tttlab.errors import suggest
from tttlab.exact.outcomes import chances
from tttlab.exact.search import losing_line
from tttlab.game.rules import SEATS, TICTACTOE
from tttlab.game.tables import Policy
from tttlab.game.tictactoe import ALL_BOARDS, OFF_BOARD
from tttlab.usercode import PlayerError

_RESAMPLES = 100
LEVEL = re.compile("difficult|level|mode$")
"""The names of a setting that says how well a bot plays."""


class HasMemory(Unreadable):
    """In whole games it moves otherwise than when it is asked about single boards."""


def moves_text(moves: Any) -> str:
    return f"after the moves {' '.join(map(str, moves))}" if len(moves) else "on the empty board"


def reading_of(
    trials: dict[int, Trial], notes: list[str], basis: Basis = "inferred"
) -> dict[str, Any]:
    first = trials[min(trials)].asker
    calls = " and ".join(dict.fromkeys(str(trial.asker.call) for trial in trials.values()))
    marks = {seat: trial.asker.layout.marks for seat, trial in trials.items()}
    moves = [trial.decoder.form for trial in trials.values()]
    return described(calls, first.layout.form, marks, moves, notes, basis)


def _loses(sweep: Sweep) -> bool:
    return losing_line(TICTACTOE, sweep.policy, sweep.trial.seat) is not None


def makes_invalid_moves(sweep: Sweep) -> bool:
    return chances(TICTACTOE, sweep.policy, None, sweep.trial.seat)["invalid"] > 1e-9


def error_notes(policy: Policy, asked: Any, seat: int) -> list[str]:
    """A note on the error of its wins: two standard deviations of a bootstrap of its answers."""
    rng, totals = np.random.default_rng(0), np.maximum(asked, 1)[:, None]
    drawn = (rng.multinomial(asked, policy) / totals for _ in range(_RESAMPLES))
    points = 2 * 100 * np.std([chances(TICTACTOE, each, None, seat)["win"] for each in drawn])
    if points < 0.5:
        return []
    return [f"So few answers may put its {SEATS[seat]} seat's wins off by {points:.1f} points."]


def _notes_on_answers(sweeps: Mapping[int, Sweep]) -> Iterator[str]:
    """Where they were too few for a close figure, or named no move."""
    for seat, each in sweeps.items():
        if each.samples and each.samples < SAMPLES:
            yield from error_notes(each.policy, each.asked, seat)
    passes = [at for each in sweeps.values() for at in each.passes if at and each.known[at]]
    if passes:
        yield (
            f"On some boards, such as {ALL_BOARDS[min(passes)]}, it makes no move. That is "
            "counted and shown as a move on the first taken field."
        )


def _is_at_home(sweep: Sweep, own: Sweep) -> bool:
    """Whether a player shows no fault in a seat that may be due to its not being made for it."""
    return not makes_invalid_moves(sweep) and (_loses(own) or not _loses(sweep))


def _unsteadiness(trial: Trial, settings: Mapping[str, object], asked: list[int]) -> int:
    """In how many of the first few of these positions two seeds give different moves."""
    asked = asked[: 2 * FEW]
    first, second = (trial.answers(asked, seed, settings) for seed in (1, 2))
    return sum(a != b for a, b in zip(first, second, strict=False))


def without_training_arguments(trial: Trial) -> None:
    """Leave out an argument, such as epsilon, whose default only takes chance out of its moves."""
    call, asked = trial.asker.call, probes(trial.seat)[:SOME]
    for parameter, role in call.arguments:
        is_rate = isinstance(role.given, float | bool) and parameter.default is not parameter.empty
        if not is_rate or parameter.name in call.setting.pins.set:
            continue
        default = {parameter.name: parameter.default}
        pairs = zip(trial.answers(asked, 1, default), trial.answers(asked, 1), strict=False)
        is_alike = sum(one != other for one, other in pairs) < SOME // 4
        if is_alike or _unsteadiness(trial, default, asked) < _unsteadiness(trial, {}, asked):
            call.arguments = tuple(each for each in call.arguments if each[0] is not parameter)


def _exploring_rates(sweep: Sweep) -> dict[str, Any]:
    """The settings, such as epsilon, that take the chance out of its moves when they are 0."""
    trial, rates = sweep.trial, {}
    likeliest = np.argsort(-sweep.asked, kind="stable").tolist()  # a table may know only those
    for name, value in trial.asker.call.settings().items():
        if isinstance(value, float | bool) and 0 < value <= 1:
            off, full = {name: type(value)(0)}, {name: type(value)(1)}
            is_steady = any(
                2 * _unsteadiness(trial, off, asked) + 3 < _unsteadiness(trial, full, asked)
                for asked in (probes(trial.seat), likeliest)
            )
            if is_steady and OFF_BOARD not in trial.answers(probes(trial.seat)[:FEW], 1, off):
                rates[name] = value
    return rates


def _off(rate: Any) -> int:
    """The value that turns a rate or a flag off, as a user would type it."""
    return False if isinstance(rate, bool) else 0


def _advice(settings: Mapping[str, Any], rates: Mapping[str, Any]) -> Iterator[str]:
    for name, value in settings.items():
        if name in rates:
            flag = f"--set {name}={_off(value)}"
            yield f"It is still exploring: {name} is {value}. Turn that off with {flag}."
        elif isinstance(value, int | str) and LEVEL.search(name.lower()):
            yield f"It plays with {name} = {value!r}. Change that with --set {name}=VALUE."


def is_untrained(trials: list[Trial]) -> bool:
    """Whether it pays no heed to the marks, and looks into a table with nothing in it."""
    call = trials[0].asker.call
    is_empty = not call.is_trained or all(map(learnt.is_constant, call.tables.values()))
    if not call.tables or not is_empty or any(trial.sees_marks for trial in trials):
        return False
    return trials[0].looks_into_table


@dataclass
class Grade:
    """The sweeps of one player, a seat at a time."""

    sweeps: dict[int, Sweep] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    """Why finding no loss would prove nothing."""

    seat_note: str = ""

    def add(self, sweep: Sweep) -> None:
        """Take it, once whole games have borne it out. Else raise HasMemory."""
        call = sweep.trial.asker.call
        deviation, changing = sweep.replay()
        if deviation and not (sweep.learns or call.is_trained or call.name.endswith(".field")):
            raise HasMemory(
                f"{call.name} has a memory. In game {deviation.game} of several in a row, "
                f"{moves_text(deviation.moves)} it takes {deviation.move}, which it does not when "
                "it is asked afresh"
            )
        if deviation:
            self.doubts.append("It plays otherwise in a row of games, as if it goes on learning.")
        if changing:
            self.doubts.append(f"It decides on {changing[0]}, which changes from game to game.")
        self.sweeps[sweep.trial.seat] = sweep

    def add_other_seat(self, wanted: list[int], *, is_asked_for: bool) -> None:
        """Ask a player in the seat that its script never gives it, if that cannot mislead."""
        if len(self.sweeps) == 2 or len(wanted) == 1 == len(self.sweeps.keys() & wanted):
            return
        (own,) = self.sweeps.values()
        seat, asker = 1 - own.trial.seat, own.trial.asker
        only = f"It was seen to play only the {SEATS[own.trial.seat]} seat."
        trial = Trial(asker, seat, [own.trial.decoder], is_sure=False)
        if not trial.survives(SOME):
            self.seat_note = only
            return
        with suppress(PlayerError, HasMemory):
            is_alike = trial.sees_marks == own.trial.sees_marks and not asker.call.has_values
            other = Sweep(trial) if is_asked_for or is_alike else None
            if other and (is_asked_for or _is_at_home(other, own)):
                self.add(other)
                self.seat_note = f"{only} In the other, {asker.call.name} alone was asked."
                return
        self.seat_note = f"{only} To ask it in the other as well, add --seats both."

    def bot(self, basis: Basis, wanted: list[int]) -> Bot:
        sweeps = {seat: self.sweeps[seat] for seat in wanted if seat in self.sweeps}
        if not sweeps:
            raise Unreadable(f"it does not play the {SEATS[wanted[0]]} seat", needs_glue=False)
        trials = {seat: each.trial for seat, each in sweeps.items()}
        first = trials[min(trials)]
        call, settings = first.asker.call, first.asker.call.settings()
        for unknown in call.setting.pins.set.keys() - settings.keys():
            raise UnknownSetting(unknown, suggest(unknown, settings))
        samples = min((each.samples for each in sweeps.values() if each.samples), default=None)
        notes = [*filter(None, [self.seat_note]), *self.notes]
        notes += _notes_on_answers(sweeps)
        rates = _exploring_rates(sweeps[first.seat]) if samples else {}
        notes += _advice(settings, rates)
        is_doubted = bool(self.doubts) and not all(map(_loses, sweeps.values()))
        notes += dict.fromkeys(self.doubts) if is_doubted else []
        if untrained := is_untrained(list(trials.values())):
            notes.append(f"It seems untrained: {' and '.join(call.tables)} is as good as empty.")
        known = np.any([each.known for each in sweeps.values()], axis=0)
        policy = np.sum([each.policy for each in sweeps.values()], axis=0)
        agent = whole_agent(policy, known, estimated=samples is not None or is_doubted)
        reading = reading_of(trials, notes, basis) | {"samples": samples, "untrained": untrained}
        bot = Bot(agent, known, list(sweeps), reading)
        is_open = basis == "inferred" and not (call.setting.is_live or call.setting.pins.set)
        if rates and call.is_trained and is_open:
            with suppress(PlayerError):
                greedy = _without_exploring(trials, rates)
                return replace(bot, reading=reading | {"set": rates}, alternatives=(greedy,))
        return bot


def _without_exploring(trials: dict[int, Trial], rates: Mapping[str, Any]) -> Bot:
    """Training leaves open whether a learner explores in earnest games too."""
    setting = trials[min(trials)].asker.call.setting
    pins, off = setting.pins, {name: _off(rate) for name, rate in rates.items()}
    setting.pins = replace(pins, set=off)
    try:
        grade = Grade({seat: Sweep(trial) for seat, trial in trials.items()})
        bot = grade.bot("inferred", list(trials))
    finally:
        setting.pins = pins
    return replace(bot, reading=bot.reading | {"set": off})
