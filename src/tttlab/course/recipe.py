"""A user's class with its settings, tried out once before any training."""

import io
import sys
from collections.abc import Iterable, Mapping
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from tttlab import checks
from tttlab.agents.interface import Agent
from tttlab.agents.traits import Settings, Traits, having
from tttlab.course.adapter import PythonAgent
from tttlab.course.loading import Source, find_source, load_class
from tttlab.course.protocol import BLANK, as_move
from tttlab.course.tictactoe import FIELDS, OFF_BOARD
from tttlab.errors import SettingError, suggest
from tttlab.game.rules import MARKS, TICTACTOE
from tttlab.game.tables import OUTCOMES, Floats, Integers
from tttlab.usercode import PlayerError, watching

SAMPLES = 16
_ON_ARGUMENTS = "Give its arguments as agent.args.NAME=VALUE, or under opponent.args."


@dataclass(frozen=True)
class PythonClass:
    """The entrant for a user's class: enough to build a player for any seed."""

    source: Source
    args: Mapping[str, object]
    eval_attrs: Mapping[str, object]
    tell_result: bool
    samples: int
    neighbours: tuple[Path, ...] = ()  # the files beside the source that it imports
    trial: Any = field(default=None, compare=False, repr=False)  # the player that was tried out

    game = TICTACTOE
    learns, compiles, estimates, reports = True, False, True, ()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"trial": None}

    def build(self, symbol: str, seed: np.random.SeedSequence) -> tuple[Any, list[dict[str, Any]]]:
        cls, namespaces = load_class(self.source, seed)
        arguments = "".join(f", {name}={value!r}" for name, value in self.args.items())
        call = f"{cls.__name__}({symbol!r}{arguments})"
        try:
            with watching(call):
                return cls(symbol, **self.args), namespaces
        except (Exception, SystemExit) as error:
            advice = _ON_ARGUMENTS if isinstance(error, TypeError) else ""
            raise PlayerError.of(error, call, advice) from error

    def enter(self, side: int, seed: np.random.SeedSequence, rewards: Floats, step: float) -> Agent:
        return PythonAgent(
            *self.build(MARKS[side], seed),
            MARKS[side],
            dict(zip(OUTCOMES, rewards.tolist(), strict=True), step=step),
            tell_result=self.tell_result,
            eval_attrs=self.eval_attrs,
            samples=self.samples,
        )

    def memory(self, player: PythonAgent) -> tuple[None, Integers]:
        return None, player.visits

    def estimated(self, player: PythonAgent, count: int) -> list[bool]:
        return player.estimated[len(player.estimated) - count :]

    def files(self) -> dict[str, bytes]:
        beside = {file.name: file.read_bytes() for file in self.neighbours}
        return {self.source.file.name: self.source.code} | beside

    def doubts(self) -> list[str]:
        """Likely faults that show in its first move. Training reports an exception in full."""
        name, board, doubts = type(self.trial).__name__, [BLANK] * FIELDS, []
        if not hasattr(self.trial, "reward"):
            doubts.append(f"{name} has no method reward(self, r, board).")
        with suppress(Exception, SystemExit), redirect_stdout(io.StringIO()), watching(name):
            holders = sys.getrefcount(board)
            answer = self.trial.field(board)
            if as_move(answer) == OFF_BOARD:
                doubts.append(f"{name}.field returned {answer!r}, which is no field from 0 to 8.")
            if sys.getrefcount(board) > holders:
                doubts.append(
                    f"{name}.field keeps the board's list, which changes with every move. To "
                    "remember a position, keep a copy: list(board)."
                )
        return doubts


def _named_values(key: str, values: object) -> dict[str, object]:
    if not isinstance(values, Mapping | None):
        raise SettingError(f"{key} must hold names and values: set {key}.NAME=VALUE.")
    return dict(values or {})


def unknown_attributes(
    player: Any, namespaces: list[dict[str, Any]], names: Iterable[str]
) -> dict[str, str]:
    """Those that neither the player nor its modules have, each with a suggestion."""
    known = [name for name in chain(dir(player), *namespaces) if not name.startswith("__")]
    return {name: suggest(name, known) for name in names if name not in known}


def _traits(settings: Settings) -> Traits:
    deaf = {"rewards.loss": "without tell_result=true a Python class never hears of a loss"}
    return Traits(idle={} if settings["tell_result"] else deaf)


@having(_traits)
def python(
    *,
    source: str,
    args: Mapping[str, object] | None = None,
    eval_attrs: Mapping[str, object] | None = None,
    tell_result: bool = False,
    samples: int = SAMPLES,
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
    for name, suggestion in unknown_attributes(player, namespaces, recipe.eval_attrs).items():
        raise SettingError(
            f"eval_attrs.{name} is no attribute of {type(player).__name__} or its module."
            + suggestion
        )
    neighbours = tuple(Path(each["__file__"]) for each in namespaces[1:])
    return replace(recipe, neighbours=neighbours, trial=player)
