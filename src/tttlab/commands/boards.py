"""Boards as lines of text."""

from collections.abc import Sequence
from itertools import zip_longest

from tttlab.game import rules
from tttlab.game.rules import TICTACTOE


def drawn(cells: Sequence[str], width: int = 3) -> list[str]:
    return ["".join(cell.center(width) for cell in row) for row in TICTACTOE.grid(cells)]


def marked(board: str, field: int, brackets: str = "[]", mark: str | None = None) -> list[str]:
    """The board with one field in brackets."""
    cells = list(board)
    if field < len(cells):
        cells[field] = f"{brackets[0]}{mark or cells[field]}{brackets[1]}"
    return drawn(cells)


def _numbers(board: str, values: Sequence[float | None], form: str) -> list[str]:
    """A number on each field that has one, and the mark on the others."""
    cells = [
        mark if value is None else format(value, form) + ("" if mark == rules.EMPTY else f" {mark}")
        for mark, value in zip(board, values, strict=True)
    ]
    return drawn(cells, max(map(len, cells)) + 2)


def preferences(
    board: str, policy_row: Sequence[float], values: Sequence[float | None] | None
) -> list[list[str]]:
    """An agent's choices on a board, and its values if it has any."""
    shown = [
        p if p or mark == rules.EMPTY else None for mark, p in zip(board, policy_row, strict=True)
    ]
    blocks = [["its choices", *_numbers(board, shown, ".0%")]]
    if values:
        blocks.append(["its values", *_numbers(board, values, ".3g")])
    return blocks


def side_by_side(blocks: Sequence[Sequence[str]], gap: int = 3) -> str:
    widths = [max(map(len, block)) + gap for block in blocks]
    return "\n".join(
        "  "
        + "".join(line.ljust(width) for line, width in zip(lines, widths, strict=True)).rstrip()
        for lines in zip_longest(*blocks, fillvalue="")
    )
