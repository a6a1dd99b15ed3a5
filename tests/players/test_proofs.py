"""No bot that can lose is called unbeatable."""

import json
import shlex
import subprocess
import sys

import pytest
from bots import PERFECT, defined
from hypothesis import given, settings
from hypothesis import strategies as st

import tttlab

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
PYTHON = f"{shlex.quote(sys.executable)} {{}}"
IMPORTS = "import itertools, os, random, secrets, types\nimport numpy as np\n"

# Ways to remember the boards of a game: how to begin, how to note one, and how to read them all.
MEMORIES = [
    ("seen = []", "seen.append(text)", "seen"),
    ("seen = ()", "global seen; seen = (*seen[-4:], text)", "seen"),
    ("seen = [''] * 99", "seen[:] = [*seen[1:], text]", "seen"),
    ("box = types.SimpleNamespace(seen=())", "box.seen = (*box.seen[-4:], text)", "box.seen"),
    ("", "move.seen = (*getattr(move, 'seen', ())[-4:], text)", "move.seen"),
    ("seen = np.zeros(40, 'U9')", "seen[:] = [*seen[1:], text]", "seen"),
    ("import io; log = io.StringIO()", "log.write(text)", "[log.getvalue()[-18:-9], text]"),
]
CHANCES = [
    "random.random()",
    "np.random.rand()",
    "np.random.default_rng().random()",
    "random.Random().random()",
    "secrets.randbelow(10**12) / 10**12",
    "os.urandom(1)[0] + 1",
    "own.random()",
]


def is_proven(source, seat=None):
    graded = tttlab.evaluate(defined(IMPORTS + PERFECT + source))["unbeatable"]
    return graded.any() if seat is None else graded.iloc[seat]


def test_perfect_play_is_proven_with_and_without_a_memory():
    assert is_proven("move = best", 0)
    assert is_proven(
        "seen = []\ndef move(board):\n    seen.append(board)\n    return best(board)", 1
    )


@st.composite
def fatal_turns(draw):
    """A seat, and the last two boards of a game of the perfect bot on which a move of its loses."""
    names = {name: defined(PERFECT, name) for name in ("free", "after", "best", "worst", "worth")}
    after, worth, seat = names["after"], names["worth"], draw(st.integers(0, 1))

    def turns(before, board):
        if worth(after(board, names["worst"](board))) > 0 and before:
            yield before, board
        own = after(board, names["best"](board))
        for reply in names["free"](own) if worth(own) == 0 and own.count(" ") > 1 else ():
            yield from turns(board, after(own, reply))

    starts = [after(" " * 9, n) for n in range(9)] if seat else [" " * 9]
    return seat, *draw(st.sampled_from([each for start in starts for each in turns("", start)]))


@settings(max_examples=25)
@given(fatal_turns(), st.sampled_from(MEMORIES))
def test_no_fault_passes_that_shows_only_after_one_order_of_moves(turn, memory):
    (seat, before, board), (begin, note, read) = turn, memory
    source = f"""
{begin}
def move(board):
    text = "".join(board)
    {note}
    return worst(board) if [*{read}][-2:] == [{before!r}, {board!r}] else best(board)
"""
    assert not is_proven(source, seat)


@settings(max_examples=10)
@given(fatal_turns())
def test_no_fault_passes_that_shows_on_one_board(turn):
    seat, _, board = turn
    assert not is_proven(f"move = lambda b: worst(b) if ''.join(b) == {board!r} else best(b)", seat)


@pytest.mark.parametrize("chance", CHANCES)
def test_a_bot_that_draws_is_never_proven(chance, monkeypatch):
    monkeypatch.setattr("tttlab.players.walk._SAMPLED_GAMES", 16)
    rare = f"board.count(' ') == 6 and {chance} < 1e-12"
    assert not is_proven(
        f"own = random.Random(0)\nmove = lambda board: worst(board) if {rare} else best(board)"
    )


def test_a_bot_that_tires_is_not_proven():
    source = (
        "calls = itertools.count()\nmove = lambda b: best(b) if next(calls) < 3000 else worst(b)"
    )
    assert not is_proven(source, 1)


def proven(cli, tmp_path, source, *flags):
    (tmp_path / "bot.py").write_text(IMPORTS + PERFECT + source)
    found = json.loads(cli("check", "bot.py", "--json", *flags).out)
    return found["first"]["unbeatable"] or found["second"]["unbeatable"], found["reading"]["notes"]


@pytest.mark.slow
@pytest.mark.parametrize(
    "is_hard", ["random.random() < 0.9", "hash('level') == HASH"], ids=["coin", "hash"]
)
def test_a_file_must_answer_alike_in_every_start(cli, tmp_path, is_hard):
    first_hash = subprocess.check_output(
        [sys.executable, "-c", "print(hash('level'))"], env={"PYTHONHASHSEED": "0"}, text=True
    )
    # With a chance of 0.9, Python's seed 0 passes and its seed 2 does not.
    source = f"HASH = {first_hash}\nmove = best if {is_hard} else worst"
    is_unbeatable, (note,) = proven(cli, tmp_path, source)
    assert not is_unbeatable
    assert "did not answer alike" in note


ANSWERING = "import sys, time\nfor line in sys.stdin:\n    board = line.strip().replace('.', ' ')\n"


@pytest.mark.slow
def test_a_program_must_answer_alike_in_eight_starts(cli, tmp_path):
    plain = f"{ANSWERING}    print(best(board), flush=True)"
    assert proven(cli, tmp_path, plain, "--exec", PYTHON) == (True, [])
    log = repr(str(tmp_path / "starts"))
    eighth = f"open({log}, 'a').write('.')\nif len(open({log}).read()) == 8: best = worst\n{plain}"
    assert proven(cli, tmp_path, eighth, "--exec", PYTHON)[0] is False


@pytest.mark.slow
def test_a_program_that_was_cut_short_is_not_proven(cli, tmp_path):
    slow = f"{ANSWERING}    time.sleep(0.008)\n    print(best(board), flush=True)"
    flags = ("--exec", PYTHON, "--timeout", 8, "--seats", "first")
    (tmp_path / "bot.py").write_text(PERFECT + slow)
    shown = cli("check", "bot.py", *flags, "--require-unbeatable", code=1)
    assert "no time to play every game" in shown.out


CLASS = """
class P:
    def __init__(self, symbol):
        self.symbol, self.before = symbol, None
    def field(self, board):
        mine, other = "XO" if board.count(" ") % 2 else "OX"
        text = "".join({{" ": " ", self.symbol: mine}}.get(cell, other) for cell in board)
        before, self.before = self.before, text
        return worst(text) if {fault} else best(text)
    def reward(self, r, board):
        pass
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "is_unbeatable"),
    [
        ("False", True),
        ("random.random() < 1e-9", False),
        ("(before, text) == ('        X', 'X   O   X')", False),
    ],
)
def test_a_class_in_a_run_is_held_to_the_same_standard(tmp_path, fault, is_unbeatable):
    (tmp_path / "p.py").write_text(IMPORTS + PERFECT + CLASS.format(fault=fault))
    player = tttlab.python(source=f"{tmp_path / 'p.py'}:P", samples=2)
    last = tttlab.train(player, episodes=1).iloc[-1]
    assert (last["exact/unbeatable"], last["exact/estimated"]) == (is_unbeatable, not is_unbeatable)
