"""Turns what goes wrong with a store into its cause and its fix, by types and codes."""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tttlab.errors import LabError
from tttlab.files import NO_ROOM
from tttlab.invocation import module_line
from tttlab.tracking.address import Address

_NEARLY_FULL_BYTES = 1_000_000
_POSTGRES_DISK_FULL = "53100"
_LASTING_CODES = ("INVALID_PARAMETER_VALUE", "RESOURCE_DOES_NOT_EXIST")  # of MLflow's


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


@contextmanager
def explained(address: Address) -> Iterator[None]:
    try:
        yield
    except (LabError, MemoryError):
        raise
    except Exception as error:  # from MLflow, SQLAlchemy, requests, sqlite3 or the system
        raise _explain(_Causes(error, address), address) from None


def damaged_store(address: Address) -> StoreError:
    return StoreError(
        f"The store {address} is damaged or no SQLite database. Restore it from a copy, or "
        "move it away to start a new one."
    )


class _Causes:
    """An error and those that led to it. MLflow wraps every library's error in its own."""

    def __init__(self, error: BaseException, address: Address) -> None:
        self._address = address
        self.errors = [error]
        while (cause := error.__cause__ or error.__context__) and cause not in self.errors:
            if isinstance(cause, LabError):  # an earlier failure, during whose handling this arose
                break
            self.errors.append(error := cause)

    def of_type(self, *kinds: type[BaseException]) -> Any:
        return next((error for error in self.errors if isinstance(error, kinds)), None)

    def codes(self, attribute: str) -> set[Any]:
        return {getattr(error, attribute, None) for error in self.errors} - {None}

    def words(self, error: BaseException | None = None) -> str:
        error = error or self.errors[0]
        text = str(error)
        if isinstance(error, OSError) and error.filename:
            text = f"{error.filename}: {error.strerror}"
        lines = self._address.redact(text).strip().splitlines() or [type(error).__name__]
        return lines[0][:300].rstrip(".")


def _explain(causes: _Causes, address: Address) -> StoreError:
    sqlite_codes = {code & 0xFF for code in causes.codes("sqlite_errorcode")}  # less their details
    if sqlite_codes & {sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT}:
        return damaged_store(address)
    if (
        causes.codes("errno").intersection(NO_ROOM)
        or sqlite3.SQLITE_FULL in sqlite_codes
        or _POSTGRES_DISK_FULL in causes.codes("pgcode") | causes.codes("sqlstate")
        or _is_full(address)
    ):
        return StoreError(
            f"The disk that holds {address} is full. Earlier runs are safe. Free some space.",
            disk_full=True,
        )
    if sqlite_codes & {sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED}:
        return StoreError(
            f"The store {address} is locked by another program. Close that, or let it finish.",
            passing=True,
        )
    if address.file:
        return StoreError(
            f"The store {address} cannot be used: {causes.words(causes.of_type(sqlite3.Error))}. "
            "Check its path and permissions, or set another tracking.uri."
        )
    return (_of_server if address.is_server else _of_database)(causes, address)


def _is_full(address: Address) -> bool:
    """On a full disk SQLite may report only that it cannot open or write its journal."""
    try:
        folder = address.file.parent if address.file else None
        return folder is not None and shutil.disk_usage(folder).free < _NEARLY_FULL_BYTES
    except OSError:
        return False


def _of_database(causes: _Causes, address: Address) -> StoreError:
    from sqlalchemy.exc import DBAPIError, InterfaceError, OperationalError

    if missing := causes.of_type(ImportError):
        return StoreError(
            f"{address} needs a database driver: {causes.words(missing)}. For PostgreSQL, start "
            "the URI with postgresql+psycopg2:// and run: "
            + module_line("pip", "install", "psycopg2-binary")
        )
    # The drivers give no code for a failed connection, so their words must tell the user why.
    failure = causes.of_type(DBAPIError)
    return StoreError(
        f"The store {address} cannot be used: {causes.words(failure and failure.orig)}. "
        "Check that it runs, and the address and credentials in tracking.uri.",
        passing=isinstance(failure, InterfaceError | OperationalError),
    )


def _of_server(causes: _Causes, address: Address) -> StoreError:
    from requests import exceptions

    if causes.of_type(exceptions.SSLError):
        return StoreError(
            f"No secure connection to {address} came about: {causes.words(causes.errors[-1])}. "
            "Check MLFLOW_TRACKING_SERVER_CERT_PATH and MLFLOW_TRACKING_CLIENT_CERT_PATH.",
            passing=True,  # a connection that breaks off looks the same
        )
    if causes.of_type(
        exceptions.ConnectionError, exceptions.Timeout, exceptions.ChunkedEncodingError
    ):
        return StoreError(
            f"The store {address} cannot be reached: it does not answer. Start it, or correct "
            "tracking.uri.",
            passing=True,
        )
    status = _http_status(causes)
    if status in (401, 403):
        return StoreError(f"{address} refused the credentials. Check the user name and password.")
    return StoreError(
        f"{address} answers, but with an error: "
        f"{f'HTTP {status}, ' if status else ''}{causes.words(causes.errors[-1])}. "
        "See the server's own log, and check that tracking.uri names an MLflow server.",
        passing=not causes.codes("error_code").intersection(_LASTING_CODES),
    )


def _http_status(causes: _Causes) -> int | None:
    """None where only the error's own words hold it."""
    from requests.exceptions import HTTPError

    if (failure := causes.of_type(HTTPError)) and failure.response is not None:
        return int(failure.response.status_code)
    first: Any = causes.errors[0]
    # MLflow gives this code to whatever has none, unless a server sent it.
    coded = hasattr(first, "json") or causes.codes("error_code") - {"INTERNAL_ERROR"}
    return int(first.get_http_status_code()) if coded and hasattr(first, "error_code") else None
