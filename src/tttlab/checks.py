"""Checks of single settings. Each returns the value in one fixed type, so 1 and 1.0 are alike."""

import re
from collections.abc import Sequence
from numbers import Real
from typing import cast

from tttlab.errors import SettingError, suggest

MAX_EPISODES = 10**10
MAX_REWARD = 10**6
_MEANT_AS_NO_TEXT = re.compile(r"(?i)[-+]?[\d.,_]*\d(e[-+]?\d+)?|true|false")


def _refusal(key: str, allowed: str, value: object) -> str:
    shown = repr(value)
    refusal = f"{key} must be {allowed}, not {shown if len(shown) <= 40 else shown[:40] + '…'}."
    if isinstance(value, str) and _MEANT_AS_NO_TEXT.fullmatch(value.strip()):
        refusal += " That is a text: write it with no quotes, decimal comma or leading zero."
    return refusal


def _within(value: object, low: float, high: float) -> float | None:
    if isinstance(value, bool) or not isinstance(value, Real):
        return None
    comparable = cast(float, value)
    return float(comparable) if low <= comparable <= high else None  # NaN is in no range


def number(key: str, value: object, low: float, high: float, *, otherwise: str = "") -> float:
    checked = _within(value, low, high)
    if checked is None:
        raise SettingError(_refusal(key, f"a number from {low:,} to {high:,}{otherwise}", value))
    return checked


def step_size(key: str, value: object, *, otherwise: str = "") -> float:
    checked = _within(value, 0, 1)
    if not checked:
        raise SettingError(_refusal(key, f"a number above 0 and at most 1{otherwise}", value))
    return checked


def reward(key: str, value: object) -> float:
    return number(key, value, -MAX_REWARD, MAX_REWARD)


def whole(key: str, value: object, low: int, high: int) -> int:
    checked = _within(value, low, high)
    if checked is None or not checked.is_integer():
        raise SettingError(_refusal(key, f"a whole number from {low:,} to {high:,}", value))
    return int(cast(float, value))  # as a float, a large seed would be rounded


def flag(key: str, value: object) -> bool:
    if not isinstance(value, bool):
        raise SettingError(_refusal(key, "true or false", value))
    return value


def one_of(key: str, value: object, options: Sequence[str]) -> str:
    if not isinstance(value, str) or value not in options:
        allowed = f"{', '.join(options[:-1])} or {options[-1]}"
        raise SettingError(_refusal(key, allowed, value) + suggest(str(value), options))
    return value


def text(key: str, value: object, longest: int) -> str:
    if not isinstance(value, str) or not value.strip() or len(value) > longest:
        raise SettingError(_refusal(key, f"a text of 1 to {longest:,} characters", value))
    return value
