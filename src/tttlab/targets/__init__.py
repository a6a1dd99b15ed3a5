"""A TARGET is whatever can be named as a player: a run, a built-in player or a user's file."""

from tttlab.targets.resolver import resolve
from tttlab.targets.target import Target

__all__ = ["Target", "resolve"]
