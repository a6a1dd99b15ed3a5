"""Refuses a store that cannot be used, before MLflow sees it.

MLflow takes seconds to import, retries a bad store for minutes, adds its tables to someone else's
database, and upgrades an older store in place.
"""

import os
from pathlib import Path

from tttlab.errors import InputError
from tttlab.invocation import module_line
from tttlab.tracking import schema, sqlite_file, upgrading
from tttlab.tracking.address import Address
from tttlab.tracking.failures import damaged_store, explained

_PROBE_SECONDS = 5
_SCANNED_BYTES = 20_000_000  # a larger file would take too long to search for damage


def precheck(address: Address, *, writing: bool = True) -> None:
    """Changes nothing. A store that passes may still have to be created or upgraded."""
    with explained(address):
        if address.file:
            _check_file(address, address.file, writing)
        elif address.is_server:
            _check_server(address)
        else:
            _check_database(address, writing)


def may_refuse(address: Address, experiment: str) -> bool:
    """Whether the store must be opened to learn if it takes runs into this experiment."""
    if not (address.file and sqlite_file.exists(address.file)):
        return not address.file
    with explained(address), sqlite_file.connected(address.file) as database:
        query = "SELECT 1 FROM experiments WHERE name = ? AND lifecycle_stage = 'deleted'"
        return bool(database.execute(query, [experiment]).fetchall())


def _no_store(address: Address) -> InputError:
    return InputError(
        f"There is no store at {address}. Train first, go to the folder where you did, or "
        "name the store with --uri or MLFLOW_TRACKING_URI."
    )


def _check_file(address: Address, file: Path, writing: bool) -> None:
    if sqlite_file.exists(file):
        with sqlite_file.connected(file) as database:
            if upgrading.is_older(address, database) and writing:
                upgrading.is_due(address, database, asked=False)
            # What can still be read of a damaged store may be read.
            scanning = writing and file.stat().st_size < _SCANNED_BYTES
            if scanning and database.execute("PRAGMA quick_check(1)").fetchall() != [("ok",)]:
                raise damaged_store(address)
    elif not writing:
        raise _no_store(address)
    if writing:
        sqlite_file.require_writable(file, file.parent, sqlite_file.artifact_folder(file) / "run")


def _check_server(address: Address) -> None:
    import requests

    setting = os.environ.get
    insecure = setting("MLFLOW_TRACKING_INSECURE_TLS", "").lower() in ("true", "1")
    answer = requests.get(
        f"{address.uri}/health",
        timeout=_PROBE_SECONDS,
        verify=not insecure and (setting("MLFLOW_TRACKING_SERVER_CERT_PATH") or True),
        cert=setting("MLFLOW_TRACKING_CLIENT_CERT_PATH") or None,
    )
    if answer.status_code >= 500:  # a proxy may hide this page, or want credentials for it
        answer.raise_for_status()


def _check_database(address: Address, writing: bool) -> None:
    import sqlalchemy

    options = {} if address.uri.startswith("mssql") else {"connect_timeout": _PROBE_SECONDS}
    engine = sqlalchemy.create_engine(
        address.uri, connect_args=options, poolclass=sqlalchemy.NullPool
    )
    with engine.connect() as database:
        tables = set(sqlalchemy.inspect(database).get_table_names())
        if not tables & {*schema.CORE_TABLES, schema.VERSION_TABLE}:
            if not writing:
                raise _no_store(address)
        elif schema.is_older(address, tables, lambda sql: database.exec_driver_sql(sql).all()):
            raise InputError(  # tttlab cannot copy a database, so it never upgrades one
                f"The store {address} is from an older MLflow, and is left as it is: after an "
                "upgrade, that MLflow could not open it. Back it up, and run with its full URI: "
                + module_line("mlflow", "db", "upgrade", "URI", MLFLOW_DISABLE_TELEMETRY="true")
            )
