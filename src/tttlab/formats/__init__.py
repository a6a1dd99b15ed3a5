"""The files that tttlab reads and writes."""

from tttlab.errors import InputError

FORMAT = 1
"""The version of all that a run stores. A change needs a new number and a reader for the old."""


def require_known_format(version: int, what: str) -> None:
    if version > FORMAT:
        raise InputError(
            f"{what} is in format {version}, and this tttlab reads up to format {FORMAT}. "
            "Upgrade tttlab to open it."
        )
