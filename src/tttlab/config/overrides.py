"""The key=value words of a command line, checked, and expanded into one list for each job."""

import math
import re
from itertools import islice, product

from hydra.core.config_loader import ConfigLoader
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException

from tttlab.errors import InputError, suggest

GROUPS = ("agent", "opponent", "rewards", "experiment")
MAX_JOBS = 10_000

# Hydra's grammar would refuse a path with an accent, and read the run id 12e45 as a number.
_ONE_TEXT = re.compile(r"tracking\.(uri|experiment)")
_TEXTS = re.compile(r"(agent|opponent)\.(source|load)")
_COMMA_IN_NUMBER = re.compile(r"(^|[,\[])-?\d+,0\d+($|[,\]])")

Overrides = dict[str, str]
"""By key, the override as Hydra is to get it."""


def quoted(text: str) -> str:
    """`text` as a string in Hydra's grammar, where only backslashes before a quote are doubled."""
    return "'" + re.sub(r"(\\*)('|$)", lambda m: m[1] * 2 + ("\\'" if m[2] else ""), text) + "'"


def _for_hydra(word: str) -> str:
    key, equals, value = word.partition("=")
    if word.startswith("~"):
        return word
    if not equals:
        raise InputError(f"{word!r} is not of the form key=value. Put no spaces around the =.")
    bare = key.lstrip("+")
    if _COMMA_IN_NUMBER.search(value) and not _ONE_TEXT.fullmatch(bare):
        raise InputError(
            f"{word} would be read as several values. Write thousands as 20000 or 20_000, and "
            "decimals with a point."
        )
    if value != "null" and not value.startswith(("'", '"')):
        if _ONE_TEXT.fullmatch(bare):
            value = quoted(value)
        elif _TEXTS.fullmatch(bare):
            value = ",".join(map(quoted, value.split(",")))
    if bare.startswith(("hydra.", "hydra/")) or "@" in bare:
        return f"{key}={value}"
    # With ++ Hydra accepts any key, so that all unknown keys are refused in one place, later.
    return f"{bare}={value}" if bare in GROUPS else f"++{bare}={value}"


def _choices(word: str, loader: ConfigLoader) -> tuple[str, list[str]]:
    try:
        override = OverridesParser.create(loader).parse_overrides([_for_hydra(word)])[0]
    except HydraException as error:
        key = word.partition("=")[0]
        raise InputError(
            f"{word!r} cannot be read. If the value is text with special characters, quote it "
            f"twice: \"{key}='some text'\"."
        ) from error
    key = override.key_or_group
    if override.is_delete() and override.value() is None:
        return key, [word]
    if not override.is_sweep_override():
        values = [override.get_value_element_as_str()]
    elif override.is_discrete_sweep():
        values = list(islice(override.sweep_string_iterator(), MAX_JOBS + 1))
    else:
        raise InputError(f"{word} is no list of values. Write a,b,c or range(start,stop,step).")
    if not values:
        raise InputError(f"{word} holds no values.")
    if key in GROUPS:
        options = loader.get_group_options(key)
        for value in values:
            if value.strip("'\"") not in options and (key, value) != ("experiment", "null"):
                raise InputError(
                    f"{key} must be one of {', '.join(options)}, not {value or 'nothing'}."
                    + suggest(value, options)
                )
    return key, [f"{override.get_key_element()}={value}" for value in values]


def expand(words: list[str], loader: ConfigLoader, *, multirun: bool) -> list[Overrides]:
    """Every combination of the values. Of two words with the same key, the later counts."""
    choices = dict(_choices(word, loader) for word in words)
    for key, options in choices.items():
        if len(options) > 1 and not multirun:
            raise InputError(
                f"{key} has several values. Add --multirun to sweep over them. If you meant one "
                "number, write it with no comma, as in 20000 or 0.5."
            )
        if len(options) > 1 and key.startswith("hydra"):
            raise InputError(f"{key} holds for the whole sweep, so it can have only one value.")
    check_job_count(math.prod(map(len, choices.values())))
    return [dict(zip(choices, chosen, strict=True)) for chosen in product(*choices.values())]


def check_job_count(count: int) -> None:
    if count > MAX_JOBS:
        raise InputError(
            f"A sweep may have at most {MAX_JOBS:,} jobs. For many seeds use seeds=N, which runs "
            "them in one job."
        )
