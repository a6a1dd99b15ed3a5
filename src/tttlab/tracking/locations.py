"""Where an SQLite store's artifacts are. MLflow records absolute paths, and folders move."""

import shutil
import sqlite3
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

from tttlab.tracking.sqlite_file import ARTIFACTS, artifact_folder, connected

# The location of an experiment that was made in MLflow's UI. Only its server can resolve that.
SERVED = "mlflow-artifacts:"
_REPOINT = "UPDATE runs SET artifact_uri = ? WHERE run_uuid = ?"


def local_path(uri: str) -> Path | None:
    """The path behind an artifact location, if it is on this machine."""
    if uri.startswith("file:"):
        return Path(url2pathname(urlparse(uri).path))
    return Path(uri) if Path(uri).is_absolute() else None


def _beside(file: Path, run_id: str) -> Path:
    return artifact_folder(file) / run_id / "artifacts"


def _has_files(folder: Path) -> bool:
    return folder.is_dir() and any(folder.iterdir())


def _belongs_beside(uri: str, run_id: str) -> bool:
    """Any other location is one that the store's owner has chosen."""
    return uri.startswith(SERVED) or uri.endswith(f"/{ARTIFACTS}/{run_id}/artifacts")


def folder_of(file: Path, run_id: str, uri: str) -> Path | None:
    if _has_files(_beside(file, run_id)):  # a read-only store cannot be told that it has moved
        return _beside(file, run_id)
    if uri.startswith(SERVED):  # where `mlflow server` in the store's folder puts them
        return artifact_folder(file) / url2pathname(urlparse(uri).path.lstrip("/"))
    return local_path(uri)


def put_beside(file: Path, run_id: str, source: Path) -> bool:
    """Copy a run's artifacts to beside the store, unless its experiment wants them elsewhere."""
    with connected(file) as database:
        rows = database.execute("SELECT artifact_uri FROM runs WHERE run_uuid = ?", [run_id])
        uri = next((uri for (uri,) in rows.fetchall()), "")
        if not _belongs_beside(uri, run_id):
            return False
        folder = _beside(file, run_id)
        for each in filter(Path.is_file, source.rglob("*")):
            (copy := folder / each.relative_to(source)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(each, copy)
        if uri != folder.as_uri():
            database.execute(_REPOINT, [folder.as_uri(), run_id])
    return True


def follow_move(file: Path, database: sqlite3.Connection) -> None:
    """Point each run whose files are beside the store at them, for MLflow's own tools."""
    here = artifact_folder(file).as_uri()
    elsewhere = database.execute(
        "SELECT run_uuid, artifact_uri, experiment_id FROM runs "
        "WHERE artifact_uri != ? || '/' || run_uuid || '/artifacts'",
        [here],
    )
    for run_id, uri, experiment_id in elsewhere.fetchall():
        if _belongs_beside(uri, run_id) and _has_files(folder := _beside(file, run_id)):
            database.execute(_REPOINT, [folder.as_uri(), run_id])
            database.execute(
                "UPDATE experiments SET artifact_location = ? "
                "WHERE experiment_id = ? AND artifact_location LIKE ?",
                [here, experiment_id, f"%/{ARTIFACTS}"],
            )
