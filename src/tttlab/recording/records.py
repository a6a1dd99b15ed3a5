"""The params, tags and defaults that every run has, whoever drives its loop."""

import os
import re
import subprocess
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import tttlab
from tttlab.errors import InputError
from tttlab.formats import format_of
from tttlab.game.tables import Game
from tttlab.loop.code_files import PACKAGE
from tttlab.tracking.run import COMMIT_TAG, FORMAT_TAG, RIVAL_TAG, VERSION_TAG
from tttlab.training.rivals import Against

_Value = TypeVar("_Value")
_STORABLE_KEY = re.compile(r"[\w\-./ ]{1,250}")


def default_experiment() -> str:
    return os.environ.get("MLFLOW_EXPERIMENT_NAME") or "tttlab"


def one_each(entries: Iterable[tuple[str, _Value]]) -> dict[str, _Value]:
    """A dict, unless one entry would take another's place."""
    found: dict[str, _Value] = {}
    for key, value in entries:
        if key in found:
            raise InputError(f"Two settings would both be stored as {key}. Rename one of them.")
        found[key] = value
    return found


def flattened(config: Mapping[str, Any], prefix: str = "") -> dict[str, str]:
    """Each value as text, under its dotted key."""
    entries: list[tuple[str, str]] = []
    for key, value in config.items():
        if isinstance(value, dict):
            entries += flattened(value, f"{prefix}{key}.").items()
        else:
            entries.append((f"{prefix}{key}", str(value)))
    return one_each(entries)


def require_storable(keys: Iterable[str]) -> None:
    for key in keys:
        # MLflow also refuses what would be an odd path, such as a//b or ../a.
        odd_path = key.startswith("..") or not {"", ".", ".."}.isdisjoint(key.split("/"))
        if odd_path or not _STORABLE_KEY.fullmatch(key):
            raise InputError(f"The key {key!r} cannot be stored. Use letters, digits and _ only.")


def rival_tags(against: Against) -> dict[str, str]:
    """They tell whether two runs' curves of one name are against the same player."""
    return {RIVAL_TAG + name: each for name, each in against.digests.items()}


def version_tags(game: Game, loop_folder: Path | None = None) -> dict[str, str]:
    """The commit is that of a user's loop, or of the tttlab checkout, or of the working folder."""
    tags = {FORMAT_TAG: str(format_of(game)), VERSION_TAG: tttlab.__version__}
    checkout = PACKAGE.parents[1]
    folder = loop_folder or (checkout if (checkout / ".git").exists() else Path.cwd())
    return tags | {COMMIT_TAG: commit} if (commit := _git_commit(folder.absolute())) else tags


@cache
def _git_commit(folder: Path) -> str | None:
    try:
        return subprocess.run(
            ["git", "rev-parse", "HEAD"],
            cwd=folder,
            capture_output=True,
            text=True,
            check=True,
        ).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        return None
