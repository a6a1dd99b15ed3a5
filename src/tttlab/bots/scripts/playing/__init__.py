"""Grades a program that takes moves from a person, by playing it.

A `Person` sits at one run, and tries what `menus` suggests. A `Program` has one play all games.
Those grade the function that made every move (by_function), or else the program (by_games).
"""
