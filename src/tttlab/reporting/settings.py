"""Which settings tell configurations apart, and which they share."""

from collections import defaultdict
from collections.abc import Sequence

from tttlab.reporting.labels import Settings
from tttlab.training.training import SIDES

_TEXTS = ("code", "load", "source")  # a digest or a run's id may look like a number


def _owner(settings: Settings, key: str) -> str:
    """The player whose kind decides whether there is such a key."""
    return settings.get("opponent" if key.startswith("opponent.") else "agent", "")


def varied_settings(configurations: Sequence[Settings]) -> list[dict[str, str]]:
    """For each configuration, all its settings that another has set otherwise.

    A missing key is a difference only between players of one kind: that score has no alpha is
    said already by its name.
    """
    keys = dict.fromkeys([*SIDES, *sorted({key for each in configurations for key in each})])
    values: dict[str, set[str]] = defaultdict(set)
    lacking: dict[str, set[str]] = defaultdict(set)
    for each in configurations:
        for key in keys:
            if key in each:
                values[key].add(each[key])
            else:
                lacking[key].add(_owner(each, key))
    varied = [
        key
        for key in keys
        if len(values[key]) > 1
        or any(key in each and _owner(each, key) in lacking[key] for each in configurations)
    ]
    return [{key: each[key] for key in varied if key in each} for each in configurations]


def shared_settings(configurations: Sequence[Settings]) -> dict[str, dict[str, str]]:
    """All other settings, by who has them: "all", or the names of some players."""
    varied = {key for each in varied_settings(configurations) for key in each}
    shared: dict[str, dict[str, str]] = defaultdict(dict, all={})
    for key in sorted({key for each in configurations for key in each} - varied):
        having = [each for each in configurations if key in each]
        owners = ", ".join(sorted({_owner(each, key) for each in having}))
        shared["all" if len(having) == len(configurations) else owners][key] = having[0][key]
    return {owners: settings for owners, settings in shared.items() if settings}


def typed(key: str, text: str) -> bool | int | float | str | None:
    """The value that a setting's text stands for."""
    words = {"true": True, "false": False, "null": None}
    if text in words:
        return words[text]
    side, _, name = key.partition(".")
    if side in SIDES and name in ("", *_TEXTS):
        return text
    for kind in (int, float):
        try:
            # Python also reads 007 and 1_2, which are rather names.
            if str(number := kind(text)) == text:
                return number
        except ValueError:
            continue
    return text


def column_of(key: str, taken: Sequence[str]) -> str:
    """A param of a user's own loop may have the name of one of a table's own columns."""
    return f"params.{key}" if key in taken else key
