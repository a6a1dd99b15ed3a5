"""Errors whose message is all that a user needs. Commands print them with no traceback."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches


class LabError(Exception):
    """A failure with a known cause."""


class InputError(LabError, ValueError):
    """Bad input, refused before anything is stored."""


class SettingError(InputError):
    """A bad setting. The message starts with its key, so that a caller can prefix the group."""


class KeywordError(InputError, TypeError):
    """A keyword that a function does not take."""


def describe(error: BaseException) -> str:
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
