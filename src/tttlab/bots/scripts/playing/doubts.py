"""Whether a program plays otherwise in later games, or after other answers to its menus."""

from tttlab.bots.reading import Unreadable
from tttlab.bots.scripts.grading import moves_text
from tttlab.bots.scripts.playing.person import Game, position_after
from tttlab.bots.scripts.playing.program import CHECKED_GAMES, SECONDS_TO_CHECK, Program
from tttlab.exact.search import losing_line
from tttlab.game.rules import SEATS, TICTACTOE
from tttlab.game.tables import Policy


def _deviation(game: Game, policy: Policy) -> str | None:
    for turn in range(game.seat, len(game.moves), 2):
        if not policy[position_after(game.moves[:turn]), game.moves[turn]]:
            return f"{moves_text(game.moves[:turn])} it takes {game.moves[turn]}"
    return None


def doubts_of(program: Program, policy: Policy) -> list[str]:
    """Why a proof for its first games, after one way through its menus, is none for the program.

    Raise Unreadable if it plays one seat otherwise in later games.
    """
    if program.retrains or all(losing_line(TICTACTOE, policy, seat) for seat in program.seats):
        return []
    for number, game in program.later_games(CHECKED_GAMES, SECONDS_TO_CHECK / 2):
        found = _deviation(game, policy)
        if found and game.seat in program.seats:
            raise Unreadable(
                f"it has a memory of earlier games. In game {number} of one run, {found}, which "
                "it does not in its first",
                needs_glue=False,
            )
        if found:
            return [f"In game {number} of one run it takes the {SEATS[game.seat]} seat as well."]
    for given, game in program.games_by_other_menus(SECONDS_TO_CHECK / 2):
        if found := _deviation(game, policy):
            return [
                f"Answered with {' and '.join(map(repr, given))} it plays otherwise: {found}. To "
                "prove one level, name its function, as FILE:NAME."
            ]
    return []
