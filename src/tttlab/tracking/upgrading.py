"""An SQLite store of an older MLflow: read through a copy, and upgraded only to be written to."""

import atexit
import os
import shutil
import sqlite3
import sys
import time
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from tttlab.errors import InputError
from tttlab.files import scratch_folder, written
from tttlab.invocation import command_line
from tttlab.tracking import schema
from tttlab.tracking.address import Address, sqlite_uri
from tttlab.tracking.library import migrate, mlflow
from tttlab.tracking.locations import follow_move
from tttlab.tracking.run import FORMAT_TAG
from tttlab.tracking.sqlite_file import connected, remove_with_journals, table_names

_COPIES = ExitStack()
atexit.register(_COPIES.close)

# Rows in any other table are models, traces or the like, which tttlab does not make.
_USED_TABLES = schema.CORE_TABLES | {
    schema.VERSION_TABLE,
    "experiment_tags",
    "latest_metrics",
    "params",
    "sqlite_stat1",
    "tags",
    "workspaces",
}


def _is_only_ours(database: sqlite3.Connection) -> bool:
    runs, ours = database.execute(
        "SELECT count(*), (SELECT count(*) FROM tags WHERE key = ?) FROM runs", [FORMAT_TAG]
    ).fetchone()
    return bool(0 < runs == ours) and not any(
        database.execute('SELECT 1 FROM "{}" LIMIT 1'.format(table.replace('"', '""'))).fetchall()
        for table in table_names(database) - _USED_TABLES
    )


def is_older(address: Address, database: sqlite3.Connection) -> bool:
    return schema.is_older(address, table_names(database), lambda q: database.execute(q).fetchall())


def is_due(address: Address, database: sqlite3.Connection, *, asked: bool) -> bool:
    """Whether to upgrade. Raises InputError where that is needed, and not tttlab's to decide."""
    assert address.file is not None
    if not is_older(address, database):
        return False
    if not all(os.access(path, os.W_OK) for path in (address.file, address.file.parent)):
        raise InputError(
            f"The store {address} is from an older MLflow, and cannot be upgraded, as it is "
            "read-only. Copy its folder, and use the copy."
        )
    if not asked and not _is_only_ours(database):
        raise InputError(
            f"The store {address} is from an older MLflow and is not tttlab's alone, so it is left "
            "as it is: after an upgrade, that MLflow could not open it. Use another store with "
            "tracking.uri or --uri. Or upgrade this one, which keeps a copy: "
            + command_line("upgrade", "--uri", address.uri)
        )
    return True


def upgrade(address: Address, file: Path, *, asked: bool) -> bool:
    """Upgrade the store if it needs that, and say so."""
    with connected(file) as database:
        if not is_due(address, database, asked=asked):
            return False
    version = mlflow().__version__  # the import takes seconds, so not while the store is locked
    if kept := _swap_in_upgraded(address, file, asked=asked):
        said = f"Upgraded {address} for MLflow {version}. The old file is kept as {kept}."
        with suppress(OSError):  # the terminal may have been closed
            print(said, file=sys.stderr)
    return kept is not None


def upgraded_copy(address: Address, file: Path) -> Path | None:
    """If the store is older, a copy to read instead, which lasts as long as this process."""
    with connected(file) as database:
        if not is_older(address, database):
            return None
        copy = _COPIES.enter_context(scratch_folder()) / "copy.db"
        with closing(sqlite3.connect(copy)) as target:
            database.backup(target)
            target.execute("PRAGMA journal_mode = DELETE")
    migrate(sqlite_uri(copy))
    with connected(copy) as upgraded:
        follow_move(file, upgraded)
    return copy


def _swap_in_upgraded(address: Address, file: Path, *, asked: bool) -> Path | None:
    """The old file's new name, or None if another process was quicker."""
    draft = Path(f"{file}.draft")
    # Closing any handle of a file ends all of a process's locks on it, so this one goes last.
    with address.locked(), file.open("rb") as original, connected(file) as database:
        # Nobody may log to the store between the copy and the swap.
        database.executescript(
            "PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT; PRAGMA wal_checkpoint;"
        )
        if not is_due(address, database, asked=asked):
            return None

        def copy_to(path: Path) -> None:
            original.seek(0)
            with path.open("wb") as copy:
                shutil.copymode(file, path)
                shutil.copyfileobj(original, copy)

        remove_with_journals(draft)
        try:
            copy_to(draft)
            migrate(sqlite_uri(draft))
            with written(kept := Path(f"{file}.old-{time.strftime('%Y%m%d-%H%M%S')}")) as path:
                copy_to(path)
            with connected(draft) as upgraded:
                # One transaction. Unlike a rename, it is safe for others who have the file open.
                upgraded.backup(database)
        finally:
            with suppress(OSError):
                remove_with_journals(draft)
    return kept
