"""Which of a run's params are settings. Runs with the same settings are one configuration."""

from collections.abc import Mapping

from tttlab.tracking.run import SOURCE_TAG
from tttlab.training.training import SIDES

# These choose which numbers a run has, but change none of them.
_NOT_SETTINGS = ("seed", "seeds", "checkpoints", "resume", "tracking")

SEES = {side: f"{side}.sees" for side in SIDES}
"""The params with a digest of the observations and symmetries that each player uses."""

# Settings that some stored runs lack, with the value that they had there.
_LATER = {
    "fixed": {"noise": "0"},
    "tttlab.minimax": {"depth": "null"},
    "tttlab.alphazero": {"symmetry": "false", "eval_simulations": "0"},
    "tttlab.dqn": {
        "symmetry": "false",
        "replay_size": "20000",
        "target_every": "100",
        "mask_illegal": "true",
    },
}


def later_settings(params: Mapping[str, str]) -> dict[str, str]:
    return {
        f"{side}.{key}": value
        for side in SIDES
        for key, value in _LATER.get(params.get(f"{side}._target_", ""), {}).items()
    }


def canonical(text: str) -> str:
    """One spelling for each value, so that 1 and 1.0 are the same setting."""
    try:
        number = float(text)
    except ValueError:
        return {"True": "true", "False": "false", "None": "null"}.get(text, text)
    return text.removesuffix(".0") if number.is_integer() else text


def settings_of(params: Mapping[str, str], tags: Mapping[str, str]) -> dict[str, str]:
    # In a loop of the user's, `against` is a param like any other.
    aside = (*_NOT_SETTINGS, *["against"] * ("agent._target_" in params))
    settings = later_settings(params) | {
        key: canonical(value)
        for key, value in params.items()
        if key.partition(".")[0] not in aside and not key.endswith("._target_")
    }
    for side in SIDES:
        if source := tags.get(SOURCE_TAG.format(side=side)):
            settings[f"{side}.code"] = source[:7]  # an edited class is another configuration
    return settings
