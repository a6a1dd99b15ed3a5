"""Which of the candidates in a script is the player."""

import re
from collections.abc import Iterable
from contextlib import ExitStack
from typing import Any

from tttlab.bots.leash import Overrun, Stopped
from tttlab.bots.players import Player, Setting
from tttlab.bots.reading import Unreadable
from tttlab.bots.search import Search, looks_ahead
from tttlab.bots.sweep import failure
from tttlab.bots.trials import SOME, Trial

_SEARCHES = re.compile("m(in|ega|ini)_?i?max|negamax|alpha_?beta")
_PARTNERS = re.compile("random|opponent|teacher|perfect|heuristic|rule")


class NoPlayer(Unreadable):
    """Nothing answers with a move, or what does has yet to be trained."""


class NotYetTrained(NoPlayer):
    """Flags would have it graded as it is, but its script may still train it."""


def _functions(search: Search) -> list[Any]:
    return [function for call in search.calls[:1] for function in call.reach.functions]


def _is_sparring_partner(search: Search) -> bool:
    """A table is no sign of a learner if the name says otherwise, as it may be a memo."""
    name = search.player.name.lower()
    if _SEARCHES.search(name) or _PARTNERS.search(name):
        return True
    searches = any(_SEARCHES.search(each.__name__.lower()) for each in _functions(search))
    is_blind = not search.sees_marks and not search.calls[0].tables
    return is_blind or (searches and not search.calls[0].is_trained)


def _why_none_fits(searches: list[Search], unbuilt: dict[Player, str]) -> str:
    likely = [search for search in searches if search.player.is_likely]
    tried = [search for search in likely or searches if search.failed] or likely
    reasons = [why for player, why in unbuilt.items() if player.is_likely or not tried]
    if reasons and not likely:
        return reasons[0]
    if not tried:
        return "no way was found to show a board to anything in it"
    names = ", ".join(search.player.name for search in tried[:6])
    text = f"no way was found in which {'any of ' * (len(tried) > 1)}{names} names a free field"
    failed = [trial for search in tried for trial in search.failed]

    def how_telling(trial: Trial) -> tuple[int, bool]:
        """An error that is not of a kind that a wrong board causes is the bot's own."""
        wrong_board = TypeError | LookupError | AttributeError | ValueError | Stopped
        return trial.progress, bool(trial.error and not isinstance(trial.error[0], wrong_board))

    crashes = [trial for trial in failed if trial.error and how_telling(trial)[1]]
    trial = max(crashes or failed, key=how_telling, default=None)
    if trial and not trial.error and trial.progress < 3:  # it names nothing, or hangs if it could
        trial = next((t for t in failed if t.error and isinstance(t.error[0], Overrun)), trial)
    if trial and trial.error:
        return f"{text}. {failure(trial.error[0], trial.asker.shown(trial.error[1]))}"
    return text


def find_player(players: Iterable[Player], setting: Setting, undo: ExitStack) -> Search:
    """The one that plays and is no other's helper. A random player yields to one that looks."""
    searches, unbuilt = [], {}
    for player in players:
        try:
            searches.append(Search(player, setting, undo))
        except Unreadable as error:
            unbuilt[player] = str(error)
        except (Exception, SystemExit, Stopped) as error:
            unbuilt[player] = str(failure(error, f"building {player.name.split('.')[0]}"))
    searches.sort(key=lambda search: -len(_functions(search)))
    found: list[Search] = []
    likely = [search for search in searches if search.player.is_likely]
    for search in searches:
        helpers = [f for each in found if each.sees_marks for f in _functions(each)[1:]]
        if not search.player.is_among(helpers) and search.run():
            found.append(search)
    if not any(search.is_convincing for search in found):
        for search in dict.fromkeys([*found, *(likely or searches[:3])]):
            may_see = search.calls and (search.calls[0].is_trained or looks_ahead(search.calls[0]))
            if (
                (may_see or not search.fits)
                and search.run(is_thorough=True)
                and search not in found
            ):
                found.append(search)
    if not found:
        raise NoPlayer(_why_none_fits(searches, unbuilt))

    found = [search for search in found if search.sees_marks or search.calls[0].tables] or found
    helpers = [function for search in found for function in _functions(search)[1:]]
    found = [s for s in found if not s.player.is_among(helpers)] or found
    # What could be read may be a mere helper, or the sparring partner of the real player.
    unread = [s for s in likely if not s.fits and not s.player.is_among(helpers)]
    unbuilt = {p: why for p, why in unbuilt.items() if p.is_likely and not p.is_among(helpers)}
    if (unread or unbuilt) and not any(s.sees_marks and s.player.is_likely for s in found):
        names = [search.player.name for search in found]
        raise NoPlayer(
            f"{_why_none_fits(unread, unbuilt)}\nTo grade {' or '.join(names)} instead, "
            f"name it, as in FILE:{names[0]}"
        )
    if setting.seeks_learner and all(map(_is_sparring_partner, found)):
        names = [search.player.name for search in found]
        raise NoPlayer(
            "it trains a player, but no way was found to ask that one.\n"
            f"To grade {' or '.join(names)} instead, name it, as in FILE:{names[0]}"
        )
    behaviours = {
        tuple(search.best(trials)[0].moves(SOME) for trials in search.fits.values())
        for search in found * (len(found) > 1)
    }
    if len(behaviours) > 1:
        listed = ", ".join(sorted(search.player.name for search in found))
        untrained = any(s.calls[0].tables and not s.calls[0].is_trained for s in found)
        kind = NoPlayer if untrained else Unreadable
        raise kind(f"it holds several players. Name one, as FILE:NAME: {listed}", needs_glue=False)
    return min(found, key=lambda search: not re.search("alpha|beta", search.player.name.lower()))
