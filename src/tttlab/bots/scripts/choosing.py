"""Which function is the player, and never one of its helpers or its sparring partner."""

from collections.abc import Iterable
from typing import Any

from tttlab.bots.reading import Unreadable
from tttlab.bots.scripts import learnt
from tttlab.bots.scripts.asking import Call, Setting
from tttlab.bots.scripts.observed import Observed
from tttlab.bots.scripts.trials import Trial


class NoPlayer(Unreadable):
    """Nothing was found that plays. Another way through the script's menus may lead to one."""


def name_instead(why: str, names: list[str]) -> NoPlayer:
    return NoPlayer(f"{why}\nTo grade {' or '.join(names)} instead, name it, as in FILE:{names[0]}")


def several_players(names: Iterable[str]) -> NoPlayer:
    listed = ", ".join(sorted(names))
    return NoPlayer(f"it holds several players. Name one, as FILE:NAME: {listed}", needs_glue=False)


def reads_tables(call: Call, tables: list[Any]) -> bool:
    """Whether it reads what its script has learnt."""
    return call.has_values or any(own is each for own in call.tables.values() for each in tables)


def _stands_for(later: Observed, earlier: Observed) -> bool:
    """Whether it shows what the other has learnt: from the same tables, and with the same marks."""
    tables = [list(map(id, each.call.tables.values())) for each in (later, earlier)]
    marks = earlier.own_marks
    is_alike = all(marks.get(seat, mark) == mark for seat, mark in later.own_marks.items())
    return bool(tables[0]) and tables[0] == tables[1] and is_alike


def observed_player(found: list[Observed], setting: Setting, *, is_named: bool) -> dict[int, Trial]:
    """For each seat in which the script has it play, the reading of its player. May be empty."""
    codes = {each.code for each in found if each.trials}
    read = [e for e in found if e.trials and not all(codes & r.within.keys() for r in e.records)]
    # What is called for each move may change that move. A learner's caller only trains it.
    helpers = [e for e in read if e.turn_callers and not e.call.has_values and not is_named]
    read = [each for each in read if each not in helpers]
    if helpers and not any(each.call.tables for each in read):
        caller = helpers[0].turn_callers[0]
        why = next((each.why_not for each in found if each.code is caller), "")
        why = why or f"no way was found to ask {caller.co_name}, which calls {helpers[0].name}"
        raise name_instead(f"{why}.", [helpers[0].name])
    if not is_named and (tables := learnt.learnt_tables(setting.variables)):
        read = [each for each in read if reads_tables(each.call, tables) and not each.is_blind]
    # A random partner is never the player while anything else was seen to look at the marks.
    if any(each.sees_marks or each.call.has_values for each in found if each.trials):
        read = [each for each in read if each.sees_marks or each.call.has_values]
    read = [each for each in read if each.call.has_values] or read

    read.sort(key=lambda each: each.watched.when)
    players = [e for n, e in enumerate(read) if not any(_stands_for(x, e) for x in read[n + 1 :])]
    trials: dict[int, Trial] = {}
    for each in players:
        if each.is_overruled and not each.call.has_values and not is_named:
            why = f"the script does not always make the move that {each.name} names."
            raise name_instead(why, [each.name])
        # Two objects of one class are one player if each has a seat of its own.
        if each.code is not players[0].code or trials.keys() & each.trials.keys():
            raise several_players(each.name for each in players)
        trials |= each.trials
    return dict(sorted(trials.items()))
