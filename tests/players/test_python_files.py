import json
import pickle
import subprocess
import sys

import numpy as np
import pytest
from bots import CENTRE_FIRST, centre_first, true_wins
from support import runs_in

import tttlab

WINS = pytest.approx(true_wins(centre_first))
CLASS = "class {}:\n    def __init__(self, symbol): ...\n    def reward(self, r, board): ...\n"
CLASS += "    def field(self, board): return board.index(' ')\n"


def wins(cli, *line):
    found = json.loads(cli("check", *line, "--json").out)
    return [found[seat]["win"] for seat in ("first", "second")]


def notebook(*cells):
    return json.dumps({"cells": [{"cell_type": "code", "source": cell} for cell in cells]})


def test_a_file_is_imported_so_its_main_part_does_not_run(cli, tmp_path):
    source = f"# Größe\n{CENTRE_FIRST}\nif __name__ == '__main__':\n    input()"
    (tmp_path / "my bot.py").write_text(source, encoding="utf-16", newline="\r\n")
    assert wins(cli, "my bot.py") == WINS


@pytest.mark.slow
def test_a_name_picks_a_function_or_a_method(cli, tmp_path):
    source = CENTRE_FIRST.replace("move", "choose") + "class Bot:\n    act = staticmethod(choose)\n"
    (tmp_path / "bot.py").write_text(f"{source}bot = Bot()")
    assert wins(cli, "bot.py:choose") == WINS
    assert wins(cli, "bot.py:bot.act") == WINS
    assert "Did you mean choose" in cli("check", "bot.py:chose", code=2).err
    assert "def move(board)" in cli("check", "bot.py:bot", code=2).err


def test_a_file_with_no_move_is_given_the_lines_to_paste(cli, tmp_path):
    (tmp_path / "bot.py").write_text("def computer_move(board): return 0")
    shown = cli("check", "bot.py", code=2).err
    assert "def move(board):" in shown
    assert "docs/adapters.md" in shown


@pytest.mark.slow
def test_one_class_of_the_course_is_found_and_several_are_listed(cli, tmp_path):
    (tmp_path / "base.py").write_text(CLASS.format("Base"))
    (tmp_path / "one.py").write_text("from base import Base\nclass Mine(Base): ...")
    (tmp_path / "two.py").write_text(CLASS.format("A") + CLASS.format("B"))
    found = json.loads(cli("check", "one.py", "--json").out)
    assert (found["reading"]["call"], found["reading"]["untrained"]) == ("Mine.field(board)", True)
    assert found["findings"][0]["code"] == "learns_nothing"
    assert "field and reward: A, B" in cli("check", "two.py", code=2).err


@pytest.mark.parametrize(
    ("source", "told"),
    [
        ("while True:\n    try: input('Move? ')\n    except: pass", "waits for input"),
        pytest.param("import sys\nfor line in sys.stdin: pass", "--exec", marks=pytest.mark.slow),
        pytest.param(
            "import pygame\npygame.display.set_mode((9, 9))",
            "opens a window",
            marks=pytest.mark.slow,
        ),
    ],
    ids=["input", "stdin", "window"],
)
def test_a_file_that_waits_for_a_person_is_told_the_line_and_the_fix(cli, tmp_path, source, told):
    (tmp_path / "game.py").write_text(f"{source}\n{CENTRE_FIRST}")
    shown = cli("check", "game.py", code=2).err
    assert told in shown
    assert 'game.py", line 2' in shown
    assert 'under `if __name__ == "__main__":`' in shown


@pytest.mark.slow
def test_a_notebook_runs_its_magics_and_no_shell_command(cli, tmp_path):
    (tmp_path / "helper.py").write_text("CENTRE = 4")
    cells = [
        f"!touch {tmp_path / 'ran'}\n%pip install nothing\n%matplotlib inline\nx = !ls",
        f"%%bash\ntouch {tmp_path / 'ran'}",
        "%run helper.py",
        "taste = [0] * 9\ndef move(board):\n"
        "    return max((n for n in range(9) if board[n] == ' '), key=taste.__getitem__)",
        "%%capture\n%%time\ntaste[CENTRE] += 1",
        "if __name__ == '__main__':\n    input()",
    ]
    (tmp_path / "bot.ipynb").write_text(notebook(*cells))
    assert wins(cli, "bot.ipynb") == WINS
    assert not (tmp_path / "ran").exists()
    (tmp_path / "bad.ipynb").write_text(notebook(CENTRE_FIRST, "%%capture\n1 / 0"))
    assert "cell 2 raised" in cli("check", "bad.ipynb", code=2).err
    (tmp_path / "bad.ipynb").write_text("{}")
    assert "no Jupyter notebook" in cli("check", "bad.ipynb", code=2).err


@pytest.mark.slow
def test_a_pickled_learner_is_played_and_never_overwritten(cli, tmp_path):
    (tmp_path / "bot.py").write_text("""
import pickle
class Learner:
    favourite = 0
if __name__ == "__main__":
    (learner := Learner()).favourite = 4
    pickle.dump(learner, open("learner.pkl", "wb"))
learner = pickle.load(open("learner.pkl", "rb"))
if __name__ != "__main__":
    open("learner.pkl", "w").close()
def move(board):
    return learner.favourite if board[learner.favourite] == " " else board.index(" ")
""")
    subprocess.run([sys.executable, "bot.py"], check=True)
    saved = (tmp_path / "learner.pkl").read_bytes()
    assert wins(cli, "bot.py") == WINS
    assert (tmp_path / "learner.pkl").read_bytes() == saved


def test_another_programs_table_is_sent_to_the_adapters(cli, tmp_path):
    (tmp_path / "q.pkl").write_bytes(pickle.dumps({}))
    np.savez(tmp_path / "q.npz", q=np.zeros((3**9, 9)))
    (tmp_path / "q.csv").write_text("state,action,value\n0,1,0.5")
    for name in ("q.pkl", "q.npz", "q.csv"):
        assert "docs/adapters.md" in cli("check", name, code=2).err


def test_a_saved_agent_is_a_target_that_knows_its_game(lab, cli):
    cli("game=misere", "episodes=500", "checkpoints=[]")
    file = runs_in(lab)[0].artifacts / "agents/agent-seed0.npz"
    assert wins(cli, file) == wins(cli, "latest")
    assert tttlab.evaluate(file).equals(tttlab.evaluate("latest"))
    assert "plays misere" in cli("check", file, "--game", "tictactoe", code=2).err
