"""From the candidates to one player, one reading for each seat, and its policy."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from typing import Any

import numpy as np

from tttlab.bots import roles
from tttlab.bots.conventions import MARK_PAIRS, mark_name
from tttlab.bots.leash import Stopped
from tttlab.bots.players import Player, Setting
from tttlab.bots.reading import Bot, Unreadable, described, flags, whole_agent
from tttlab.bots.search import Search
from tttlab.bots.sweep import Sweep, failure, sweep
from tttlab.bots.trials import SOME, Trial
from tttlab.errors import InputError, suggest
from tttlab.exact.outcomes import chances
from tttlab.game.fieldsets import RANDOM_POLICY
from tttlab.game.rules import SEATS
from tttlab.worker import PlayerError

_MOST_RIVALS = 4


class NoPlayer(Unreadable):
    """Nothing answers with a move, or what does has yet to be trained."""


def _searches(players: Iterable[Player], setting: Setting, undo: ExitStack) -> Iterator[Search]:
    players = list(players)
    for player in players:
        try:
            yield Search(player, setting, undo)
        except (Exception, SystemExit, Stopped) as error:
            if len({id(each.owner) for each in players}) == 1:
                if isinstance(error, Unreadable):
                    raise NoPlayer(error) from error
                raise NoPlayer(failure(error, f"building {player.name.split('.')[0]}")) from error


def _functions(search: Search) -> list[Any]:
    return [function for call in search.calls[:1] for function in call.reach.functions]


def _why_none_fits(searches: list[Search]) -> str:
    likely = [search for search in searches if search.player.is_likely] or searches
    if not likely:
        return "it defines nothing that could be a player"
    names = ", ".join(search.player.name for search in likely[:8])
    text = f"no way was found in which {'any of ' * (len(likely) > 1)}{names} names a free field"
    failed = [trial for search in likely for trial in search.failed]
    # An error that is not of the kind that a wrong board causes is the bot's own.
    telling = [
        (not isinstance(each.error[0], TypeError | LookupError | AttributeError), each.progress, -n)
        for n, each in enumerate(failed)
        if each.error
    ]
    if telling and max(telling)[1] >= max(trial.progress for trial in failed) - 1:
        trial = failed[-max(telling)[2]]
        assert trial.error
        return f"{text}. {failure(trial.error[0], trial.asker.shown(trial.error[1]))}"
    return text


def find_player(players: Iterable[Player], setting: Setting, undo: ExitStack) -> Search:
    """The one that plays and is no other's helper. A random player yields to one that looks."""
    searches = [search for search in _searches(players, setting, undo) if search.calls]
    searches.sort(key=lambda search: -len(_functions(search)))
    found: list[Search] = []
    likely = [search for search in searches if search.player.is_likely]
    for is_thorough, tried in ((False, searches), (True, likely or searches[:3])):
        for search in tried if not found else ():
            own = _functions(search)[:1]
            is_helper = own and any(own[0] in _functions(other)[1:] for other in found)
            if not is_helper and search.run(is_thorough):
                found.append(search)
    if not found:
        raise NoPlayer(_why_none_fits(searches))

    found = [search for search in found if search.sees_marks] or found
    helpers = [function for search in found for function in _functions(search)]
    unread = [s for s in likely if not s.fits and not set(_functions(s)[:1]) <= set(helpers)]
    if not found[0].sees_marks and unread:
        raise NoPlayer(
            f"{_why_none_fits(unread)}\nOnly {found[0].player.name} does, and it pays the marks no "
            f"heed. To grade that, name it: FILE:{found[0].player.name}"
        )
    if len(found) > 1:
        behaviours = {
            tuple(search.best(trials)[0].moves(SOME) for trials in search.fits.values())
            for search in found
        }
        if len(behaviours) > 1:
            names = ", ".join(sorted(search.player.name for search in found))
            kind = (
                NoPlayer if any(search.calls[0].is_untrained() for search in found) else Unreadable
            )
            raise kind(f"it holds several players. Name one, as FILE:NAME: {names}")
    return found[0]


def _is_usual(trial: Trial) -> bool:
    """Whether it has the mark that usually goes with its seat."""
    own, other, _ = trial.asker.marks
    return ((other, own) if trial.seat else (own, other)) in MARK_PAIRS


def _rivals(search: Search) -> dict[int, list[Trial]]:
    """For each seat, the readings between which the evidence cannot choose."""
    hints: dict[Any, Any] = {}

    def is_hinted(trial: Trial) -> bool:
        pair = frozenset(trial.asker.marks[:2])
        if pair not in hints:
            hints[pair] = search.hint(trial)
        return not trial.asker.call.is_told_mark and hints[pair] == trial.asker.marks.own

    fits = {
        seat: sorted(trials, key=lambda trial: (not is_hinted(trial), not _is_usual(trial)))
        for seat, trials in search.fits.items()
    }
    best = {seat: search.best(trials) for seat, trials in fits.items()}
    # A bot that works out whose turn it is agrees with its script in one seat. One that agrees
    # in none plays worse than it might, and the script is right.
    if not any(is_hinted(trial) for trials in best.values() for trial in trials):
        for seat, trials in fits.items():
            pairs = {frozenset(trial.asker.marks[:2]) for trial in best[seat]}
            hinted = [t for t in trials if is_hinted(t) and frozenset(t.asker.marks[:2]) in pairs]
            best[seat] = search.best(hinted) if hinted else best[seat]
    for seat, trials in best.items():
        told = [trial for trial in trials if trial.asker.call.is_told_mark and _is_usual(trial)]
        best[seat] = [trial for trial in trials if is_hinted(trial)] or told or trials
    return best


def _reading(trials: dict[int, Trial], notes: list[str]) -> dict[str, Any]:
    asker = trials[min(trials)].asker
    marks = {seat: trial.asker.marks for seat, trial in trials.items()}
    moves = [trial.decoder[0] for trial in trials.values()]
    return described(str(asker.call), asker.form, marks, moves, notes)


def _swept(rivals: list[Trial], trusts_custom: bool) -> Sweep:
    seat = rivals[0].seat
    if trusts_custom:
        rivals = [
            t for t in rivals if _is_usual(t) and mark_name(t.asker.marks.own) in "XO"
        ] or rivals
    sweeps = [sweep(trial.asker, trial.decoder, seat) for trial in rivals[:_MOST_RIVALS]]
    results = [chances(each.policy, RANDOM_POLICY, seat) for each in sweeps]
    if all(np.allclose([*each.values()], [*results[0].values()]) for each in results):
        return sweeps[0]
    options = [
        f"\n  {trial.asker.call} {flags(_reading({seat: trial}, []))}: {each['win']:.1%} wins"
        for trial, each in zip(rivals, results, strict=False)
    ]
    raise Unreadable(
        f"it can be read in several ways in the {SEATS[seat]} seat, and plays about as well in "
        f"each. Add the flags of the right one, and --set NAME=VALUE for an argument:"
        + "".join(options)
    )


def _notes(trial: Trial, is_chancy: bool) -> Iterator[str]:
    for name, value in trial.asker.call.settings():
        explores = is_chancy and isinstance(value, int | float) and 0 < value <= 1
        is_rate = not any(word in name.lower() for word in ("decay", "min", "end", "final"))
        if explores and is_rate and roles.EXPLORATION.search(name.lower()):
            off = f"--set {name}={False if isinstance(value, bool) else 0}"
            yield f"It is still exploring: {name} is {value}. Turn that off with {off}."
        elif roles.LEVEL.search(name.lower()):
            yield f"It plays with {name} = {value!r}. Change that with --set {name}=VALUE."


def _require_sound(search: Search, trial: Trial, is_live: bool) -> None:
    call, name, pins = trial.asker.call, search.player.name, search.setting.pins
    known = call.settable()
    for unknown in pins.set.keys() - known:
        raise InputError(f"{name} has no variable or argument {unknown}.{suggest(unknown, known)}")
    supplied = {variable.name for variable, _ in trial.asker.variables}
    if state := search.setting.clues.game_state(call.reach) - supplied:
        raise Unreadable(
            f"{name} decides on {', '.join(sorted(state))}, which the script changes as a game "
            "goes on, and which tttlab cannot work out from a board"
        )
    # An empty dict in a bot that plays by the marks and never explores is a memo.
    explores = any(roles.EXPLORATION.search(each.lower()) for each in known)
    is_idle = not search.sees_marks or (explores and call.is_untrained())
    if call.tables and is_idle and not is_live and pins.marks is None:
        tables = " and ".join(each.name for each in call.tables)
        how = "is empty" if call.is_untrained() else "makes no difference to its moves"
        raise NoPlayer(
            f"{name} seems untrained: {tables} {how}. Have the script train or load it. "
            f"To grade it as it is, add {flags(_reading({trial.seat: trial}, []))}"
        )


def grade(search: Search, *, is_live: bool = False) -> Bot:
    """A bot that `is_live` is in the caller's own hands, and may be only partly trained."""
    rivals, notes = _rivals(search), []
    for trials in rivals.values():
        _require_sound(search, trials[0], is_live)
    sweeps, errors = {}, []
    for seat in search.setting.pins.wanted_seats:
        left_out = f"The {SEATS[seat]} seat is left out:"
        if seat not in rivals:
            notes.append(f"{left_out} in no reading does it keep to the rules there.")
        elif search.sees_marks and not rivals[seat][0].sees_marks(SOME) and not is_live:
            notes.append(f"{left_out} it seems to know no position there.")
        else:
            try:
                sweeps[seat] = _swept(rivals[seat], is_live)
            except (PlayerError, Unreadable) as error:
                errors.append(error)
                notes.append(f"{left_out} {error}")
    if not sweeps:
        raise errors[0]

    trials = {seat: rivals[seat][0] for seat in sweeps}
    samples = min((each.samples for each in sweeps.values() if each.samples), default=None)
    notes += _notes(trials[min(trials)], samples is not None)
    known = np.any([each.known for each in sweeps.values()], axis=0)
    policy = np.sum([each.policy for each in sweeps.values()], axis=0)
    agent = whole_agent(policy, known, estimated=samples is not None)
    reading = _reading(trials, notes) | {"samples": samples}
    return Bot(agent, known, list(sweeps), reading, search.player.name)
