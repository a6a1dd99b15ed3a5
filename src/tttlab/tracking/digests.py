"""Notices damage to a run's artifacts, by a list of their digests that is stored with them."""

import hashlib
from pathlib import Path

from tttlab.errors import InputError
from tttlab.tracking.run import DIGESTS_FILE, Run


def damaged(run: Run, name: str) -> InputError:
    return InputError(
        f"The {name} of run {run} is damaged. Restore it from a copy, or run the job again."
    )


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def seal(folder: Path) -> str | None:
    """List the files of `folder` as `sha256sum` would, and return the digest of that list."""
    lines = [
        f"{digest_of(file.read_bytes())}  {file.relative_to(folder).as_posix()}\n"
        for file in sorted(folder.rglob("*"))
        if file.is_file() and file != folder / DIGESTS_FILE
    ]
    if not lines:
        return None
    content = "".join(lines).encode(errors="replace")
    try:
        (folder / DIGESTS_FILE).write_bytes(content)
    except OSError:  # on a full disk, a run without digests is better than none
        (folder / DIGESTS_FILE).unlink(missing_ok=True)
        return None
    return digest_of(content)


def parsed(content: bytes) -> dict[str, str]:
    """The digest of each file of a listing, by its name."""
    lines = content.decode(errors="replace").split("\n")[:-1]
    return {name: digest for digest, _, name in (line.partition("  ") for line in lines)}


def changed_files(folder: Path) -> list[str]:
    """The files that are gone or changed since `folder` was sealed, if it was."""
    listing = folder / DIGESTS_FILE
    return [
        name
        for name, digest in parsed(listing.read_bytes() if listing.is_file() else b"").items()
        if not (folder / name).is_file() or digest_of((folder / name).read_bytes()) != digest
    ]


def has_changed(file: Path) -> bool:
    """Whether a file at the top of a run's artifacts differs from what the run stored."""
    return file.name in changed_files(file.parent)
