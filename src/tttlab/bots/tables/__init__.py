"""Saved tables of values or moves, in the layouts that people use."""
