"""From whatever a user gives as a game, to that game."""

import ast
import pickle
import re
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from tttlab.errors import InputError, SettingError, suggest
from tttlab.game.graph import Graph, unpacked
from tttlab.game.openspiel import OpenSpiel
from tttlab.game.rules import MARKS_GAMES, Rules
from tttlab.game.tables import Game
from tttlab.usercode import PlayerError
from tttlab.usercode.loading import new_module

GameLike = object
"""A game, its name, or an instance of a class that defines one."""

CLASS_GAMES = {
    "nim": "tttlab.game.nim:Nim",
    "hex": "tttlab.game.hex:Hex",
    "dots_and_boxes": "tttlab.game.dots_and_boxes:DotsAndBoxes",
}
NAMES = (*MARKS_GAMES, *CLASS_GAMES)
OPENSPIEL = "openspiel:"
_NEEDED = ("moves", "start", "mover", "legal_moves", "after", "result")


def spelt(source: str, arguments: Mapping[str, object]) -> str:
    """The name of a game, such as nim.py:Nim(stones=21). `as_game` reads it."""
    source = {each: name for name, each in CLASS_GAMES.items()}.get(source, source)
    listed = ",".join(f"{key}={value!r}" for key, value in sorted(arguments.items()))
    return f"{source}({listed})" if listed else source


@dataclass(frozen=True)
class _Source:
    """Call it for its game. It is small, and so stands for the game's class in a pickle."""

    name: str
    folder: Path  # in which a file is sought

    def __call__(self) -> Graph:
        source, arguments = _parsed(self.name)
        place, _, _ = source.rpartition(":")
        file = self.folder / Path(place).expanduser() if place.endswith(".py") else None
        try:
            return _from_source(self, source, repr(arguments), file, file and file.read_bytes())
        except OSError as error:
            raise InputError(f"The game's file {file} cannot be read: {error.strerror}.") from error


def _parsed(name: str) -> tuple[str, dict[str, Any]]:
    source, listed = re.fullmatch(r"(.*?)(?:\(([^()]*=.*)\))?", name, re.DOTALL).groups()  # type: ignore[union-attr]
    try:
        call: Any = ast.parse(f"f({listed or ''})", mode="eval").body
        return CLASS_GAMES.get(source, source), {
            k.arg: ast.literal_eval(k.value) for k in call.keywords
        }
    except (SyntaxError, ValueError):
        if source.startswith(OPENSPIEL):  # in OpenSpiel's own words, as misere(game=hex())
            return name, {}
        raise InputError(f"The arguments of the game {name} must be plain values.") from None


@lru_cache(maxsize=8)
def _from_source(
    origin: _Source, source: str, arguments: str, file: Path | None, code: bytes | None
) -> Graph:
    keywords, (place, _, class_name) = ast.literal_eval(arguments), source.rpartition(":")
    if source.startswith(OPENSPIEL):
        return Graph.of(origin.name, OpenSpiel(source.removeprefix(OPENSPIEL), **keywords), origin)
    try:
        if file and code is not None:
            module = new_module(f"game_{file.stem}".replace(".", "_"), file)
            sys.modules[module.__name__] = module  # dataclasses look their module up
            exec(compile(code, file, "exec", dont_inherit=True), vars(module))
        definition = getattr(module if file else resolve_name(place), class_name)(**keywords)
    except (Exception, SystemExit) as error:
        raise InputError(str(PlayerError.of(error, f"Loading the game {origin.name}"))) from error
    return Graph.of(origin.name, _complete(definition), origin)


def _complete(definition: Any) -> Any:
    if lacking := [name for name in _NEEDED if not hasattr(definition, name)]:
        raise SettingError(
            f"game must be one of {', '.join(NAMES)}, a tttlab.Rules or an object with "
            f"{', '.join(_NEEDED)}. This {type(definition).__name__} has no {lacking[0]}. "
            "See docs/own-game.md."
        )
    return definition


@dataclass(frozen=True)
class _Pickled:
    """As _Source, for an object. Its pickle holds its code too, and so tells of any change."""

    content: bytes

    @lru_cache(maxsize=8)  # noqa: B019
    def __call__(self) -> Graph:
        return _from_object(pickle.loads(self.content), self)


def _from_object(definition: Any, origin: Any) -> Graph:
    kind = type(definition)
    built_in = f"{kind.__module__}:{kind.__name__}" in CLASS_GAMES.values()
    name = spelt(f"{kind.__module__}:{kind.__name__}", {}) if built_in else kind.__name__
    return Graph.of(name, definition, origin)


def from_name(name: str, folder: Path | None = None) -> Graph:
    """`folder` stands in for the working directory."""
    return _Source(name, (folder or Path()).absolute())()


def stored_graph(content: bytes, name: str) -> Graph:
    """A game as a run has stored it. Only a bot or a network ever asks for its class again."""
    return unpacked(content, _Source(name, Path().absolute()))


def openspiel(name: str, /, **parameters: object) -> Game:
    """One of OpenSpiel's games, such as openspiel("hex", board_size=3)."""
    return from_name(spelt(OPENSPIEL + name, parameters))


def as_game(game: GameLike) -> Game:
    """The game that a name, a tttlab.Rules or an instance of your own class stands for.

    Its `boards`, `masks` and `observations` have an entry for each row of a policy.
    """
    if isinstance(game, Game):
        return game
    if isinstance(game, str):
        return _named(game)
    import cloudpickle  # slow to import

    definition = _complete(game() if isinstance(game, type) else game)
    with suppress(pickle.PicklingError, TypeError):
        return _Pickled(cloudpickle.dumps(definition))()
    return _from_object(definition, None)


def _named(name: str) -> Game:
    if name in MARKS_GAMES:
        return MARKS_GAMES[name]
    if spelt := re.fullmatch(r"(\d\d?)x(\d\d?)_line(\d\d?)(_gravity)?(_misere)?", name):
        rows, columns, line, gravity, misere = spelt.groups()
        return Rules(int(rows), int(columns), int(line), bool(gravity), bool(misere))
    if ":" in name or name.partition("(")[0] in CLASS_GAMES:
        return from_name(name)
    raise SettingError(
        f"game must be one of {', '.join(NAMES)} or FILE.py:CLASS, not {name[:40]!r}."
        + suggest(name, NAMES)
    )
