"""Reads a user's text file, in the encodings that editors and spreadsheets save."""

import io
from pathlib import Path

from charset_normalizer import from_bytes

from tttlab.errors import InputError

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]


def read_text(path: Path, max_megabytes: int) -> str:
    """The file's text, with every line ending as a newline."""
    try:
        with path.open("rb") as file:
            data = file.read(max_megabytes * 10**6 + 1)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error
    if len(data) > max_megabytes * 10**6:
        raise InputError(f"{path} is larger than the limit of {max_megabytes} MB.")
    # The library expects prose, and with its default threshold refuses a drawn board.
    reading = from_bytes(data, cp_isolation=_ENCODINGS, threshold=1).best()
    if reading is None or "\0" in str(reading):
        raise InputError(f"{path} is not a text file. Save it as plain text in UTF-8.")
    return io.StringIO(str(reading), newline=None).read().rstrip("\x1a")
