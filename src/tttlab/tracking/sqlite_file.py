"""What tttlab does to an SQLite store by itself, where MLflow is unsafe or slow."""

import errno
import gzip
import math
import os
import sqlite3
import time
import uuid
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from operator import attrgetter
from pathlib import Path

from tttlab.errors import LabError
from tttlab.files import written
from tttlab.tracking.run import Point
from tttlab.tracking.schema import current_revision

ARTIFACTS = "mlartifacts"
BUSY_SECONDS = 60
_POINT_COLUMNS = {"key", "value", "timestamp", "step", "run_uuid", "is_nan"}
_POINT = "(key, value, timestamp, step, run_uuid, is_nan) VALUES (?1, ?2, ?3, ?4, ?5, 0)"


def artifact_folder(file: Path) -> Path:
    return file.parent / ARTIFACTS


def exists(file: Path) -> bool:
    return file.exists() and (file.is_dir() or file.stat().st_size > 0)


@contextmanager
def connected(file: Path) -> Iterator[sqlite3.Connection]:
    """Commits at the end."""
    file.stat()  # SQLite would create a file that is gone
    with closing(sqlite3.connect(file, timeout=BUSY_SECONDS)) as database, database:
        yield database


def table_names(database: sqlite3.Connection) -> set[str]:
    rows = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
    return {name for (name,) in rows}


def require_writable(*paths: Path) -> None:
    """For a path that does not exist yet, the nearest folder that does."""
    for path in paths:
        found = next(each for each in (path, *path.parents) if each.exists())
        if found != path and not found.is_dir():
            raise NotADirectoryError(errno.ENOTDIR, "it is no folder", str(found))
        if not os.access(found, os.W_OK):
            raise PermissionError(errno.EACCES, "it is read-only", str(found))


def remove_with_journals(file: Path) -> None:
    """SQLite would apply a journal that was left behind to the next file of that name."""
    for ending in ("", "-journal", "-wal", "-shm"):
        Path(f"{file}{ending}").unlink(missing_ok=True)


def empty_store(make_tables: Callable[[str], object]) -> bytes:
    """MLflow takes seconds to make its tables, so they are kept beside Python's own caches."""
    cached = Path(__file__).with_name("__pycache__") / f"empty-{current_revision()}.db.gz"
    with suppress(OSError, EOFError, zlib.error):
        if content := gzip.decompress(cached.read_bytes()):
            return content
    name = f"file:{uuid.uuid4().hex}?mode=memory&cache=shared"
    with closing(sqlite3.connect(name, uri=True)) as database:
        make_tables(f"sqlite:///{name}&uri=true")
        database.execute("UPDATE experiments SET artifact_location = ''")
        database.commit()
        content = database.serialize()
    with suppress(LabError), written(cached) as draft:
        draft.write_bytes(gzip.compress(content, 1))
    return content


def create(file: Path, empty: bytes) -> None:
    """The store appears whole, as a half-built one never opens. Hold its lock."""
    remove_with_journals(file)
    with written(file) as draft:
        draft.write_bytes(empty)
        with connected(draft) as database:
            database.execute(
                "UPDATE experiments SET artifact_location = ?1, creation_time = ?2, "
                "last_update_time = ?2",
                [artifact_folder(file).as_uri(), int(time.time() * 1000)],
            )


def add_points(file: Path, run_id: str, points: Sequence[Point]) -> bool:
    """Write the rows that MLflow would, at a fraction of its cost. False if that is left to it."""
    if not all(math.isfinite(point.value) for point in points):
        return False
    latest: dict[str, Point] = {}
    for point in sorted(points, key=attrgetter("step", "timestamp", "value")):
        latest[point.key] = point
    with connected(file) as database:
        for table in ("metrics", "latest_metrics"):  # a later MLflow may change them
            if {
                row[1] for row in database.execute(f"PRAGMA table_info({table})")
            } != _POINT_COLUMNS:
                return False
        database.execute("PRAGMA foreign_keys = ON")
        database.executemany(
            f"INSERT INTO metrics {_POINT} ON CONFLICT DO NOTHING",
            [(*point, run_id) for point in points],
        )
        database.executemany(
            f"INSERT INTO latest_metrics {_POINT} ON CONFLICT (key, run_uuid) DO UPDATE "
            "SET (value, timestamp, step, is_nan) = (?2, ?3, ?4, 0) "
            "WHERE (?4, ?3, ?2) > (step, timestamp, value)",
            [(*point, run_id) for point in latest.values()],
        )
    return True
