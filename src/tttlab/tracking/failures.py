"""Turns what goes wrong with a store into its cause and its mend."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from tttlab.errors import LabError
from tttlab.tracking.address import Address

_NEARLY_FULL_BYTES = 1_000_000


class StoreError(LabError):
    def __init__(self, message: str, *, passing: bool = False, disk_full: bool = False) -> None:
        super().__init__(message)
        self.passing = passing  # waiting may help
        self.disk_full = disk_full


@contextmanager
def unless_away() -> Iterator[None]:
    """Skip the rest of a step if the store is away, but not if it is broken."""
    try:
        yield
    except StoreError as error:
        if not error.passing:
            raise


def _is_full(address: Address) -> bool:
    try:
        folder = address.file.parent if address.file else None
        return folder is not None and shutil.disk_usage(folder).free < _NEARLY_FULL_BYTES
    except OSError:
        return False


def explain(error: Exception, address: Address) -> StoreError:
    text = address.redact(str(error))
    detail = (text.strip().splitlines() or [type(error).__name__])[0][:200].rstrip(".")

    def says(*phrases: str) -> bool:
        return any(phrase in text.lower() for phrase in phrases)

    if says("disk is full", "no space left", "quota exceeded", "file too large") or _is_full(
        address
    ):
        return StoreError(
            f"The disk that holds {address} is full. Earlier runs are safe. Free some space.",
            disk_full=True,
        )
    if says("out-of-date database schema", "can't locate revision"):
        return StoreError(
            f"The store {address} is from another version of MLflow. If that one is newer, "
            "upgrade MLflow. If it is older, keep a copy of the store and run: "
            f'mlflow db upgrade "{address.redact(address.uri)}"'
        )
    if isinstance(error, ImportError):
        return StoreError(
            f"{address} needs a database driver: {detail}. For PostgreSQL, run "
            'pip install ".[postgres]" in the clone and start the URI with postgresql+psycopg2://.'
        )
    if says("not a database", "malformed"):
        return StoreError(
            f"The store {address} is damaged or no SQLite database. Restore it from a copy, or "
            "move it away to start a new one."
        )
    if address.file:
        return StoreError(
            f"The store {address} cannot be used: {detail}. Check its path and permissions, or "
            "set another tracking.uri.",
            passing=says("locked"),
        )
    if says(
        "code 401", "code 403", "authentication failed", "permission_denied", "unauthenticated"
    ):
        return StoreError(f"{address} refused the credentials. Check the user name and password.")
    if says("connection", "timed out", "timeout"):
        detail = "it does not answer"
    return StoreError(
        f"The store {address} cannot be reached: {detail}. Start it, or correct tracking.uri.",
        passing=not says("invalid_parameter_value"),
    )
