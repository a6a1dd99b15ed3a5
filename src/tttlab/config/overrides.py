"""The key=value words of a command line, checked, and written as Hydra is to get them."""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from itertools import islice, product
from typing import NamedTuple

from hydra.core.config_loader import ConfigLoader
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import IntervalSweep, RangeSweep
from hydra.errors import HydraException

from tttlab.config.numbers import refuse_ambiguous
from tttlab.errors import InputError, suggest
from tttlab.invocation import module_line
from tttlab.recording.records import flattened

GROUPS = ("game", "agent", "opponent", "rewards", "experiment")
MAX_JOBS = 10_000

# Hydra's grammar would refuse a path with an accent, and read the run id 12e45 as a number.
_ONE_TEXT = re.compile(r"tracking\.(uri|experiment|run_name|tags\..*)|hydra\.(run|sweep)\.dir")
_TEXTS = re.compile(r"(agent|opponent|game)\.(source|load)")
_EXTRAS = {"ray": "ray", "submitit": "slurm", "optuna": "optuna"}


class Word(NamedTuple):
    text: str
    choices: list[str]  # a word for each of its values, or for each end of an interval
    is_interval: bool = False


Words = dict[str, Word]
"""By key. Of two words with the same key, the later counts."""


def quoted(text: str) -> str:
    """`text` as a string in Hydra's grammar, where only backslashes before a quote are doubled."""
    return "'" + re.sub(r"(\\*)('|$)", lambda m: m[1] * 2 + ("\\'" if m[2] else ""), text) + "'"


def key_of(word: str) -> str:
    return word.partition("=")[0].lstrip("+~")


def _for_hydra(word: str) -> str:
    prefixed, equals, value = word.partition("=")
    key = key_of(word)
    if word.startswith("~"):
        return word
    if not equals:
        raise InputError(f"{word!r} is not of the form key=value. Put no spaces around the =.")
    if not _ONE_TEXT.fullmatch(key):
        refuse_ambiguous(key, value)
    if value != "null" and not value.startswith(("'", '"')):
        if _ONE_TEXT.fullmatch(key):
            value = quoted(value)
        elif _TEXTS.fullmatch(key):
            value = ",".join(map(quoted, value.split(",")))
    if key in GROUPS:
        return f"{key}={value}"
    if key.startswith("hydra") or "@" in key:
        return f"{prefixed}={value}"
    # With ++ Hydra accepts any key, so that all unknown keys are refused in one place, later.
    return f"++{key}={value}"


def _require_option(word: str, name: str, options: list[str]) -> None:
    key = key_of(word)
    if name.strip("'\"") in options or (key, name) == ("experiment", "null"):
        return
    if key.startswith("hydra") and (extra := _EXTRAS.get(name.partition("_")[0])):
        install = module_line("pip", "install", f".[{extra}]")
        raise InputError(f"{word} needs an extra. In the clone, run: {install}")
    raise InputError(
        f"{key} must be one of {', '.join(options)}, not {name or 'nothing'}."
        + suggest(name, options)
    )


def _read(word: str, loader: ConfigLoader, options_of: Callable[[str], list[str]]) -> Word:
    key, text = key_of(word), _for_hydra(word)
    try:
        override = OverridesParser.create(loader).parse_overrides([text])[0]
    except HydraException as error:
        raise InputError(
            f"{word!r} cannot be read. If the value is text with special characters, quote it "
            f"twice: \"{key}='some text'\"."
        ) from error
    value = override.value()
    if not override.is_sweep_override():
        values = [] if override.is_delete() else [override.get_value_element_as_str()]
    elif isinstance(value, IntervalSweep):
        values = [str(value.start), str(value.end)]
    elif isinstance(value, RangeSweep) and not value.step:
        raise InputError(f"{word} has a step of 0. Write range(start,stop,step) with another.")
    elif not (values := list(islice(override.sweep_string_iterator(), MAX_JOBS + 1))):
        raise InputError(f"{word} holds no values.")
    if len(values) > 1 and key.startswith("hydra"):
        raise InputError(f"{key} holds for the whole sweep, so it can have only one value.")
    if key in (*GROUPS, "hydra/launcher", "hydra/sweeper"):
        for name in values:
            _require_option(word, name, options_of(key))
    choices = [f"{override.get_key_element()}={each}" for each in values]
    return Word(text, choices or [text], isinstance(value, IntervalSweep))


def read_words(
    words: list[str], loader: ConfigLoader, options_of: Callable[[str], list[str]]
) -> Words:
    return {key_of(word): _read(word, loader, options_of) for word in words}


def with_params(params: dict[str, str], key: str, word: str) -> dict[str, str]:
    """A sweeper's params after a word that sets the one with this key, or else the whole."""
    value = word.partition("=")[2]
    if key:
        others = {name: each for name, each in params.items() if name != key}
        return others if word.startswith("~") else others | {key: value.strip("'\"")}
    with suppress(HydraException):
        whole = OverridesParser.create().parse_override(f"params={value or 'null'}").value()
        if isinstance(whole, dict | None):
            return params | flattened(whole) if whole else {}
    raise InputError(f"{word} cannot be read. Write +hydra.sweeper.params.KEY=a,b for each key.")


def grid_size(words: Words) -> int:
    if key := next((key for key in words if words[key].is_interval), None):
        raise InputError(
            f"{key} has an interval, which needs -m hydra/sweeper=optuna. For a grid, write a,b,c "
            "or range(start,stop,step)."
        )
    return within_limit(math.prod(len(word.choices) for word in words.values()))


def grid(words: Words) -> list[list[str]]:
    grid_size(words)
    return [list(chosen) for chosen in product(*(word.choices for word in words.values()))]


def within_limit(jobs: int) -> int:
    if jobs > MAX_JOBS:
        raise InputError(
            f"A sweep may have at most {MAX_JOBS:,} jobs. For many seeds use seeds=N, which runs "
            "them in one job."
        )
    return jobs
