import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import psutil
import pytest
from bots import CENTRE_FIRST as GOOD
from bots import centre_first, true_wins

import tttlab
from tttlab import course_examples
from tttlab.course.recipe import python

WINS = true_wins(centre_first)


@pytest.mark.slow
def test_a_script_is_checked_exported_played_and_played_against(cli, tmp_path):
    (tmp_path / "bot.py").write_text(GOOD)
    graded = json.loads(cli("check", "bot.py", "--json", "--against", "minimax").out)
    assert [graded[seat]["win"] for seat in ("first", "second")] == pytest.approx(WINS)
    assert (graded["second"]["against"]["win"], graded["reading"]["call"]) == (0, "move(board)")
    assert "read as move(board)" in cli("export", "bot.py", "--out", "bot.csv").err
    assert json.loads(cli("check", "bot.csv", "--json").out)["second"] == {
        key: value for key, value in graded["second"].items() if key != "against"
    }
    assert "The agent takes 4" in cli("play", "bot.py", stdin="0\n").out
    lucky = json.loads(cli("check", "random", "--against", "bot.py:move", "--json").out)
    assert (lucky["first"]["against"]["loss"], lucky["reading"]) == (pytest.approx(WINS[1]), None)


def test_a_bad_file_in_a_folder_costs_only_its_own_row(cli, tmp_path):
    files = {
        "=good.py": f"{GOOD}\nopen('log.txt', 'w').close()",
        "crash.py": "raise KeyError('oops')",
        "exit.py": "raise SystemExit(1)",
        str(Path("late/syntax.py")): "def (",
        "table.json": "[",
        str(Path("zoe/__main__.py")): GOOD,
    }
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(content)
    rows = json.loads(cli("check", ".", "minimax", "--json", "--out", "grades.csv").out)
    causes = [
        None,
        "KeyError: 'oops'",
        "SystemExit: 1",
        "SyntaxError",
        "how it is played",
        None,
        None,
    ]
    for row, cause in zip(rows, causes, strict=True):
        assert cause in row["error"] if cause else row["error"] is None
    sheet = pd.read_csv(tmp_path / "grades.csv")
    assert sheet["target"].tolist() == ["'=good.py", *list(files)[1:], "minimax"]
    assert sheet.loc[0, ["first_win", "second_win"]].tolist() == pytest.approx(WINS)
    assert sheet["first_win"].isna().tolist() == [cause is not None for cause in causes]
    assert not (tmp_path / "log.txt").exists()


def test_out_never_replaces_what_is_graded(cli, tmp_path):
    cli("export", "minimax", "--out", "bot.csv")
    assert "would replace bot.csv" in cli("check", "bot.csv", "--out", "bot.csv", code=2).err
    for _ in range(2):  # the second time, the sheet is among the files
        shown = cli("check", ".", "random", "--out", "all.csv", "--require-unbeatable", code=1)
    assert "all.csv" not in shown.out
    assert "random: Not proven unbeatable" in shown.err


@pytest.mark.slow
def test_endless_and_greedy_files_are_ended(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("tttlab.players.python_file.MEGABYTES", 300)
    (tmp_path / "endless.py").write_text("while True:\n    pass")
    (tmp_path / "greedy.py").write_text("hoard = b'x' * 400_000_000\nwhile True:\n    pass")
    assert "limit of 2 s" in cli("check", "endless.py", "--timeout", 2, code=2).err
    assert "limit of 300 MB" in cli("check", "greedy.py", code=2).err


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="sends a signal")
def test_a_bots_own_processes_end_with_ctrl_c(tmp_path):
    (tmp_path / "bot.py").write_text(f"""
import os, subprocess, sys
helper = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(100)"])
os.mkdir({str(tmp_path)!r} + f"/{{helper.pid}}.pid")
while True:
    pass
""")
    with subprocess.Popen([sys.executable, "-m", "tttlab", "check", tmp_path]) as command:
        while not (started := list(tmp_path.glob("*.pid"))) and command.poll() is None:
            time.sleep(0.1)
        helper = psutil.Process(int(started[0].stem))
        command.send_signal(signal.SIGINT)
    _, alive = psutil.wait_procs([helper], timeout=5)
    assert not alive or helper.status() == psutil.STATUS_ZOMBIE


@pytest.mark.slow
def test_a_tournament_has_exact_standings(cli):
    rows = json.loads(cli("check", "random", "minimax", "--tournament", "--json").out)
    wins = (75257 / 77760 + 2645 / 3402) / 2
    assert [row["standing"] for row in rows] == [
        pytest.approx({"rank": 2, "win": 0, "draw": 1 - wins, "loss": wins}),
        pytest.approx({"rank": 1, "win": wins, "draw": 1 - wins, "loss": 0}),
    ]


def test_a_long_name_gets_its_feedback(cli, tmp_path):
    (folder := tmp_path / "class" / ("井" * 60) / ("字" * 60)).mkdir(parents=True)
    cli("export", "minimax", "--out", folder / "bot.csv")
    cli("check", "class", "random", "--feedback", "notes")
    assert len(list((tmp_path / "notes").iterdir())) == 2


@pytest.mark.slow
def test_a_row_says_that_it_is_an_estimate(cli, tmp_path):
    move = "random.choice([n for n in range(9) if board[n] == ' '])"
    (tmp_path / "bot.py").write_text(f"import random\ndef move(board):\n    return {move}")
    assert "estimated, learns_nothing" in cli("check", "bot.py", "minimax").out


@pytest.mark.slow
def test_a_whole_class_is_trained_ranked_and_given_feedback(cli, tmp_path):
    learner = Path(course_examples.__file__).read_text()
    files = {
        "ann/bot.py": "import learners\nclass AtOnce(learners.AtOnce): ...",
        "ann/learners.py": learner,
        "ben/bot.py": "from tools import BLANK\ndef move(board):\n    return board.index(BLANK)",
        "ben/tools.py": "BLANK = ' '",
        "cem/bot.js": "",
        "dee/work.zip": "",
        "eve/photo.png": "",
    }
    for name, content in files.items():
        (tmp_path / "class" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "class" / name).write_text(content)
    assert "untrained" in cli("check", "class/ann", "--out", "before.csv").out
    assert pd.read_csv("before.csv")["untrained"].tolist() == [True]

    flags = "--train 3000 --set epsilon=0 --tournament --feedback class/notes --out all.csv"
    shown = cli("check", "class", *flags.split())
    sheet = pd.read_csv("all.csv")
    assert [Path(name).parent.name for name in sheet["target"]] == ["ann", "ben", "cem", "dee"]
    ann, ben, cem, dee = (row for _, row in sheet.iterrows())
    learner = python(source="class/ann/bot.py:AtOnce", eval_attrs={"epsilon": 0}, tell_result=True)
    rewards = tttlab.Rewards(win=2, draw=1, loss=-2)
    expected = tttlab.evaluate(tttlab.train_policy(learner, episodes=3000, rewards=rewards))
    assert [ann["first_win"], ann["second_win"]] == pytest.approx(expected["win"].tolist())
    assert not ann["untrained"]
    assert {ann["tournament_rank"], ben["tournament_rank"]} == {1, 2}
    assert "no epsilon" in ben["notes"]
    assert "--exec" in cem["error"]
    assert "is an archive" in dee["error"]
    assert "photo.png" in shown.err
    assert "wrong_next_board" in (tmp_path / "class/notes/class_ann_bot.py.txt").read_text()
    assert "ann" not in (tmp_path / "class/notes/class_ben_bot.py.txt").read_text().split()
