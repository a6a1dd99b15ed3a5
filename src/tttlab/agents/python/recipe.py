"""A user's class with its settings, tried out once before any training."""

import io
import sys
from collections.abc import Mapping
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from tttlab import checks
from tttlab.agents.python.course import BLANK, as_move
from tttlab.agents.python.loading import PlayerError, Source, find_source, load_class
from tttlab.errors import SettingError, suggest
from tttlab.game.rules import FIELDS, MARKS
from tttlab.game.tables import OFF_BOARD


@dataclass(frozen=True)
class PythonClass:
    """A user's class and its settings: enough to build a player for any seed."""

    source: Source
    args: Mapping[str, object]
    eval_attrs: Mapping[str, object]
    tell_result: bool
    samples: int
    neighbours: tuple[Path, ...] = ()  # the files beside the source that it imports
    doubts: tuple[str, ...] = ()  # likely faults that showed when it was tried out

    def build(self, symbol: str, seed: np.random.SeedSequence) -> tuple[Any, list[dict[str, Any]]]:
        cls, namespaces = load_class(self.source, seed)
        try:
            return cls(symbol, **self.args), namespaces
        except (Exception, SystemExit) as error:
            arguments = "".join(f", {name}={value!r}" for name, value in self.args.items())
            call, advice = f"{cls.__name__}({symbol!r}{arguments})", ""
            if isinstance(error, TypeError):
                advice = "Give its arguments as agent.args.NAME=VALUE, or under opponent.args."
            raise PlayerError.of(error, call, advice) from error


def _doubts(player: Any) -> list[str]:
    name, board = type(player).__name__, [BLANK] * FIELDS
    doubts = [] if hasattr(player, "reward") else [f"{name} has no method reward(self, r, board)."]
    with suppress(Exception, SystemExit), redirect_stdout(io.StringIO()):  # training will show it
        holders = sys.getrefcount(board)
        answer = player.field(board)
        if as_move(answer) == OFF_BOARD:
            doubts.append(f"{name}.field returned {answer!r}, which is no field from 0 to 8.")
        if sys.getrefcount(board) > holders:
            doubts.append(
                f"{name}.field keeps the board's list, which changes with every move. To remember "
                "a position, keep a copy: list(board)."
            )
    return doubts


def _named_values(key: str, values: object) -> dict[str, object]:
    if not isinstance(values, Mapping | None):
        raise SettingError(f"{key} must hold names and values: set {key}.NAME=VALUE.")
    return dict(values or {})


def python(
    *,
    source: str,
    args: Mapping[str, object] | None = None,
    eval_attrs: Mapping[str, object] | None = None,
    tell_result: bool = False,
    samples: int = 16,
) -> PythonClass:
    """A class of your own, as `file.py:Class` or `module:Class`. Its code runs with no sandbox."""
    if not source:
        raise SettingError("source is needed: name your class, as in my_player.py:MyPlayer.")
    recipe = PythonClass(
        find_source(checks.text("source", source, 4096)),
        _named_values("args", args),
        _named_values("eval_attrs", eval_attrs),
        checks.flag("tell_result", tell_result),
        checks.whole("samples", samples, 2, 10_000),
    )
    try:
        with redirect_stdout(io.StringIO()):
            player, namespaces = recipe.build(MARKS[0], np.random.SeedSequence(0))
    except PlayerError as error:
        raise SettingError(f"source cannot be used. {error}") from error
    known = [name for name in chain(dir(player), *namespaces) if not name.startswith("__")]
    for name in recipe.eval_attrs:
        if name not in known:
            raise SettingError(
                f"eval_attrs.{name} is no attribute of {type(player).__name__} or its module."
                + suggest(name, known)
            )
    neighbours = tuple(Path(each["__file__"]) for each in namespaces[1:])
    return replace(recipe, neighbours=neighbours, doubts=tuple(_doubts(player)))
