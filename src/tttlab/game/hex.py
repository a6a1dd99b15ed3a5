"""Hex, with OpenSpiel's numbers for the moves. A board is a text of X, O and '.', row by row."""

from itertools import product

_NEIGHBOURS = ((-1, 0), (-1, 1), (0, -1), (0, 1), (1, -1), (1, 0))


class Hex:
    """X joins the top to the bottom, and O the left to the right."""

    def __init__(self, rows: int = 3, columns: int = 3) -> None:
        self.rows, self.columns, self.moves = rows, columns, rows * columns
        self.start = "." * self.moves
        cells = {cell: n for n, cell in enumerate(product(range(rows), range(columns)))}
        self.neighbours = [
            [
                cells[r + down, c + right]
                for down, right in _NEIGHBOURS
                if (r + down, c + right) in cells
            ]
            for r, c in cells
        ]
        fields = range(self.moves)
        self.edges = {
            "X": (fields[:columns], fields[-columns:]),
            "O": (fields[::columns], fields[columns - 1 :: columns]),
        }

    def mover(self, board: str) -> int:
        return (self.moves - board.count(".")) % 2

    def legal_moves(self, board: str) -> list[int]:
        return [field for field, mark in enumerate(board) if mark == "."]

    def after(self, board: str, move: int) -> str:
        return board[:move] + "XO"[self.mover(board)] + board[move + 1 :]

    def result(self, board: str) -> int | None:
        mark = "OX"[self.mover(board)]  # only the last move can have made a chain
        near, far = self.edges[mark]
        chain = [field for field in near if board[field] == mark]
        for field in chain:
            if field in far:
                return 1 if mark == "X" else -1
            chain += [n for n in self.neighbours[field] if board[n] == mark and n not in chain]
        return None

    def show(self, board: str) -> str:
        rows = (board[n * self.columns :][: self.columns] for n in range(self.rows))
        return "\n".join(" " * n + " ".join(row) for n, row in enumerate(rows))

    def observe(self, board: str) -> list[bool]:
        """X's marks, O's marks and the mover, as the two join other edges."""
        return [*(cell == mark for mark in "XO" for cell in board), self.mover(board) == 1]

    def symmetries(self, board: str) -> list[tuple[str, range]]:
        """Half a turn."""
        return [(board[::-1], range(self.moves)[::-1])]
