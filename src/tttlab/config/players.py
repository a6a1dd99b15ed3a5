"""The `agent` and `opponent` sections of a config: checking them, and building their players."""

import inspect
from collections.abc import Callable
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import tttlab
from tttlab import checks
from tttlab.agents.interface import parts
from tttlab.agents.python.recipe import PythonClass
from tttlab.errors import InputError, SettingError, suggest
from tttlab.loop.code_files import outside_files
from tttlab.training.plan import MAX_SEED, MAX_SEEDS
from tttlab.training.replicate import Entrant, learns
from tttlab.training.training import SIDES, check_pairing

Section = dict[str, Any]

SELF = "self"
_LOADING: Section = {"load": None, "load_seed": None, "load_side": "agent", "frozen": False}


class UnknownSettingError(InputError):
    """A key that the chosen agent does not have."""


def player_name(section: Section) -> str:
    return str(section["_target_"]).rpartition(".")[2]


def _factory(side: str, section: Section) -> Callable[..., Any]:
    target = section.get("_target_")
    module, _, name = str(target).rpartition(".")
    if not module:
        raise InputError(f"{side}._target_ must name a function, as in my_agent.my_agent.")
    try:
        factory = getattr(import_module(module), name)
        inspect.signature(factory)
    except Exception as error:  # importing runs the user's code
        raise InputError(
            f"{side}._target_ is {target}, which cannot be imported: {type(error).__name__}: "
            f"{error}. Keep its file in the working directory or in the --config-dir."
        ) from error
    return factory  # type: ignore[no-any-return]


def build_player(side: str, section: Section) -> Entrant | None:
    """A new, untrained player. None stands for opponent=self."""
    if section["_target_"] == SELF:
        return None
    factory = _factory(side, section)
    settings = {key: value for key, value in section.items() if key not in ("_target_", *_LOADING)}
    try:
        player: Entrant = factory(**settings)
    except SettingError as error:
        raise InputError(f"{side}.{error}") from error
    except Exception as error:  # a factory may be the user's code
        raise InputError(f"{section['_target_']} raised {type(error).__name__}: {error}") from error
    check_pairing(player, player)
    return player


# A module is imported once, so an edit during a sweep must not change what is recorded of it.
_as_imported = cache(Path.read_bytes)


def own_code(player: Entrant | None) -> dict[str, bytes]:
    """The user's own files that the player runs, by name."""
    if isinstance(player, PythonClass):
        beside = {file.name: file.read_bytes() for file in player.neighbours}
        return {player.source.file.name: player.source.code} | beside
    classes: list[Any] = [type(part) for part in parts(player)]
    return {file.name: _as_imported(file) for file in outside_files(*classes)}


def _settings_of(factory: Callable[..., Any]) -> Section:
    return {
        name: None if parameter.default is parameter.empty else parameter.default
        for name, parameter in inspect.signature(factory).parameters.items()
    }


def _refuse_unknown(side: str, section: Section, known: Section) -> None:
    for key in section:
        if key not in known:
            owners = [
                name
                for name in tttlab.__all__
                if inspect.isfunction(factory := vars(tttlab).get(name))
                and factory.__module__.startswith("tttlab.agents")
                and key in _settings_of(factory)
            ]
            has = ", ".join(name for name in known if name != "_target_") or "none"
            advice = suggest(str(key), known)
            if owners:
                advice = f" It is a setting of {', '.join(owners)}."
            elif key in _LOADING:
                advice = f" Choose the kind of learner too, as in {side}=qlearn {side}.load=latest."
            elif player_name(section) == "python" and not advice:
                advice = f" To pass it to your class, write {side}.args.{key}."
            raise UnknownSettingError(
                f"{side}.{key} is not a setting of {player_name(section)}.{advice}\n"
                f"Its settings: {has}."
            )


def checked_section(side: str, section: object) -> Section:
    """The section with every default filled in, once a player has been built from it."""
    if not isinstance(section, dict):
        raise InputError(
            f"{side} is a config group. In YAML, choose it under `defaults:` with "
            f"`- override /{side}: {section}`."
        )
    if side == "opponent" and section.get("_target_") == SELF:
        for key in section.keys() - {"_target_"}:
            raise InputError(f"opponent.{key} cannot be set with opponent=self. Set agent.{key}.")
        return section

    complete = {"_target_": section.get("_target_"), **_settings_of(_factory(side, section))}
    _refuse_unknown(side, section, complete | _LOADING)
    if not learns(build_player(side, complete | section)):
        _refuse_unknown(side, section, complete)
        return complete | section

    complete |= _LOADING | section
    if complete["load"] is not None:
        checks.text(f"{side}.load", complete["load"], 500)
    if complete["load_seed"] is not None:
        last = MAX_SEED + MAX_SEEDS
        complete["load_seed"] = checks.whole(f"{side}.load_seed", complete["load_seed"], 0, last)
    checks.one_of(f"{side}.load_side", complete["load_side"], SIDES)
    checks.flag(f"{side}.frozen", complete["frozen"])
    return complete
