"""Remembering a search's calls must change nothing but their number."""

import os
import sys
from types import ModuleType

import numpy as np
import pytest
from bot_styles import LINES

from tttlab.bots.reading import Pins
from tttlab.bots.scripts import memo, sweep
from tttlab.bots.sources import read_object
from tttlab.game.tictactoe import MINIMAX_VALUES
from tttlab.usercode.reach import variable
from tttlab.usercode.stubs import Stub

MINIMAX = f"""
import os, random
{LINES}
board, nodes = [" "] * 9, 0
def search(mark, depth):
    global nodes
    os.count_call()
    EXTRA
    other = "XO"[mark == "X"]
    if any(board[a] == board[b] == board[c] == other for a, b, c in LINES):
        return [None, -1]
    best = [None, 0 if " " not in board else -2]
    for n in range(9):
        if board[n] == " ":
            board[n] = mark
            found = search(other, depth + 1)
            board[n] = " "
            found[:] = n, -found[1]
            best = found if found[1] > best[1] else best
    return best
def move():
    global nodes
    nodes = 0
    return search("O", 0)[0]
"""
STAIRS = """
class Stairs:
    def ways(self, steps):
        return 1 if steps < 2 else self.ways(steps - 1) + self.ways(steps - 2)
"""


@pytest.fixture
def graded(monkeypatch):
    def graded(extra):
        calls = []
        monkeypatch.setattr(os, "count_call", lambda: calls.append(1), raising=False)
        exec(MINIMAX.replace("EXTRA", extra), names := {"__name__": "notebook"})
        search = names["search"]
        bot = read_object(names["move"], Pins("list", "X,O,space", "O", "0-8", "second"))
        assert names["search"] is search
        return bot, len(calls)

    return graded


def test_plain_minimax_plays_as_the_solver_in_a_tenth_of_the_calls(graded):
    bot, calls = graded("pass")
    best = MINIMAX_VALUES.argmax(axis=1)
    assert np.array_equal(bot.agent.policy.argmax(axis=1)[bot.known], best[bot.known])
    assert calls < 549_946 / 10  # the size of the game tree


def test_a_method_is_spared_its_repeated_calls_too(monkeypatch):
    monkeypatch.setitem(sys.modules, "stairs", module := ModuleType("stairs"))
    module.__file__ = __file__
    exec(STAIRS, vars(module))
    memo.Memo().install([variable(module.Stairs, "ways")])
    assert module.Stairs().ways(20) == 10946
    assert hasattr(module.Stairs.ways, "__wrapped__")  # it has not given up


@pytest.mark.parametrize(
    "extra",
    [
        "nodes += 1\n    if nodes > 300: return [board.index(' ') if ' ' in board else None, 0]",
        pytest.param("if depth == 2: return [None, random.choice([0, 1])]", marks=pytest.mark.slow),
    ],
    ids=["counts", "draws"],
)
def test_a_search_that_counts_or_draws_answers_as_it_would_with_no_memo(graded, monkeypatch, extra):
    monkeypatch.setattr(sweep, "_SAMPLING_SECONDS", 99)
    monkeypatch.setattr(sweep, "SAMPLES", 4)
    bot, _ = graded(extra)
    monkeypatch.setattr(memo.Memo, "install", lambda *_: None)
    assert np.array_equal(bot.agent.policy, graded(extra)[0].agent.policy)


@pytest.mark.parametrize("is_shown", [False, True])
def test_a_search_that_can_draw_on_a_window_is_remembered_unless_it_does(is_shown):
    names = {"__name__": "notebook", "screen": Stub(), "is_shown": is_shown}
    exec("def ways(n):\n    is_shown and screen.fill()\n    return n < 1 or 2 * ways(n - 1)", names)
    memo.Memo().install([variable(names, "ways")])
    assert names["ways"](5) == 32
    assert hasattr(names["ways"], "__wrapped__") != is_shown


def test_a_search_that_answers_at_length_only_at_its_root_is_remembered():
    names = {"__name__": "notebook"}
    exec("def ways(n):\n    return [ways(8)] * 9 if n == 9 else n < 1 or 2 * ways(n - 1)", names)
    memo.Memo().install([variable(names, "ways")])
    assert names["ways"](9) == [256] * 9
    assert hasattr(names["ways"], "__wrapped__")
