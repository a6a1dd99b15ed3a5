"""Files that appear whole or not at all, and temporary folders that do not outlive a kill."""

import errno
import os
import shutil
import tempfile
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from tttlab.errors import InputError, LabError

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_SCRATCH = "tttlab-scratch-"


@contextmanager
def written(path: Path) -> Iterator[Path]:
    """Yield a draft with the same suffix, which takes the place of `path` if all goes well."""
    try:
        if path.exists() and not path.is_file():
            yield path  # such as /dev/stdout or a pipe, which must not be replaced
        else:
            with _drafted(Path(os.path.realpath(path))) as draft:
                yield draft
    except BrokenPipeError:
        raise
    except OSError as error:
        kind = LabError if error.errno in NO_ROOM else InputError
        raise kind(f"{path} cannot be written: {error.strerror or error}.") from error


@contextmanager
def _drafted(path: Path) -> Iterator[Path]:
    if path.exists() and not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, "it is read-only")
    if not path.parent.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".draft-{uuid.uuid4().hex[:8]}{path.suffix}")
    try:
        draft.touch()
        if path.exists():
            shutil.copymode(path, draft)
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())  # a network disk may only now say that it is full
        draft.replace(path)
    finally:
        with suppress(OSError):
            draft.unlink()


def write_files(files: Mapping[str, bytes], folder: Path) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Yield a temporary folder. Those that killed processes left behind are removed first."""
    home = Path(tempfile.gettempdir())
    for lock in home.glob(f"{_SCRATCH}*.lock"):
        with suppress(OSError), _claimed(lock.with_suffix("")):  # in use, or another user's
            pass
    with _claimed(home / f"{_SCRATCH}{uuid.uuid4().hex}", seconds=-1) as folder:
        folder.mkdir(mode=0o700)
        yield folder


@contextmanager
def _claimed(folder: Path, seconds: float = 0) -> Iterator[Path]:
    """Hold the folder's lock, which ends with its process, and remove both afterwards."""
    lock = folder.with_suffix(".lock")
    with FileLock(lock, timeout=seconds):
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)
            with suppress(OSError):  # Windows removes it on release
                lock.unlink()
