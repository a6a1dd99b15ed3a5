"""Which of a run's params are settings. Runs with the same settings are one configuration."""

from collections.abc import Mapping

from tttlab.tracking.run import SOURCE_TAG
from tttlab.training.training import SIDES

# These choose which numbers a run has, but change none of them.
_NOT_SETTINGS = ("seed", "seeds", "checkpoints", "resume", "tracking")


def canonical(text: str) -> str:
    """One spelling for each value, so that 1 and 1.0 are the same setting."""
    try:
        number = float(text)
    except ValueError:
        return {"True": "true", "False": "false", "None": "null"}.get(text, text)
    return text.removesuffix(".0") if number.is_integer() else text


def settings_of(params: Mapping[str, str], tags: Mapping[str, str]) -> dict[str, str]:
    settings = {
        key: canonical(value)
        for key, value in params.items()
        if key.partition(".")[0] not in _NOT_SETTINGS and not key.endswith("._target_")
    }
    for side in SIDES:
        if source := tags.get(SOURCE_TAG.format(side=side)):
            settings[f"{side}.code"] = source[:7]  # an edited class is another configuration
    return settings
