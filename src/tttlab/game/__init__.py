"""Tic-tac-toe itself. Nothing outside this package knows the board's size or its lines."""
