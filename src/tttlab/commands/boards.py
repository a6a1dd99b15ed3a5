"""A game's words, and its positions as lines of text. Marks in a row are drawn as a grid."""

from collections.abc import Sequence
from itertools import zip_longest

from tttlab.game.rules import EMPTY, MARKS, Rules
from tttlab.game.solver import seat_value
from tttlab.game.tables import SEATS, Game, legal_moves, tables_of


def proof_name(game: Game) -> str:
    """What a policy is called that keeps the game's value."""
    return "optimal" if seat_value(game, 0) else "unbeatable"


def move_noun(game: Game) -> str:
    return ("column" if game.gravity else "field") if isinstance(game, Rules) else "move"


def illegal_word(game: Game) -> str:
    return ("full" if game.gravity else "taken") if isinstance(game, Rules) else "not legal"


def seat_name(game: Game, seat: int) -> str:
    return MARKS[seat] if isinstance(game, Rules) else SEATS[seat]


def _grid(game: Rules, cells: Sequence[str]) -> list[str]:
    width = max(map(len, cells)) + 2
    return ["".join(cell.center(width) for cell in row) for row in game.grid(cells)]


def drawn(game: Game, position: int) -> list[str]:
    if isinstance(game, Rules):
        return _grid(game, game.text(position))
    return game.shown(position).splitlines() or [""]


def with_move(game: Game, position: int, move: int, brackets: str = "[]") -> list[str]:
    """The position after a move, with its field in brackets. An invalid move changes nothing."""
    tables = tables_of(game)
    following = tables.successor.item(position, move)
    shown = following if following < tables.forfeit else position
    if not isinstance(game, Rules):
        return drawn(game, shown)
    cells = [f" {mark} " for mark in game.text(shown)]
    if move < game.moves:
        field = game.field_of(game.text(position), move)
        cells[field] = cells[field].strip().join(brackets)
    return ["".join(row) for row in game.grid(cells)]


def by_move(game: Game, position: int, texts: dict[int, str], marks: bool = True) -> list[str]:
    """A text for some moves: on the fields that they take, or else on a line each."""
    if not isinstance(game, Rules):
        return [f"{game.move_names[move]:>2}: {text}" for move, text in texts.items()]
    board = game.text(position)
    cells = list(board) if marks else [" "] * game.fields
    for move, text in texts.items():
        field = game.field_of(board, move)
        cells[field] = f"{text} {board[field].strip(EMPTY)}".strip()
    return _grid(game, cells)


def preferences(
    game: Game, position: int, chances: Sequence[float], values: Sequence[float | None] | None
) -> list[list[str]]:
    """An agent's choices in a position, and its values if it has any."""
    legal = legal_moves(game, position)
    shares = {move: f"{each:.0%}" for move, each in enumerate(chances) if each or move in legal}
    blocks = [["its choices", *by_move(game, position, shares)]]
    if values:
        known = {move: f"{value:.3g}" for move, value in enumerate(values) if value is not None}
        blocks.append(["its values", *by_move(game, position, known)])
    return blocks


def side_by_side(blocks: Sequence[Sequence[str]], gap: int = 3) -> str:
    widths = [max(map(len, block)) + gap for block in blocks]
    return "\n".join(
        "  "
        + "".join(line.ljust(width) for line, width in zip(lines, widths, strict=True)).rstrip()
        for lines in zip_longest(*blocks, fillvalue="")
    )
