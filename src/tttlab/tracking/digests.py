"""Notices damage to a run's artifacts, by a list of their digests that is stored with them."""

import hashlib
from pathlib import Path

from tttlab.errors import InputError
from tttlab.tracking.run import DIGESTS_FILE


class DamageError(InputError):
    """An artifact is not as it was stored."""


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def listing(folder: Path) -> bytes:
    """A line for each file in `folder`, as `sha256sum --check` reads them."""
    lines = []
    for file in sorted(folder.rglob("*")):
        name = file.relative_to(folder).as_posix()
        if file.is_file() and name != DIGESTS_FILE:
            with file.open("rb") as content:
                lines.append(f"{hashlib.file_digest(content, 'sha256').hexdigest()}  {name}\n")
    return "".join(lines).encode()


def parsed(content: bytes) -> dict[str, str]:
    """The digest of each file of a listing, by its name."""
    lines = content.decode(errors="replace").split("\n")[:-1]
    return {name: digest for digest, _, name in (line.partition("  ") for line in lines)}


def has_changed(file: Path) -> bool:
    """Whether a file at the top of a run's artifacts differs from the listing beside it."""
    beside = file.with_name(DIGESTS_FILE)
    stored = parsed(beside.read_bytes()).get(file.name) if beside.is_file() else None
    return stored is not None and stored != digest_of(file.read_bytes())
