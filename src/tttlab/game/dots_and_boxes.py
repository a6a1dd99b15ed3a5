"""Dots and boxes, with OpenSpiel's numbers for the moves: the level lines, and then the upright."""

from itertools import product

Position = tuple[str, int]  # the lines (" " or "-") and then the boxes' owners, and the mover


class DotsAndBoxes:
    """Draw a line. Whoever closes a box owns it and moves again, and the most boxes win."""

    def __init__(self, rows: int = 2, columns: int = 2) -> None:
        # On this grid a dot has two even coordinates, a line one, and a box none.
        self.height, self.width = 2 * rows, 2 * columns
        places = [
            (y, x)
            for top, left in ((0, 1), (1, 0), (1, 1))
            for y, x in product(range(top, self.height + 1, 2), range(left, self.width + 1, 2))
        ]
        self.index = index = {place: n for n, place in enumerate(places)}
        self.moves, self.start = len(places) - rows * columns, (" " * len(places), 0)
        self.sides = {
            index[y, x]: [index[y - 1, x], index[y + 1, x], index[y, x - 1], index[y, x + 1]]
            for y, x in places[self.moves :]
        }
        flips = [
            [(abs(down - y), abs(across - x)) for y, x in places]
            for down, across in product((0, self.height), (0, self.width))
        ]
        flips += [[(x, y) for y, x in flip] for flip in flips if rows == columns]
        self.images = [[index[place] for place in flip] for flip in flips]

    def mover(self, position: Position) -> int:
        return position[1]

    def legal_moves(self, position: Position) -> list[int]:
        return [line for line in range(self.moves) if position[0][line] == " "]

    def after(self, position: Position, move: int) -> Position:
        cells, mover, closes = list(position[0]), position[1], False
        cells[move] = "-"
        for box, sides in self.sides.items():
            if move in sides and all(cells[line] == "-" for line in sides):
                cells[box], closes = "AB"[mover], True
        return "".join(cells), 0 if " " not in cells else mover if closes else 1 - mover

    def result(self, position: Position) -> int | None:
        first, second = map(position[0].count, "AB")
        return None if " " in position[0] else (first > second) - (first < second)

    def show(self, position: Position) -> str:
        """A line that is still to be drawn shows its number."""
        cells, mover = position
        shown = {
            (y, x): cells[n] if n >= self.moves else str(n) if cells[n] == " " else "-|"[y % 2]
            for (y, x), n in self.index.items()
        }
        rows = (
            " ".join(shown.get((y, x), "+").rjust(2) for x in range(self.width + 1))
            for y in range(self.height + 1)
        )
        return "\n".join([*rows, f"{'AB'[mover]} to move" * (" " in cells)])

    def observe(self, position: Position) -> list[bool]:
        """The lines, the mover's boxes and the other's."""
        cells, mover = position
        owned = (cells[box] == "AB"[seat] for seat in (mover, 1 - mover) for box in self.sides)
        return [*(cell == "-" for cell in cells[: self.moves]), *owned]

    def symmetries(self, position: Position) -> list[tuple[Position, list[int]]]:
        """Mirrors and turns. What stands at n goes to image[n]."""
        cells, mover = position
        moved = (sorted(zip(image, cells, strict=True)) for image in self.images)
        return [
            (("".join(cell for _, cell in pairs), mover), image)
            for pairs, image in zip(moved, self.images, strict=True)
        ]
