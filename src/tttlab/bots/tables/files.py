"""Opens a saved table as plain Python containers and arrays. Nothing in the file is run."""

import ast
import collections
import csv
import io
import json
import pickle
import re
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import numpy as np

from tttlab.bots.tables.entries import ARRAY_SIZES, CODES
from tttlab.bots.tables.keys import literal, split_key
from tttlab.errors import InputError
from tttlab.formats.text import COMMENTS, find_table, read_text
from tttlab.game.tictactoe import FIELDS

MAX_MEGABYTES = 50
_PICKLES = (".pkl", ".pickle", ".p", ".joblib")
SUFFIXES = (".csv", ".tsv", ".txt", ".json", ".npy", ".npz", *_PICKLES)


def _array_of(content: bytes, kind: Any, shape: Any, order: Any, axes: Any = None) -> Any:
    array = np.frombuffer(content, kind).reshape(shape, order="F" if order == "F" else "C")
    return array.transpose(axes) if order == "K" else array


def _scalar(kind: Any, content: bytes | str) -> Any:
    raw = content.encode("latin1") if isinstance(content, str) else content
    return (np.frombuffer(raw, kind)[0] if raw else kind.type()).item()


def _stand_in(name: str) -> type:
    """Takes the place of code in a pickle. An object of it is a dict of its attributes."""

    def new(cls: Any, *arguments: object) -> Any:
        if arguments:
            raise InputError(
                f"it holds {name}, and only plain data and NumPy are read from a pickle. Save "
                "the table alone, with pickle.dump(dict(table), file)"
            )
        return dict.__new__(cls)

    methods = {"__new__": new, "__setstate__": dict.update, "__hash__": object.__hash__}
    return type(name, (dict,), methods)


def _defaultdict(factory: Any = None) -> dict[Any, Any]:
    return collections.defaultdict(factory) if factory in (int, float) else {}


_PLAIN: dict[str, Any] = {
    **{f"builtins.{kind.__name__}": kind for kind in (dict, list, set, frozenset, int, float)},
    "collections.defaultdict": _defaultdict,
    "collections.OrderedDict": collections.OrderedDict,
    "collections.Counter": collections.Counter,
    "_codecs.encode": lambda text, encoding: text.encode("latin1"),
    "numpy.dtype": np.dtype,
    "numpy.core.multiarray._reconstruct": lambda *_: np.empty(0),  # its state fills it
    "numpy.core.multiarray.scalar": _scalar,
    "numpy.core.numeric._frombuffer": _array_of,
}


def _unpickled(file: IO[bytes]) -> Any:
    class JoblibArray(list[Any]):
        def __setstate__(self, state: dict[str, Any]) -> None:
            """joblib puts the numbers straight after this in the file."""
            if state.get("numpy_array_alignment_bytes"):
                file.read(ord(file.read(1)))
            content = file.read(state["dtype"].itemsize * int(np.prod(state["shape"])))
            self.extend(_array_of(content, state["dtype"], state["shape"], state["order"]))

    allowed = _PLAIN | {"joblib.numpy_pickle.NumpyArrayWrapper": JoblibArray}

    class PlainUnpickler(pickle.Unpickler):
        def find_class(self, module: str, name: str) -> Any:
            key = f"{module}.{name}".replace("._core.", ".core.").replace("__builtin__", "builtins")
            return allowed.get(key) or _stand_in(f"{module}.{name}")

    table = PlainUnpickler(file, encoding="latin1").load()
    return np.array(table) if isinstance(table, JoblibArray) else table


def _npy(file: IO[bytes]) -> Any:
    """`np.save` of a dict pickles it."""
    npy = np.lib.format
    is_first = npy.read_magic(file) == (1, 0)
    shape, _, kind = (npy.read_array_header_1_0 if is_first else npy.read_array_header_2_0)(file)
    if kind.hasobject:
        return _unpickled(file).tolist()
    _require_small(kind.itemsize * np.prod(shape, dtype=float))
    file.seek(0)
    return npy.read_array(file)


def _npz(file: IO[bytes]) -> dict[str, Any]:
    with zipfile.ZipFile(file) as archive:
        _require_small(sum(entry.file_size for entry in archive.infolist()))
        return {Path(name).stem: _npy(archive.open(name)) for name in archive.namelist()}


def _require_small(size: float) -> None:
    if size > MAX_MEGABYTES * 10**6:
        raise InputError(f"it is larger than the limit of {MAX_MEGABYTES} MB")


def _compressed(file: IO[bytes]) -> Any:
    """A pickle under zlib or gzip, as joblib writes it."""
    content = zlib.decompressobj(wbits=47).decompress(file.read(), MAX_MEGABYTES * 10**6 + 1)
    _require_small(len(content))
    return _unpickled(io.BytesIO(content))


_BINARY = {b"\x93NUMPY": _npy, b"PK\x03\x04": _npz, b"\x80": _unpickled}
_BINARY |= dict.fromkeys([b"\x1f\x8b", b"x\x01", b"x^", b"x\x9c", b"x\xda"], _compressed)


def is_binary(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(6)
    is_archive = start.startswith(b"PK") and path.suffix.lower() != ".npz"  # a spreadsheet, say
    return path.suffix.lower() in _PICKLES or (start.startswith(tuple(_BINARY)) and not is_archive)


def open_binary(path: Path) -> Any:
    try:
        _require_small(path.stat().st_size)
        content = path.read_bytes()
        read = next((f for magic, f in _BINARY.items() if content.startswith(magic)), _unpickled)
        return read(io.BytesIO(content))
    except InputError as error:
        raise InputError(f"{path} is not read: {error}.") from error
    except Exception as error:  # pickle, zipfile and NumPy each have many errors of their own
        raise InputError(f"{path} is damaged, or is no table: {error}.") from error


def open_text(path: Path) -> Any:
    """JSON, a printed dict, an array, or the rows of a CSV file."""
    text = read_text(path, MAX_MEGABYTES).strip("\n")
    is_json = path.suffix.lower() == ".json"
    if is_json or text.lstrip().startswith("{"):
        try:
            return json.loads(text)
        except (ValueError, RecursionError) as error:
            try:
                return ast.literal_eval(text.strip())
            except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                raise InputError(f"{path} is not valid JSON: {error}.") from error
    lines = text.split("\n")
    if len(lines) == CODES:  # as np.savetxt writes an array
        with suppress(ValueError):
            if (array := np.loadtxt(line.replace(",", " ") for line in lines)).size in ARRAY_SIZES:
                return array
    try:
        return _csv_rows(lines, path)
    except csv.Error as error:
        raise InputError(f"{path} cannot be read as a table: {error}.") from error


def _data_score(row: list[str]) -> int:
    """0 unless it holds a board, in one cell or in nine. Each value in it adds a little."""
    is_number = [isinstance(literal(cell), int | float) for cell in row]
    has_marks = sum(len(cell.strip()) < 2 for cell in row) >= FIELDS and any(is_number[FIELDS:])
    if len(row) > 1 and (sum(is_number) >= FIELDS or has_marks or any(map(split_key, row[:3]))):
        return 1000 + sum(not isinstance(literal(cell), str) for cell in row)
    return 0


def _is_remark(column: list[str]) -> bool:
    """Whether a column is empty, or holds words."""
    return all(
        re.search(r"[^\W\d]{2}", cell) and literal(cell) == cell and not split_key(cell)
        for cell in filter(None, column)
    )


def _csv_rows(lines: list[str], path: Path) -> list[Any]:
    """Without titles, blank rows and empty columns. Under a header, each row is a dict."""
    lines = [row for row in dict.fromkeys(lines) if row.strip() and not row.startswith(COMMENTS)]
    if not (found := find_table(lines, _data_score) or find_table(lines, _data_score, ": ")):
        raise InputError(
            f"{path} has no header, and no row with a board. It needs the columns board,move or "
            f"board,p0,…,p{FIELDS - 1}."
        )
    rows = [row for row in csv.reader(lines, delimiter=found[1]) if "".join(row).strip()]
    start = next((number for number, row in enumerate(rows) if _data_score(row)), 0)
    width = max(map(len, rows[start:]))
    rows = [row + [""] * (width - len(row)) for row in rows]
    last_nine = [cell.strip() for cell in rows[start] if cell.strip()][-FIELDS:]
    if last_nine in ([*"012345678"], [*"123456789"]):  # the fields, as a header
        start += 1
    header = rows[start - 1] if start and len(set(rows[start - 1])) > 1 else [""] * width
    body = [row for row in rows[start:] if row != header]
    names = [name.strip() for name in header]
    used = [n for n in range(width) if not _is_remark([row[n] for row in body])]
    if len({names[n] for n in used}) < len(used):
        return [[row[n] for n in used] for row in body]
    return [{names[n]: row[n] for n in used} for row in body]
