"""Dots and boxes, with OpenSpiel's numbers for the moves: the level lines, and then the upright."""

from itertools import product

Position = tuple[int, str, int]  # a bit for each line that is drawn, the boxes' owners, the mover


class DotsAndBoxes:
    """Draw a line. Whoever closes a box owns it and moves again, and the most boxes win."""

    def __init__(self, rows: int = 2, columns: int = 2) -> None:
        self.rows, self.columns, self.level = rows, columns, (rows + 1) * columns
        self.moves = self.level + rows * (columns + 1)
        self.start = 0, " " * rows * columns, 0
        self.boxes = [
            1 << self._top(r, c) | 1 << self._top(r + 1, c) | 3 << self._left(r, c)
            for r, c in product(range(rows), range(columns))
        ]

    def _top(self, row: int, column: int) -> int:
        return row * self.columns + column

    def _left(self, row: int, column: int) -> int:
        return self.level + row * (self.columns + 1) + column

    def mover(self, position: Position) -> int:
        return position[2]

    def legal_moves(self, position: Position) -> list[int]:
        return [line for line in range(self.moves) if not position[0] >> line & 1]

    def after(self, position: Position, move: int) -> Position:
        lines, before, mover = position[0] | 1 << move, position[1], position[2]
        owners = "".join(
            "12"[mover] if owner == " " and lines & box == box else owner
            for owner, box in zip(before, self.boxes, strict=True)
        )
        mover = mover if owners != before else 1 - mover
        return lines, owners, mover if " " in owners else 0

    def result(self, position: Position) -> int | None:
        first, second = map(position[1].count, "12")
        return None if " " in position[1] else (first > second) - (first < second)

    def show(self, position: Position) -> str:
        """A line that is still to be drawn shows its number."""
        (lines, owners, mover), columns, text = position, self.columns, []

        def line(number: int, drawn: str) -> str:
            return drawn if lines >> number & 1 else str(number).center(len(drawn))

        for row in range(self.rows + 1):
            text.append(
                " +" + "".join(f"{line(self._top(row, c), '----')}+" for c in range(columns))
            )
            if row < self.rows:
                boxes = [
                    *owners[row * columns :][:columns].translate(str.maketrans("12", "AB")),
                    "",
                ]
                sides = (line(self._left(row, c), " |") for c in range(columns + 1))
                text.append(
                    "".join(
                        f"{side} {box:2}" for side, box in zip(sides, boxes, strict=True)
                    ).rstrip()
                )
        return "\n".join([*text, f"{'AB'[mover]} to move" * (" " in owners)])

    def observe(self, position: Position) -> list[bool]:
        """The lines, the mover's boxes and the other's."""
        lines, owners, mover = position
        owned = (owner == "12"[seat] for seat in (mover, 1 - mover) for owner in owners)
        return [*(bool(lines >> line & 1) for line in range(self.moves)), *owned]
