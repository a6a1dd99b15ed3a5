"""A game's words, and its boards as lines of text."""

from collections.abc import Sequence
from itertools import zip_longest

from tttlab.game.rules import EMPTY, Rules
from tttlab.game.solver import seat_value


def proof_name(game: Rules) -> str:
    """What a policy is called that keeps the game's value."""
    return "optimal" if seat_value(game, 0) else "unbeatable"


def move_noun(game: Rules) -> str:
    return "column" if game.gravity else "field"


def drawn(game: Rules, cells: Sequence[str]) -> list[str]:
    width = max(map(len, cells)) + 2
    return ["".join(cell.center(width) for cell in row) for row in game.grid(cells)]


def with_move(game: Rules, board: str, move: int, brackets: str = "[]") -> list[str]:
    """The board after a move, with its field in brackets. An invalid move leaves it as it is."""
    after = game.after(board, move) if move in game.legal_moves(board) else board
    cells = [f" {mark} " for mark in after]
    if move < game.moves:
        field = game.field_of(board, move)
        cells[field] = after[field].join(brackets)
    return ["".join(row) for row in game.grid(cells)]


def _numbers(game: Rules, board: str, values: Sequence[float | None], form: str) -> list[str]:
    """Each move's number on the field that it takes, and the marks on the others."""
    cells = list(board)
    for move, value in enumerate(values):
        if value is not None:
            field = game.field_of(board, move)
            cells[field] = f"{value:{form}} {board[field].strip(EMPTY)}".strip()
    return drawn(game, cells)


def preferences(
    game: Rules, board: str, chances: Sequence[float], values: Sequence[float | None] | None
) -> list[list[str]]:
    """An agent's choices on a board, and its values if it has any."""
    legal = game.legal_moves(board)
    shown = [chance if chance or move in legal else None for move, chance in enumerate(chances)]
    blocks = [["its choices", *_numbers(game, board, shown, ".0%")]]
    if values:
        blocks.append(["its values", *_numbers(game, board, values, ".3g")])
    return blocks


def side_by_side(blocks: Sequence[Sequence[str]], gap: int = 3) -> str:
    widths = [max(map(len, block)) + gap for block in blocks]
    return "\n".join(
        "  "
        + "".join(line.ljust(width) for line, width in zip(lines, widths, strict=True)).rstrip()
        for lines in zip_longest(*blocks, fillvalue="")
    )
