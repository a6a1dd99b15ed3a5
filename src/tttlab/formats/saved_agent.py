"""A trained agent as a NumPy .npz file. Rows are labelled with boards, and nothing is pickled."""

import io
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tttlab.errors import InputError
from tttlab.exact.outcomes import is_policy
from tttlab.formats import format_of, game_by_name, require_known_format
from tttlab.game.graph import Graph
from tttlab.game.naming import stored_graph
from tttlab.game.rules import Rules
from tttlab.game.tables import Game, policy_shape, tables_of
from tttlab.training.snapshot import Snapshot

_MAX_ARRAY_BYTES = 2_000_000
_MAX_LEARNT_BYTES = 2_000_000_000  # in all, as no game bounds an agent's own arrays
_LEARNT = "learnt/"


def _labels(game: Game) -> NDArray[np.bytes_]:
    if isinstance(game, Rules):
        return game.board_bytes(slice(tables_of(game).open))
    return np.array([board.encode(errors="replace") for board in game.boards])


def write_agent(snapshot: Snapshot, path: Path) -> None:
    game, version = snapshot.game, format_of(snapshot.game)
    arrays: dict[str, Any] = {"format": version, "boards": _labels(game), **vars(snapshot)}
    arrays["game"] = game.name if version > 1 else None
    arrays["graph"] = np.frombuffer(game.packed, np.uint8) if isinstance(game, Graph) else None
    arrays |= {_LEARNT + name: array for name, array in arrays.pop("learnt").items()}
    # What np.savez_compressed writes, at a level of compression that takes a third of the time.
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as file:
        for name, array in arrays.items():
            if array is not None:
                with file.open(f"{name}.npy", "w") as entry:
                    np.save(entry, array, allow_pickle=False)


def is_saved_agent(path: Path) -> bool:
    """Whether a file looks like one that tttlab has saved, and not like another program's."""
    if path.suffix.lower() != ".npz" or not path.is_file():
        return False
    with path.open("rb") as file:
        return b"format.npy" in file.read(100)  # the name of its first entry


def read_agent(content: bytes, what: str) -> Snapshot:
    try:
        with np.load(io.BytesIO(content), allow_pickle=False) as file:
            sizes = {entry.filename: entry.file_size for entry in file.zip.infolist()}
            if max(sizes["format.npy"], sizes.get("game.npy", 0)) > _MAX_ARRAY_BYTES:
                raise ValueError("a label is too large")
            require_known_format(version := int(file["format"]), what)
            name = str(file.get("game"))
            if version > 2 and sizes.pop("graph.npy") < _MAX_LEARNT_BYTES:
                game: Game = stored_graph(file["graph"].tobytes(), name)
            else:
                game = game_by_name(version, name)
            rows, moves = policy_shape(game)
            learnt = sum(sizes.pop(name) for name in list(sizes) if name.startswith(_LEARNT))
            most = rows * max(8 * moves, _labels(game).itemsize) + _MAX_ARRAY_BYTES
            if max(sizes.values()) > most or learnt > _MAX_LEARNT_BYTES:
                raise ValueError("an array is too large")
            return _snapshot(game, dict(file))
    except (InputError, MemoryError):
        raise
    except Exception as error:  # zipfile, zlib and NumPy each have errors of their own
        raise InputError(
            f"{what} is damaged. Restore it from a copy, or rerun the run's config.yaml."
        ) from error


def _snapshot(game: Game, arrays: dict[str, Any]) -> Snapshot:
    boards = _labels(game)
    order: slice | list[int] = slice(None)
    if not np.array_equal(arrays["boards"], boards):
        row_of = {board: row for row, board in enumerate(arrays["boards"].tolist())}
        order = [row_of[board] for board in boards.tolist()]
    policy = np.ascontiguousarray(arrays["policy"][order], np.float64)
    values = np.asarray(arrays["values"][order], np.float64) if "values" in arrays else None
    visits = np.asarray(arrays["visits"][order], np.int64) if "visits" in arrays else None
    sound = (
        is_policy(game, policy)
        and (values is None or (values.shape == policy.shape and values.max() < np.inf))
        and (visits is None or (visits.shape == policy.shape and visits.min() >= 0))
    )
    if not sound:
        raise ValueError("the arrays are no agent's")
    estimated, episodes = bool(arrays["estimated"]), int(arrays["episodes"])
    learnt = {k.removeprefix(_LEARNT): v for k, v in arrays.items() if k.startswith(_LEARNT)}
    return Snapshot(game, policy, values, visits, estimated, episodes, learnt)
