"""Which of the candidates is the player, and never one of its helpers."""

from collections.abc import Iterable
from typing import Any

from tttlab.bots.reading import Unreadable
from tttlab.bots.scripts import learnt
from tttlab.bots.scripts.choosing import NoPlayer, name_instead, reads_tables, several_players
from tttlab.bots.scripts.searching.candidates import Builder, Candidate
from tttlab.bots.scripts.searching.search import Search
from tttlab.bots.scripts.sweep import failure
from tttlab.bots.scripts.trials import SOME
from tttlab.usercode.bytecode import lines_of
from tttlab.usercode.rng_state import may_draw
from tttlab.usercode.time_limit import FAILURES, Stopped


def _why_none_fits(searches: list[Search], unbuilt: dict[Candidate, str], *, is_named: bool) -> str:
    likely = [search for search in searches if search.candidate.is_likely]
    tried = [search for search in likely or searches if search.failed] or likely
    reasons = [why for each, why in unbuilt.items() if each.is_likely or (is_named and not tried)]
    if reasons and not likely:
        return reasons[0]
    if unbuilt and not tried:
        names = ", ".join(each.name for each in unbuilt)
        return f"no player was found in it. If it is one of these, name it, as FILE:NAME: {names}"
    if not tried:
        names = " or ".join(search.candidate.name for search in searches)
        return f"no way was found to show a board to {names or 'anything in it'}"
    names = ", ".join(search.candidate.name for search in tried[:6])
    text = f"no way was found in which {'any of ' if tried[1:] else ''}{names} names a free field"
    # Only an error that a wrong board does not cause is surely the bot's own, and worth showing.
    wrong_board = TypeError | LookupError | AttributeError | ValueError | Stopped
    wrong_board |= OverflowError | RecursionError
    for trial in sorted((t for search in tried for t in search.failed), key=lambda t: -t.progress):
        if trial.error and (not isinstance(trial.error[0], wrong_board) or trial.progress > 3):
            return f"{text}. {failure(trial.error[0], trial.asker.shown(trial.error[1]))}"
    return text


def _codes(search: Search) -> list[Any]:
    return [code for call in search.calls[:1] for code in call.reach.codes]


def _may_overrule(caller: Candidate, helper: Search) -> bool:
    """Whether it calls a player, and may have a say in the move. A game's loop asks a person."""
    reach = caller.reach
    if helper.candidate.code not in reach.codes or "input" in reach.reads:
        return False
    returns_values = any(caller.code.co_name in line.stores for line in lines_of(caller.code))
    draws = may_draw(reach) and not may_draw(helper.calls[0].reach)
    return (returns_values or draws) and not helper.calls[0].has_values


class _Searches:
    def __init__(self, builder: Builder) -> None:
        self._builder = builder
        self.all: list[Search] = []
        self.unbuilt: dict[Candidate, str] = {}

    def add(self, candidates: Iterable[Candidate]) -> list[Search]:
        """Return their searches, callers before their helpers."""
        new = []
        for candidate in candidates:
            try:
                new.append(Search(candidate, self._builder))
            except Unreadable as error:
                self.unbuilt[candidate] = str(error)
            except FAILURES as error:
                owner = candidate.name.partition(".")[0]
                self.unbuilt[candidate] = str(failure(error, f"building {owner}"))
        self.all += new
        return sorted(new, key=lambda search: -len(_codes(search)))


def _fitting(searches: list[Search]) -> list[Search]:
    found: list[Search] = []
    for search in searches:
        helpers = [code for each in found if each.sees_marks for code in _codes(each)[1:]]
        if search.candidate.code not in helpers and search.run():
            found.append(search)
    if not any(search.is_convincing for search in found):
        likely = [search for search in searches if search.candidate.is_likely]
        for search in dict.fromkeys([*found, *(likely or searches[:3])]):
            is_faulty = any(trials[0].faults for trials in search.fits.values())
            is_open = not search.fits or is_faulty or search.should_see_marks
            if is_open and search.run(is_thorough=True) and search not in found:
                found.append(search)
    return found


def _outermost(found: list[Search]) -> list[Search]:
    """Those that are no other's helper. One that pays no heed to the marks yields to the rest."""
    helpers = [code for search in found for code in _codes(search)[1:]]
    found = [search for search in found if search.candidate.code not in helpers] or found
    return [search for search in found if search.sees_marks or search.calls[0].tables] or found


def _unread_rivals(found: list[Search], searches: _Searches) -> list[Candidate]:
    """Those that could not be read, and that may be the real player."""
    helpers = [code for search in found for code in _codes(search)[1:]]
    unread = [*searches.unbuilt, *(search.candidate for search in searches.all if not search.fits)]
    is_convincing = any(s.sees_marks and (s.candidate.is_likely or s.is_learner) for s in found)
    return [
        each
        for each in unread
        if each.code not in helpers
        and (
            (each.is_likely and not each.is_chore and not is_convincing)
            or any(_may_overrule(each, search) for search in found)
        )
    ]


def searched_player(candidates: list[Candidate], builder: Builder, *, is_named: bool) -> Search:
    """The one that plays, and that nothing else has a say over."""
    unprompted = [each for each in candidates if "input" not in getattr(each.code, "co_names", ())]
    candidates, searches = unprompted or candidates, _Searches(builder)
    first = [each for each in candidates if not each.is_chore] or (candidates if is_named else [])
    found = _fitting(searches.add(first))
    if not found:
        raise NoPlayer(_why_none_fits(searches.all, searches.unbuilt, is_named=is_named))
    codes = {search.candidate.code for search in found}
    callers = [
        each
        for each in candidates
        if each not in first and codes & set(each.reach.codes) and "input" not in each.reach.reads
    ]
    callers = [each for each in callers if "train" not in each.name.lower()]  # that takes long
    found = _outermost(found + [search for search in searches.add(callers) if search.run()])
    names = list(dict.fromkeys(search.candidate.name for search in found))

    if rivals := _unread_rivals(found, searches):
        tried = [search for search in searches.all if search.candidate in rivals]
        unbuilt = {each: why for each, why in searches.unbuilt.items() if each in rivals}
        raise name_instead(_why_none_fits(tried, unbuilt, is_named=True), names)
    tables = learnt.learnt_tables(builder.setting.variables)
    if not is_named and (tables or builder.hints.defines("train")):
        found = [search for search in found if search.calls[0].tables]
        if tables:
            found = [search for search in found if reads_tables(search.calls[0], tables)]
        if not found:
            why = "it has code that trains a player, but no way was found to ask that one."
            raise name_instead(why, names)
    if found[1:]:
        kinds = {tuple(t[0].moves(SOME) for t in search.rivals().values()) for search in found}
        if len(kinds) > 1:
            raise several_players(search.candidate.name for search in found)
    return min(found, key=lambda search: "beta" not in search.candidate.name.lower())
