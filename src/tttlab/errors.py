"""Errors whose message is all that a user needs. Commands print them with no traceback."""

import functools
import inspect
from collections.abc import Callable, Collection, Iterable
from difflib import get_close_matches
from typing import ParamSpec, TypeVar

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


class LabError(Exception):
    """A failure with a known cause."""


class InputError(LabError, ValueError):
    """Bad input, refused before anything is stored."""


class SettingError(InputError):
    """A bad setting. The message starts with its key, so that a caller can prefix the group."""


class KeywordError(InputError, TypeError):
    """A keyword that a function does not take."""


def describe(error: BaseException) -> str:
    if isinstance(error, MemoryError):
        return f"There is too little memory. Use a smaller game, or fewer seeds. {error}".rstrip()
    return str(error) if isinstance(error, LabError) else f"{type(error).__name__}: {error}"


def suggest(word: str, known: Iterable[str]) -> str:
    """Return " Did you mean …?" if a known word is close, and nothing otherwise."""
    close = get_close_matches(word, list(known), n=1)
    return f" Did you mean {close[0]}?" if close else ""


def refuse_unknown_keywords(function: str, given: Iterable[str], known: Collection[str]) -> None:
    for name in given:
        if name not in known:
            raise KeywordError(
                f"{function} has no setting {name}.{suggest(name, known)} "
                f"Its settings: {', '.join(known) or 'none'}."
            )


def naming_typos(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Make a misspelt keyword an InputError that offers the right one."""
    known = [name for name in inspect.signature(function).parameters if name != "self"]

    @functools.wraps(function)
    def checked(*args: _Arguments.args, **keywords: _Arguments.kwargs) -> _Result:
        refuse_unknown_keywords(function.__qualname__.removesuffix(".__init__"), keywords, known)
        return function(*args, **keywords)

    return checked
