"""Finds the nine cells in whatever a table uses as its key."""

import ast
import re
from functools import lru_cache
from typing import Any

import numpy as np

from tttlab.bots.conventions import move_name
from tttlab.game.tictactoe import FIELDS

Key = tuple[tuple[Any, ...], tuple[Any, ...]]
"""The nine cells, and what else the key holds, such as a move or the mark of the mover."""

_NUMPY_CALL = re.compile(r"(?:np\.\w+|array)(\()|,\s*dtype=\w+")
_NUMBER = re.compile(r"[-+]?(?:\d+[.,]?\d*|\.\d+)(?:[eE][-+]?\d+)?")
_QUOTED_OR_WORD = re.compile(r"'([^']*)'|\"([^\"]*)\"|(-?\d+\.?\d*|\w+)")
_CELL = r"(-1|[XOxo\d\s._*#-])"
_BESIDE = r"(?:[\s_:|,;-]*(.{1,8}))?"
_RUN = re.compile(_CELL * FIELDS + _BESIDE)
_ROWS = re.compile(r"[|/\n ]".join([_CELL * 3] * 3) + _BESIDE)
_BYTE_TYPES: dict[int, tuple[type, ...]] = {
    FIELDS: (np.int8,),
    2 * FIELDS: (np.int8,),
    4 * FIELDS: (np.int32, np.float32),
    8 * FIELDS: (np.int64, np.float64),
}


@lru_cache(maxsize=4096)
def literal(text: str) -> Any:
    """What a cell of text stands for: a number, a container, or else itself."""
    bare = text.strip()
    if _NUMBER.fullmatch(bare):
        number = float(bare.replace(",", "."))
        return int(number) if number.is_integer() and bare.lstrip("+-").isdigit() else number
    if bare.lower() in ("inf", "-inf", "nan"):
        return float(bare)
    if bare.startswith(("[", "{", "array(", "np.")) or bare == "None" or re.match(r"\(.*,", bare):
        try:
            return ast.literal_eval(_NUMPY_CALL.sub(r"\1", bare))
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            numbers = bare.strip("[]").split()  # NumPy prints no commas
            if numbers and all(map(_NUMBER.fullmatch, numbers)):
                return [float(number) for number in numbers]
    return text


def _cell(cell: Any) -> Any:
    """1, 1.0 and "1" are one mark."""
    if isinstance(cell, str):
        cell = literal(cell)
        return cell.strip() or " " if isinstance(cell, str) else _cell(cell)
    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell


def _flat(key: Any) -> list[Any]:
    if hasattr(key, "tolist"):
        key = key.tolist()
    return [c for part in key for c in _flat(part)] if isinstance(key, list | tuple) else [key]


def _text_parts(text: str) -> list[Any] | None:
    if text.lstrip()[:1] in tuple("(["):
        words = _QUOTED_OR_WORD.findall(_NUMPY_CALL.sub("", text))
        parts = ["".join(word) for word in words]
        return [c for part in parts for c in (len(part) >= FIELDS and _text_parts(part)) or [part]]
    for separator in (",", ";", "|", None):
        parts = text.split(separator)
        if len(parts) >= FIELDS and len(text) > FIELDS + 2:
            return parts
    for candidate in (text, text.strip().strip("'\"")):
        # Dashes are empty fields, unless nine cells can only be had by reading -1.
        is_cells = re.fullmatch(f"{_CELL}*", candidate) or len(set(candidate)) <= 3
        if len(candidate) == FIELDS and is_cells:
            return list(candidate)
        if run := _ROWS.fullmatch(candidate) or _RUN.fullmatch(candidate):
            return [part for part in run.groups() if part is not None]
    return None


def _parts(key: Any) -> list[Any] | None:
    if isinstance(key, str):
        return _text_parts(key)
    if isinstance(key, bytes):
        arrays = [np.frombuffer(key, kind).tolist() for kind in _BYTE_TYPES.get(len(key), ())]
        return next((cells for cells in arrays if set(cells) <= {-1, 0, 1, 2}), None)
    if not isinstance(key, list | tuple | np.ndarray):
        return None
    if len(key) in (2, 3):
        for n, part in enumerate(key):  # a board beside a move or a mark, in either order
            if len(cells := _parts(part) or ()) in (FIELDS, 2 * FIELDS):
                return [*cells, *_flat([*key[:n], *key[n + 1 :]])]
    return _flat(key)


def _mark_and_move(part: Any) -> tuple[Any, ...]:
    both = isinstance(part, str) and re.fullmatch(r"([XOxo])[\s_:|,;-](\d)", part)
    return both.groups() if both else (part,)


def split_key(key: Any) -> Key | None:
    parts = _parts(key)
    if parts is None or len(parts) < FIELDS:
        return None
    if len(parts) >= 2 * FIELDS:  # PettingZoo's planes: the mover's marks, then the other's
        planes = [_cell(part) for part in parts[: 2 * FIELDS]]
        if not all(type(each) is int and each in (0, 1) for each in planes):
            return None
        cells = [own - other for own, other in zip(planes[::2], planes[1::2], strict=True)]
        parts = [*cells, *parts[2 * FIELDS :]]
    cells = [_cell(part) for part in parts[:FIELDS]]
    if not all(isinstance(cell, str | int | None) for cell in cells):
        return None
    beside = [each for part in parts[FIELDS:] for each in _mark_and_move(part)]
    rest = [_cell(part) if move_name(part) is None else move_name(part) for part in beside]
    return tuple(cells), tuple(_flat(rest))


def base_three(index: int) -> tuple[int, ...]:
    """The first field is the highest digit."""
    return tuple(index // 3 ** (FIELDS - 1 - field) % 3 for field in range(FIELDS))
