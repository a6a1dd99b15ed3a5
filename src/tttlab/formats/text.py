"""Reads a user's text file, in the encodings and layouts that editors and spreadsheets save."""

import csv
from collections.abc import Callable
from pathlib import Path

from charset_normalizer import from_bytes

from tttlab.errors import InputError

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
_SAMPLED_LINES = 60
COMMENTS = ("# ", "```")
"""How a line begins that is no part of a table."""


def read_text(path: Path, max_megabytes: int) -> str:
    """The file's text, with every line ending as a newline."""
    try:
        with path.open("rb") as file:
            data = file.read(max_megabytes * 10**6 + 1)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error
    if len(data) > max_megabytes * 10**6:
        raise InputError(f"{path} is larger than the limit of {max_megabytes} MB.")
    # The library expects prose: by default it refuses a drawn board, and reads "# €" as cp1252.
    readings = from_bytes(data, cp_isolation=_ENCODINGS, threshold=1)
    texts = map(str, sorted(readings, key=lambda reading: reading.encoding != "utf_8"))
    if (text := next((each for each in texts if "\0" not in each), None)) is None:
        raise InputError(f"{path} is not a text file. Save it as plain text in UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")


def find_table(
    lines: list[str], score: Callable[[list[str]], int], delimiters: str = ",;\t|"
) -> tuple[int, str] | None:
    """The first line that scores as a row, and the delimiter under which the lines score most."""
    sample = [line[: csv.field_size_limit()] for line in lines[:_SAMPLED_LINES]]
    scores = {
        delimiter: [score(next(csv.reader([line], delimiter=delimiter), [])) for line in sample]
        for delimiter in delimiters
    }
    best = max(delimiters, key=lambda delimiter: sum(scores[delimiter]))
    return next(((number, best) for number, each in enumerate(scores[best]) if each), None)
