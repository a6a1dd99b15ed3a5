"""The files that tttlab reads and writes."""

from collections.abc import Mapping
from dataclasses import asdict

from tttlab.errors import InputError
from tttlab.game.rules import TICTACTOE, Rules, as_game

FORMAT = 2
"""The version of all that a run stores. A change needs a new number and a reader for the old."""


def require_known_format(version: int, what: str) -> None:
    if version > FORMAT:
        raise InputError(
            f"{what} is in format {version}, and this tttlab reads up to format {FORMAT}. "
            "Upgrade tttlab to open it."
        )


def format_of(game: Rules) -> int:
    """Releases that know only format 1 would take any other game for tic-tac-toe."""
    return 1 if game == TICTACTOE else 2


def game_params(game: Rules) -> dict[str, str]:
    """The params that say which game a run plays."""
    if format_of(game) == 1:
        return {}
    return {"game": game.name} | {f"game.{key}": str(each) for key, each in asdict(game).items()}


def stored_game(version: int, params: Mapping[str, str]) -> Rules:
    """The game of a stored run. In format 1, a param of that name is one of the user's own."""
    return TICTACTOE if version == 1 else as_game(params.get("game"))
