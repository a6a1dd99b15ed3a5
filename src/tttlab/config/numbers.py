"""Refuses numbers that people and parsers read differently, as they are typed or saved."""

import re

from tttlab.errors import InputError

_COUNT = re.compile(r"(.*[._])?(episodes|window|checkpoints|swap_every|seeds?|samples)")
_POINT_AS_THOUSANDS = re.compile(r"(?<![\w.])[1-9]\d{0,2}(\.\d{3})+(?![\w.])")
_COMMA_IN_NUMBER = re.compile(r"(^|[,\[(])-?\d+,0\d+($|[,\])])")
_OCTAL_OR_BASE_60 = re.compile(r"[-+]?(0[\d_]+|\d[\d_]*(:[0-5]?\d)+(\.\d*)?)")


def refuse_ambiguous(key: str, written: str) -> None:
    if _COMMA_IN_NUMBER.search(written):
        raise InputError(
            f"{key}={written} would be read as several values. Write thousands as 20000 or "
            "20_000, and decimals with a point."
        )
    if _COUNT.fullmatch(key) and (found := _POINT_AS_THOUSANDS.search(written)):
        raise InputError(
            f"{key}: the point in {found[0]} may mark thousands or decimals. Write thousands as "
            "20000 or 20_000."
        )


def refuse_ambiguous_in_yaml(key: str, written: str) -> None:
    if _OCTAL_OR_BASE_60.fullmatch(written):
        raise InputError(
            f"{key}: YAML reads {written} as another number. Write it with no leading zero or "
            "colon, or in quotes if it is a text."
        )
    refuse_ambiguous(key, written)
