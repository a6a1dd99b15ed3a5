"""What others need to know about a kind of agent. Each agent's own file says it."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar, cast

from tttlab.errors import naming_typos
from tttlab.game.rules import TICTACTOE
from tttlab.game.tables import Game

Settings = Mapping[str, Any]
_Factory = TypeVar("_Factory", bound=Callable[..., object])


@dataclass(frozen=True)
class Traits:
    hears_rewards: bool = True
    may_err: bool = True  # it can choose a taken field
    idle: Mapping[str, str] = field(default_factory=dict)  # settings and rewards.KEYs, with why


def having(traits: Traits | Callable[[Settings], Traits]) -> Callable[[_Factory], _Factory]:
    """Declare the traits of a factory's agents, which may depend on their settings.

    The factory then also names a misspelt setting.
    """

    def declare(factory: _Factory) -> _Factory:
        vars(factory)["traits"] = traits
        return cast(_Factory, naming_typos(factory))

    return declare


def takes_game(factory: Callable[..., object]) -> bool:
    parameter = inspect.signature(factory).parameters.get("game")
    return parameter is not None and (
        parameter.default in (parameter.empty, None, TICTACTOE.name)
        or isinstance(parameter.default, Game)
    )


def defaults_of(factory: Callable[..., object]) -> dict[str, Any]:
    """A factory's settings, with None for one that has no default. The game is none of them."""
    return {
        name: None if parameter.default is parameter.empty else parameter.default
        for name, parameter in inspect.signature(factory).parameters.items()
        if name != "game" or not takes_game(factory)
    }


def traits_of(factory: Callable[..., object], settings: Settings) -> Traits:
    traits = getattr(factory, "traits", Traits())
    return traits if isinstance(traits, Traits) else traits(defaults_of(factory) | dict(settings))
