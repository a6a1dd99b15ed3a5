"""Nim, with OpenSpiel's defaults and its numbers for the moves."""

from collections.abc import Sequence

Position = tuple[tuple[int, ...], int]  # the piles, and the mover


class Nim:
    """Take any number of stones from one pile. In the misère form, whoever takes the last loses."""

    def __init__(self, piles: Sequence[int] = (1, 3, 5, 7), misere: bool = True) -> None:
        self.piles, self.misere = tuple(piles), misere
        self.moves = len(piles) * max(piles)  # (stones - 1) * piles + pile
        self.start = self.piles, 0

    def mover(self, position: Position) -> int:
        return position[1]

    def legal_moves(self, position: Position) -> list[int]:
        piles = position[0]
        return [n * len(piles) + pile for pile, stones in enumerate(piles) for n in range(stones)]

    def after(self, position: Position, move: int) -> Position:
        piles, mover = position
        more, pile = divmod(move, len(piles))
        return (*piles[:pile], piles[pile] - more - 1, *piles[pile + 1 :]), 1 - mover

    def result(self, position: Position) -> int | None:
        piles, mover = position
        return None if any(piles) else 1 if (mover == 0) == self.misere else -1

    def show(self, position: Position) -> str:
        return f"({position[1]}): {' '.join(map(str, position[0]))}"

    def observe(self, position: Position) -> list[list[bool]]:
        return [[stones == n for n in range(max(self.piles) + 1)] for stones in position[0]]

    def symmetries(self, position: Position) -> list[tuple[Position, range]]:
        """Both players have the same moves."""
        return [((position[0], 1 - position[1]), range(self.moves))]
