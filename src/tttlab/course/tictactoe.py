"""Tic-tac-toe's tables as constants, as the course knows no other game."""

from tttlab.game.fieldsets import random_policy
from tttlab.game.rules import TICTACTOE
from tttlab.game.solver import minimax_values
from tttlab.game.tables import ALL, read_only, tables_of

_TABLES = tables_of(TICTACTOE)

SIDE = TICTACTOE.rows
FIELDS = TICTACTOE.fields
OFF_BOARD = TICTACTOE.moves
"""The move of a player who names no field at all."""

OPEN = _TABLES.open
FORFEIT = _TABLES.forfeit
ALL_BOARDS = TICTACTOE.texts(ALL)

MOVER = _TABLES.mover
SUCCESSOR = _TABLES.successor
OUTCOME = _TABLES.outcome
LEGAL = TICTACTOE.masks
RANDOM_POLICY = read_only(random_policy(TICTACTOE))
MINIMAX_VALUES = read_only(minimax_values(TICTACTOE))
