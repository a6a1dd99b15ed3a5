"""The params of a loop of the user's, as its run stores them."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tttlab.errors import InputError
from tttlab.formats import game_params
from tttlab.game.tables import Game
from tttlab.recording.records import flattened, one_each, require_storable
from tttlab.tracking.identity import canonical, settings_of

_LONGEST_VALUE = 6_000  # MLflow would cut off the rest
# Readers of a run take these to describe one of tttlab's own players.
_OWN_KEYS = ("agent", "agent.load", "agent.source", "opponent.load", "opponent.source")


def plain(params: object) -> dict[str, Any]:
    """A copy made of dicts, lists, numbers and text. A Hydra config's interpolations resolve."""
    if not isinstance(params, Mapping):
        raise InputError(
            f"params must be a dict such as {{'alpha': 0.1}}, not a {type(params).__name__}. "
            "For argparse's arguments or a dataclass, pass vars(…)."
        )
    return one_each((str(key), _plain_value(str(key), value)) for key, value in params.items())


def _plain_value(key: str, value: object) -> object:
    if isinstance(value, np.floating):
        return float(str(value))  # or a float32's 0.1 would become 0.10000000149011612
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if value is None or type(value) in (bool, int, float, str):
        return value
    if isinstance(value, Mapping):
        return plain(value)
    if isinstance(value, Sequence) and not isinstance(value, str):
        return [_plain_value(key, each) for each in value]
    text = os.fspath(value) if isinstance(value, os.PathLike) else str(value)
    if " at 0x" in text:
        raise InputError(
            f"The param {key} is {text}, which would read differently in every run, so that no "
            "two runs could be pooled. Give a number or a text that names it."
        )
    return text


def stored_params(name: str, seed: int, game: Game, params: dict[str, Any]) -> dict[str, str]:
    """All of the user's params but `seed` count as settings, whatever they are called."""
    # A key that ends in ._target_ is no setting, and yet it may be all that tells Adam from SGD.
    given = one_each(
        (key.replace("._target_", "._target"), text) for key, text in flattened(params).items()
    )
    if canonical(given.get("seed", str(seed))) != str(seed):
        raise InputError(
            f"params has seed={given['seed']}, but the run's seed is {seed}. Pass the seed to "
            "track, as in track(name, params, seed=…)."
        )
    stored = [("agent", name), ("seed", str(seed)), ("seeds", "1"), *game_params(game).items()]
    taken = {*_OWN_KEYS, *game_params(game)}
    settings = settings_of(given, {})
    for key, value in given.items():
        if len(value) > _LONGEST_VALUE:
            raise InputError(f"The param {key} is longer than {_LONGEST_VALUE:,} characters.")
        is_of_game = bool(game_params(game)) and key.startswith("game.")
        is_free = key in settings and key not in taken and not is_of_game
        if key != "seed":
            stored.append((key if is_free else f"params.{key}", value))
    require_storable(key for key, _ in stored)
    return one_each(stored)
