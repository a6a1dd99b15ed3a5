"""Narrows the readings that fit a player, by how it plays and by what its script shows."""

from typing import Any

from tttlab.bots.conventions import MARK_PAIRS
from tttlab.bots.search import Search
from tttlab.bots.trials import SOME, Trial

_UNSOUND = 0.9


def is_usual(trial: Trial) -> bool:
    """Whether it has the mark that usually goes with its seat."""
    own, other, _ = trial.asker.marks
    return ((other, own) if trial.seat else (own, other)) in MARK_PAIRS


def counts_on_other_seat(rivals: dict[int, list[Trial]], seat: int) -> bool:
    """Late in a game the seat makes no odds to a search, unless it takes one mark to start."""
    if 1 - seat not in rivals:
        return False
    here, there = rivals[seat][0], rivals[1 - seat][0]
    belongs_there = here.asker.marks == there.asker.marks and is_usual(there)
    return belongs_there and there.soundness == 1 and here.soundness < _UNSOUND


def _look(trial: Trial) -> tuple[Any, ...]:
    own, other, empty = trial.asker.marks
    return trial.asker.form, {own, other}, empty


def scripts_mark(search: Search, trial: Trial) -> Any:
    """Which of this reading's marks the script gives the bot. None if it does not show that."""
    name, call = search.player.name.rpartition(".")[2], trial.asker.call
    return search.setting.clues.own_mark(name, call.reach, trial.asker.marks[:2])


def rivals_by_seat(search: Search) -> dict[int, list[Trial]]:
    """For each seat, the readings between which the evidence cannot choose."""
    hints: dict[Any, Any] = {}

    def is_hinted(trial: Trial) -> bool:
        pair = frozenset(trial.asker.marks[:2])
        if pair not in hints:
            hints[pair] = scripts_mark(search, trial)
        return not trial.asker.call.is_told_mark and hints[pair] == trial.asker.marks.own

    fits = {
        seat: sorted(trials, key=lambda trial: (not is_hinted(trial), not is_usual(trial)))
        for seat, trials in search.fits.items()
    }
    best = {seat: search.best(trials) for seat, trials in fits.items()}
    # The board looks the same in both seats, so the seat in which it plays better decides how.
    lead = max(
        (trials[0] for trials in best.values()), key=lambda t: (t.sees_marks, t.skill(SOME).sum())
    )
    for seat in best.keys() - {lead.seat}:
        looks = [_look(trial) for trial in best[lead.seat]]
        if alike := [trial for trial in fits[seat] if _look(trial) in looks]:
            best[seat] = search.best(alike)
    # A bot that works out whose turn it is agrees with its script in one seat. One that agrees
    # in none plays worse than it might, and the script is right.
    if not any(is_hinted(trial) for trials in best.values() for trial in trials):
        for seat, trials in fits.items():
            pairs = {frozenset(trial.asker.marks[:2]) for trial in best[seat]}
            hinted = [t for t in trials if is_hinted(t) and frozenset(t.asker.marks[:2]) in pairs]
            best[seat] = search.best(hinted) if hinted else best[seat]
    for seat, trials in best.items():
        told = [trial for trial in trials if trial.asker.call.is_told_mark and is_usual(trial)]
        best[seat] = [trial for trial in trials if is_hinted(trial)] or told or trials
    return best
