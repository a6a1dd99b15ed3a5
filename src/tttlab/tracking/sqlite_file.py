"""Looks after an SQLite store as a file: safe creation, a health check, and moved folders."""

import os
import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

from tttlab.errors import InputError

ARTIFACTS = "mlartifacts"
_BUSY_SECONDS = 60


def artifact_folder(file: Path) -> Path:
    return file.parent / ARTIFACTS


def local_path(uri: str) -> Path | None:
    """The path behind an artifact location, if it is on this machine."""
    if uri.startswith("file:"):
        return Path(url2pathname(urlparse(uri).path))
    return Path(uri) if Path(uri).is_absolute() else None


def exists(file: Path) -> bool:
    return file.exists() and (file.is_dir() or file.stat().st_size > 0)


def create(file: Path, make_tables: Callable[[Path], None]) -> None:
    """Build the store under another name, as a half-built one never opens. Hold its lock."""
    draft = file.with_name(f"{file.name}.draft")
    for leftover in (draft, draft.with_name(f"{draft.name}-journal")):
        leftover.unlink(missing_ok=True)
    try:
        make_tables(draft)
        with closing(sqlite3.connect(draft)) as database, database:
            database.execute(
                "UPDATE experiments SET artifact_location = ?", [artifact_folder(file).as_uri()]
            )
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


def check(file: Path, *, writing: bool) -> None:
    """MLflow would retry a bad file for minutes, and add its tables to someone else's database."""
    with closing(sqlite3.connect(file, timeout=_BUSY_SECONDS)) as database:
        tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
    if not {"experiments", "runs", "metrics"} <= tables:
        raise InputError(f"{file} is a database, but no MLflow store. Set another tracking.uri.")
    if writing:
        artifact_folder(file).mkdir(exist_ok=True)
        for path in (file, file.parent, artifact_folder(file)):
            if not os.access(path, os.W_OK):
                raise PermissionError(f"{path} is read-only")


def follow_move(file: Path) -> None:
    """MLflow stores absolute artifact paths. Point them at where the folder is now."""
    here = artifact_folder(file)
    if not os.access(file, os.W_OK) or not os.access(file.parent, os.W_OK):
        return
    with closing(sqlite3.connect(file, timeout=_BUSY_SECONDS)) as database, database:
        locations = database.execute("SELECT DISTINCT artifact_location FROM experiments")
        for (old,) in locations.fetchall():
            path = local_path(old or "")
            if path is None or path.name != ARTIFACTS or path == here:
                continue
            if path.is_dir() and not (here.is_dir() and any(here.iterdir())):
                continue  # the database was moved alone, and its artifacts are still there
            names = {"old": old, "new": here.as_uri()}
            database.execute(
                "UPDATE runs SET artifact_uri = :new || substr(artifact_uri, length(:old) + 1) "
                "WHERE substr(artifact_uri, 1, length(:old) + 1) = :old || '/'",
                names,
            )
            database.execute(
                "UPDATE experiments SET artifact_location = :new WHERE artifact_location = :old",
                names,
            )
