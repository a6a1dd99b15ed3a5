"""A trained agent as a NumPy .npz file. Rows are labelled with boards, and nothing is pickled."""

import io
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from tttlab.errors import InputError
from tttlab.exact.outcomes import is_policy
from tttlab.formats import FORMAT, require_known_format
from tttlab.game.tables import LEGAL, OPEN_BOARDS
from tttlab.training.snapshot import Snapshot

_BOARDS = np.array(OPEN_BOARDS, "S")
_MAX_ARRAY_BYTES = 2_000_000


def write_agent(snapshot: Snapshot, path: Path) -> None:
    arrays: dict[str, Any] = {"format": FORMAT, "boards": _BOARDS, **vars(snapshot)}
    # What np.savez_compressed writes, at a level of compression that takes a third of the time.
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as file:
        for name, array in arrays.items():
            if array is not None:
                with file.open(f"{name}.npy", "w") as entry:
                    np.save(entry, array, allow_pickle=False)


def read_agent(content: bytes, what: str) -> Snapshot:
    try:
        with np.load(io.BytesIO(content), allow_pickle=False) as file:
            if any(entry.file_size > _MAX_ARRAY_BYTES for entry in file.zip.infolist()):
                raise ValueError("an array is too large")
            require_known_format(int(file["format"]), what)
            return _snapshot(dict(file))
    except InputError:
        raise
    except Exception as error:  # zipfile, zlib and NumPy each have errors of their own
        raise InputError(
            f"{what} is damaged. Restore it from a copy, or rerun the run's config.yaml."
        ) from error


def _snapshot(arrays: dict[str, Any]) -> Snapshot:
    row_of = {board: row for row, board in enumerate(arrays["boards"].tolist())}
    order = [row_of[board] for board in _BOARDS.tolist()]
    policy = arrays["policy"][order].astype(np.float64)
    values = arrays["values"][order].astype(np.float64) if "values" in arrays else None
    visits = arrays["visits"][order].astype(np.int64) if "visits" in arrays else None
    sound = (
        is_policy(policy)
        and (values is None or (values.shape == LEGAL.shape and (values < np.inf).all()))
        and (visits is None or (visits.shape == LEGAL.shape and (visits >= 0).all()))
    )
    if not sound:
        raise ValueError("the arrays are no agent's")
    return Snapshot(policy, values, visits, bool(arrays["estimated"]), int(arrays["episodes"]))
