"""The files in a folder that are to be graded, and those that are not."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from tttlab.commands.terminal import say
from tttlab.errors import InputError
from tttlab.players import Target
from tttlab.players.resolver import BUILT_IN, PACKED, SAVED, SUFFIXES, TABLES, split_file

_SHEET_HEADER = b"target,first_win,"
_LISTED = 20
_NO_WORK = ("__pycache__", "__MACOSX", "mlartifacts", "node_modules")


def _is_empty_package(path: Path) -> bool:
    return path.name == "__init__.py" and path.is_file() and not path.stat().st_size


def _files_in(folder: Path, skipped: Path | None) -> Iterator[Path]:
    """Also those in its folders, as each student's work may have one."""
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or path.name in _NO_WORK or _is_empty_package(path):
            continue
        if not path.is_dir() or path.is_symlink() or not any(path.iterdir()):
            yield path
        elif not (path / "pyvenv.cfg").exists() and path.resolve() != skipped:
            yield from _files_in(path, skipped)


def _is_sheet(path: Path) -> bool:
    """Whether --out wrote it."""
    if not (path.is_file() and os.access(path, os.R_OK)):
        return False
    with path.open("rb") as file:
        return _SHEET_HEADER in file.read(40)


def _bots_in(folder: Path, feedback: Path | None, *, programs_only: bool) -> list[str]:
    left_out = (*SAVED, *(TABLES if programs_only else ()))
    suffixes = [each for each in SUFFIXES if each not in left_out]
    files = [
        path for path in _files_in(folder, feedback and feedback.resolve()) if not _is_sheet(path)
    ]
    bots = [p for p in files if p.suffix.lower() in suffixes and p.name != "requirements.txt"]
    if not bots:
        raise InputError(
            f"{folder} holds no file that ends in any of {' '.join(suffixes)}. Name other files "
            "one by one."
        )
    # Beside a student's bot, a report is no news. Without one, it may be all that was handed in.
    homes = {home for path in bots for home in path.parents} - {folder}
    alone = [path for path in files if path not in bots and path.parent not in homes]
    packed = [path for path in alone if path.suffix.lower() in (*PACKED, *SAVED)]
    if others := [str(path) for path in alone if path not in packed]:
        more = f", and {len(others) - _LISTED:,} more" if len(others) > _LISTED else ""
        say(f"Passed over, as neither a program nor a table: {', '.join(others[:_LISTED])}{more}.")
    return list(map(str, sorted(bots + packed)))


def expanded(
    names: list[str], out: Path | None, feedback: Path | None, *, programs_only: bool
) -> list[str]:
    """The targets, with each folder's files in its place."""
    targets = []
    for name in names:
        if name in ("latest", *BUILT_IN) or not os.path.isdir(name):  # noqa: PTH112
            targets.append(name)
        else:
            targets += _bots_in(Path(name), feedback, programs_only=programs_only)
    graded = [file[0].resolve() for name in targets if (file := split_file(name))]
    if out and out.resolve() in graded:
        raise InputError(f"--out would replace {out}, which is to be graded. Name another file.")
    if feedback and any(path.parent == feedback.resolve() for path in graded):
        raise InputError(f"--feedback names {feedback}, which holds a bot. Name another folder.")
    return targets


def helpers(targets: Mapping[str, Target]) -> set[Path]:
    """The modules and data files that these targets use, beside their own files."""
    return {
        (file[0].parent / relative).resolve()
        for name, target in targets.items()
        if (file := split_file(name))
        for relative in target.files
        if relative != file[0].name
    }
