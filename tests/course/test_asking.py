import pickle
import random
from array import array
from collections import Counter, OrderedDict, defaultdict, deque, namedtuple
from dataclasses import dataclass, field
from types import SimpleNamespace

import numpy as np
import pytest

from tttlab.course.asking import undisturbed
from tttlab.course.loading import find_source, load_class

SIZE = 50
Key = namedtuple("Key", "number")


@dataclass
class Node:
    values: list = field(default_factory=lambda: [0, 0])


@dataclass(slots=True)
class SlottedNode:
    values: object = 0


class Unset:
    __slots__ = ("values",)


class Packed:
    """Copies itself in a way of its own."""

    def __init__(self):
        self.values = [0]

    def __getstate__(self):
        return (self.values,)

    def __setstate__(self, state):
        (self.values,) = state


def set_first(row):
    row[0] = 7


def add_value(node):
    node.values.append(1)


def set_values(node):
    node.values = 1


ROWS = {
    "list": (lambda: [0.0, 1.0], set_first),
    "list that grows": (list, lambda row: row.append(1)),
    "list of equal numbers": (lambda: [7.0], set_first),
    "dict": (lambda: {0: 0, 1: 1}, lambda row: row.pop(0)),
    "defaultdict": (lambda: defaultdict(list), lambda row: row[3]),
    "Counter": (lambda: Counter("aab"), lambda row: row.update("a")),
    "OrderedDict": (lambda: OrderedDict(a=1, b=2), lambda row: row.move_to_end("a")),
    "set": (lambda: {1}, lambda row: row.add(2)),
    "deque": (lambda: deque([1, 2], maxlen=2), lambda row: row.append(3)),
    "tuple": (lambda: Key([0]), lambda row: set_first(row.number)),
    "array": (lambda: np.arange(3, dtype=np.int8), set_first),
    "strided array": (lambda: np.arange(12.0).reshape(3, 4).T[::-2], set_first),
    "array of lists": (lambda: np.array([[0], None], object), lambda row: set_first(row[0])),
    "array.array": (lambda: array("d", [0]), set_first),
    "object": (Node, add_value),
    "new attribute": (SimpleNamespace, set_values),
    "slots": (SlottedNode, set_values),
    "unset slot": (Unset, set_values),
    "own state": (Packed, add_value),
}


def described(thing):
    """Equal only for equal types, values and order."""
    return pickle.dumps(thing.tolist() if isinstance(thing, np.ndarray) else thing)


@pytest.mark.parametrize(("new_row", "change"), ROWS.values(), ids=ROWS)
def test_every_copy_holds_the_real_thing_unchanged(new_row, change):
    table = {Key(n): new_row() for n in range(SIZE)}
    player = SimpleNamespace(table=table, rows=list(table.values()))
    untouched, changed = new_row(), new_row()
    change(changed)
    with undisturbed(player, [], {}) as afresh:
        for _ in range(3):
            twin = afresh()
            assert (type(twin.table), type(twin.rows)) == (dict, list)
            assert list(twin.table) == list(table)
            for row, same in zip(twin.rows, twin.table.values(), strict=True):
                assert row is same
                assert type(row) is type(untouched)
                assert described(row) == described(untouched)
                change(row)
                assert described(same) == described(changed)
            del twin.table[Key(0)], twin.rows[0]
    assert [described(row) for row in table.values()] == [described(untouched)] * SIZE


def test_views_cycles_and_generators_stay_linked():
    player = SimpleNamespace(q=np.zeros((4, 9)), rng=random.Random(1), odd=array("d"))
    player.row, player.children = player.q[2], [SimpleNamespace(parent=player)]
    expected = random.Random(1)
    with undisturbed(player, [], {}) as afresh:
        for _ in range(2):
            twin = afresh()
            twin.row[3] += 1
            assert (twin.q[2, 3], twin.q.sum()) == (1, 1)
            assert twin.children[0].parent is twin
            assert twin.rng.random() == expected.random()
    assert (player.q.sum(), player.rng.random()) == (0, random.Random(1).random())


FUSSY = """
import json

class Memory:
    asked = []

class P:
    def __init__(self, symbol):
        self.notes = {str(n): [n] for n in range(SIZE)}
    def field(self, board):
        global seen
        for row in self.notes.values():
            row.append(0)
        sound = (
            type(self.notes | {}) is dict
            and json.loads(json.dumps(self.notes))["1"] == [1, 0]
            and "seen" not in globals()
            and not hasattr(P, "seen")
            and not Memory.asked
        )
        seen = P.seen = True
        Memory.asked.append(board)
        return 4 if sound and board[4] == " " else board.index(" ")
"""


@pytest.mark.parametrize("size", [2, 33])
def test_a_table_of_any_size_works_and_nothing_outlives_a_question(tmp_path, size):
    (tmp_path / "fussy.py").write_text(f"SIZE = {size}\n{FUSSY}")
    cls, namespaces = load_class(find_source(f"{tmp_path}/fussy.py:P"), np.random.SeedSequence(0))
    player = cls("X")
    with undisturbed(player, namespaces, {}) as afresh:
        assert [afresh().field([" "] * 9) for _ in range(3)] == [4, 4, 4]
    assert player.field([" "] * 9) == 4
