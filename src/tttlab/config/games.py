"""A job's game, from its section of the config."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from tttlab import checks
from tttlab.errors import InputError, SettingError
from tttlab.game.naming import OPENSPIEL, from_name, spelt
from tttlab.game.rules import TICTACTOE, Rules
from tttlab.game.tables import Game
from tttlab.loop.code_files import with_neighbours


@dataclass(frozen=True)
class GameSpec:
    game: Game
    section: dict[str, Any]
    files: dict[str, bytes] = field(default_factory=dict)  # the user's own, by name


def game_defaults(section: object) -> dict[str, Any]:
    """Those of a class, of one of OpenSpiel's games, or of marks in a row."""
    for key in ("source", "name"):
        if isinstance(section, dict) and key in section:
            return {key: None, "args": {}}
    return asdict(TICTACTOE)


def checked_game(section: dict[str, Any], stored_in: Path | None) -> GameSpec:
    """`stored_in` holds the copies of its files that came with a run's config.yaml."""
    if "args" not in section:
        return GameSpec(rules := Rules(**section), asdict(rules))
    if not isinstance(arguments := section["args"] or {}, dict):
        raise InputError("game.args must hold names and values: set game.args.NAME=VALUE.")
    if "name" in section:
        name = checks.text("game.name", section["name"], 500)
        return GameSpec(from_name(spelt(OPENSPIEL + name, arguments)), section)
    place, _, class_name = str(section["source"] or "").rpartition(":")
    if not place:
        raise SettingError("game.source must name your class, as in nim.py:Nim.")
    if stored_in and (stored_in / Path(place).name).is_file():
        place = Path(place).name
    else:
        stored_in = None
    game = from_name(spelt(f"{place}:{class_name}", arguments), stored_in)
    file = (stored_in or Path()) / Path(place).expanduser()
    return GameSpec(
        game, section, {each.name: each.read_bytes() for each in with_neighbours([file])}
    )
