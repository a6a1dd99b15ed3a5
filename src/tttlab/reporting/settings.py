"""Which settings tell configurations apart, and which they share."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from tttlab.agents.qlearn import qlearn
from tttlab.agents.traits import defaults_of
from tttlab.reporting.labels import Settings
from tttlab.training.training import SIDES

_TEXTS = ("code", "sees", "load", "source")  # a digest or a run's id may look like a number
# What a user's rule or class gets from tttlab. Its other settings are its own.
_INHERITED = {
    *defaults_of(qlearn),
    *(
        "load",
        "load_seed",
        "load_side",
        "frozen",
        "code",
        "sees",
        "tell_result",
        "samples",
        "eval_attrs",
    ),
}


def _owner(settings: Settings, key: str) -> str:
    """The player whose kind decides whether there is such a key."""
    return settings.get("opponent" if key.startswith("opponent.") else "agent", "")


def _keys(configurations: Sequence[Settings]) -> list[str]:
    return sorted({key for each in configurations for key in each})


def _values(configurations: Sequence[Settings], key: str) -> dict[str, set[str | None]]:
    """The values that each kind of player has for a key, with None for lacking it."""
    values = defaultdict(set)
    for each in configurations:
        values[_owner(each, key)].add(each.get(key))
    return values


def varied_keys(configurations: Sequence[Settings]) -> list[str]:
    """The settings that two configurations have set otherwise, the players first.

    A missing key is a difference only between players of one kind: that score has no alpha is
    said already by its name.
    """

    def varies(key: str) -> bool:
        having = [values for values in _values(configurations, key).values() if values != {None}]
        return len(set().union(*having)) > 1

    return [key for key in dict.fromkeys([*SIDES, *_keys(configurations)]) if varies(key)]


def telling_keys(configurations: Sequence[Settings]) -> set[tuple[str, str]]:
    """The settings that labels show, each with the kind of player for which they do.

    A player's setting tells only among players of its kind, or else an epsilon that a rule never
    reads would be in its label. Where kinds differ, a user's rule also shows its own settings.
    """
    varied, telling = varied_keys(configurations), set()
    for key in _keys(configurations):
        side, _, name = key.partition(".")
        values = _values(configurations, key)
        for each in configurations:
            kind = _owner(each, key)
            if side in SIDES and name:
                is_own = f"{side}.code" in each and name.partition(".")[0] not in _INHERITED
                tells = len(values[kind]) > 1 or (side in varied and is_own)
            else:
                tells = key in varied
            if tells:
                telling.add((kind, key))
    return telling


def told(settings: Settings, telling: set[tuple[str, str]]) -> dict[str, str]:
    """Those of a configuration's settings that are among the `telling_keys`, the players first."""
    keys = [key for key in dict.fromkeys([*SIDES, *sorted(settings)]) if key in settings]
    return {key: settings[key] for key in keys if (_owner(settings, key), key) in telling}


def shared_settings(configurations: Sequence[Settings]) -> dict[str, dict[str, str]]:
    """The settings that do not vary among players of a kind, by who has them: "all", or kinds."""
    shared: dict[str, dict[str, str]] = defaultdict(dict, all={})
    for key in _keys(configurations):
        values = _values(configurations, key)
        for value in sorted({each[key] for each in configurations if key in each}):
            kinds = sorted(kind for kind in values if values[kind] == {value})
            if len(kinds) == len(values):
                shared["all"][key] = value
            elif kinds and key not in SIDES:
                shared[", ".join(kinds)][key] = value
    return {kinds: settings for kinds, settings in shared.items() if settings}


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


def in_order(key: str, texts: Iterable[str]) -> list[str]:
    """A setting's values: numbers by their size, and then words."""

    def place(text: str) -> tuple[bool, float, str]:
        is_number = isinstance(value := typed(key, text), int | float) and value == value
        return not is_number, float(value) if is_number and value else 0, text

    return sorted(set(texts), key=place)


def column_of(key: str, taken: Sequence[str]) -> str:
    """A param of a user's own loop may have the name of one of a table's own columns."""
    return f"params.{key}" if key in taken else key
