"""Tic-tac-toe's tables as constants, for the code that knows no other game."""

from tttlab.game.boards import boards_of
from tttlab.game.fieldsets import random_policy
from tttlab.game.rules import TICTACTOE
from tttlab.game.solver import minimax_values
from tttlab.game.symmetry import symmetries
from tttlab.game.tables import ALL, read_only, tables_of

_TABLES = tables_of(TICTACTOE)

SIDE = TICTACTOE.rows
FIELDS = TICTACTOE.fields
START = TICTACTOE.start
LINES = TICTACTOE.lines
SYMMETRIES = symmetries(TICTACTOE)
OFF_BOARD = TICTACTOE.moves
"""The move of a player who names no field at all."""

OPEN = _TABLES.open
FORFEIT = _TABLES.forfeit
ALL_BOARDS = boards_of(TICTACTOE, ALL)
OPEN_BOARDS = ALL_BOARDS[:OPEN]
POSITION = {board: position for position, board in enumerate(ALL_BOARDS)}

TURN = _TABLES.turn
MOVER = _TABLES.mover
SUCCESSOR = _TABLES.successor
OUTCOME = _TABLES.outcome
FREE = _TABLES.free
LEGAL = TICTACTOE.masks
RANDOM_POLICY = read_only(random_policy(TICTACTOE))
MINIMAX_VALUES = read_only(minimax_values(TICTACTOE))
