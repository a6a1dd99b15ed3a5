"""The `Player` and `Board` interface of the course project "Q-Learning for Tic-Tac-Toe"."""

from typing import Any

from tttlab.course.tictactoe import FIELDS, OFF_BOARD, SIDE
from tttlab.game.rules import TICTACTOE

BLANK = " "


def as_move(answer: Any) -> int:
    """The field that a player's answer names, or OFF_BOARD."""
    try:
        field = int(answer)
    except Exception:  # whatever `int` cannot convert is an invalid move, not a crash
        return OFF_BOARD
    return field if 0 <= field < FIELDS else OFF_BOARD


class Player:
    """A base class for players. tttlab needs only its two methods, not the class itself."""

    def __init__(self, symbol: str) -> None:
        self.symbol = symbol

    def field(self, board: list[str]) -> Any:
        """Return the field to take, from 0 to 8."""
        raise NotImplementedError(f"{type(self).__name__} needs a method field(self, board).")

    def reward(self, r: float, board: list[str]) -> None:
        """Hear the reward for the move just made, and see the board after it."""


class Board:
    """One game, for a loop of your own. The player with `symbol1` starts."""

    OKAY, INVALID, WIN, DRAW = range(4)

    def __init__(self, symbol1: str = "X", symbol2: str = "O") -> None:
        self.symbol1, self.symbol2 = symbol1, symbol2
        self.board = [BLANK] * FIELDS
        self.game_over = False
        self.next_player = 1

    def take(self, field: Any) -> int:
        """Mark a field for the next player, and return OKAY, INVALID, WIN or DRAW."""
        move = as_move(field)
        if self.game_over or move == OFF_BOARD or self.board[move] != BLANK:
            return Board.INVALID
        self.board[move] = (self.symbol1, self.symbol2)[self.next_player - 1]
        lines = (line for line in TICTACTOE.lines if move in line)
        is_won = any(len({self.board[field] for field in line}) == 1 for line in lines)
        self.game_over = is_won or BLANK not in self.board
        if is_won:
            return Board.WIN
        self.next_player = 3 - self.next_player
        return Board.DRAW if self.game_over else Board.OKAY

    def render(self) -> None:
        edge = "+---" * SIDE + "+"
        print(edge)
        for row in TICTACTOE.grid(self.board):
            print("|", " | ".join(row), "|")
            print(edge)
