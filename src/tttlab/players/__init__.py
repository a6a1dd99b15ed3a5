"""From a TARGET, which is whatever can be named as a player, to its policy.

resolver.py      a name → a run, a built-in player or a file
api.py           a live object → a function, a dict (dicts.py) or an array
python_file.py   imports a file in a worker, and finds its function or its class
function.py      shows a function its board, as its convention.py says
program.py       shows a program its board, through a pipe
walk.py          asks either in the positions that it can reach, and says what that proves
course_class.py  a class with `field` and `reward`
target.py        the result
"""

from tttlab.players.resolver import resolve
from tttlab.players.target import Target

__all__ = ["Target", "resolve"]
