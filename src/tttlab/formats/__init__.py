"""The files that tttlab reads and writes."""

import re
from dataclasses import asdict

from tttlab.errors import InputError
from tttlab.game.naming import as_game
from tttlab.game.rules import TICTACTOE, Rules
from tttlab.game.tables import Game

FORMAT = 3
"""The version of all that a run stores. A change needs a new number and a reader for the old."""


def require_known_format(version: int, what: str) -> None:
    if version > FORMAT:
        raise InputError(
            f"{what} is in format {version}, and this tttlab reads up to format {FORMAT}. "
            "Upgrade tttlab to open it."
        )


def format_of(game: Game) -> int:
    """The oldest that can hold it: 1 for tic-tac-toe, and 2 for other marks in a row."""
    return 1 if game == TICTACTOE else 2 if isinstance(game, Rules) else 3


def game_params(game: Game) -> dict[str, str]:
    """The params that say which game a run plays."""
    if format_of(game) == 1:
        return {}
    keys = asdict(game) if isinstance(game, Rules) else {"key": game.key}
    return {"game": game.name} | {f"game.{key}": str(each) for key, each in keys.items()}


def game_by_name(version: int, name: object) -> Game:
    """That of format 1 or 2. In format 1, a param called game is one of the user's own."""
    if version > 1 and not re.fullmatch(r"\w+", str(name)):
        raise InputError(f"{str(name)[:40]!r} is no game of marks in a row.")
    return TICTACTOE if version == 1 else as_game(name)
