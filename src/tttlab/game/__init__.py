"""Tic-tac-toe itself: the rules, every position numbered, symmetry and the solution."""
