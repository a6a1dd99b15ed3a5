"""Saved tables of values or moves, in the layouts that people use."""

from tttlab.bots.tables.files import SUFFIXES
from tttlab.bots.tables.meaning import is_table, read_table
from tttlab.bots.tables.saved import read_table_file

__all__ = ["SUFFIXES", "is_table", "read_table", "read_table_file"]
