import json
import shlex
import shutil
import subprocess
import sys

import psutil
import pytest
from support import needs

import tttlab

pytestmark = pytest.mark.slow
PYTHON = f"{shlex.quote(sys.executable)} {{}}"
JAVASCRIPT = """
require("readline").createInterface({ input: process.stdin })
  .on("line", (board) => console.log(board.indexOf(".")));
"""
C = """
#include <stdio.h>
#include <string.h>
int main(void) {
    char board[40];
    while (fgets(board, sizeof board, stdin)) {
        printf("%d\\n", (int)(strchr(board, '.') - board));
        fflush(stdout);
    }
}
"""


def program(body, start=""):
    return f"import os, random, subprocess, sys\n{start}\nfor board in sys.stdin:\n    {body}\n"


def wins(result):
    return [result[seat]["win"] for seat in ("first", "second")]


def lowest_free(game):
    return tttlab.evaluate(game.masks.argmax(axis=1), game=game)["win"].tolist()


def test_javascript_whatever_its_files_name(cli, tmp_path):
    needs(shutil.which("node"), "node")
    (tmp_path / (name := "-a b; $(touch ran).js")).write_text(JAVASCRIPT)
    (result,) = json.loads(cli("check", ".", "--exec", "node {}", "--json").out)
    assert wins(result) == pytest.approx(lowest_free(tttlab.Rules()))
    assert result["estimated"] is False
    assert "--exec" in cli("check", "--", name, code=2).err
    assert not (tmp_path / "ran").exists()


def test_c_on_another_game(cli, tmp_path):
    (tmp_path / "bot.c").write_text(C)
    subprocess.run([needs(shutil.which("gcc"), "gcc"), "bot.c", "-o", "bot"], check=True)
    result = json.loads(
        cli("check", "bot", "--exec", "{}", "--game", "connect_three", "--json").out
    )
    assert wins(result) == pytest.approx(lowest_free(tttlab.Rules(4, 4, 3, gravity=True)))


def test_boards_come_in_the_order_of_real_games(cli, tmp_path):
    body = """marks = 9 - board.count(".")
    assert marks < 2 or (board[move] != "." and marks == before + 2), board
    print(move := board.index("."), flush=True)
    before = marks"""
    (tmp_path / "bot.py").write_text(program(body))
    result = json.loads(cli("check", "bot.py", "--exec", PYTHON, "--json").out)
    assert wins(result) == pytest.approx(lowest_free(tttlab.Rules()))


def test_answers_that_vary_make_an_estimate(cli, tmp_path):
    body = "print(random.choice([board.index('.'), board.rindex('.')]), flush=True)"
    (tmp_path / "bot.py").write_text(program(body, "random.seed(0)"))
    result = json.loads(cli("check", "bot.py", "--exec", PYTHON, "--seats", "first", "--json").out)
    ends = [[board.index("."), board.rindex(".")] for board in tttlab.BOARDS]
    policy = sum(tttlab.as_policy(list(moves)) for moves in zip(*ends, strict=True)) / 2
    assert result["estimated"]
    assert result["first"]["win"] == pytest.approx(tttlab.evaluate(policy)["win"].iloc[0], abs=0.02)


def test_a_faulty_program_costs_only_its_row_and_leaves_no_process(cli, tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    helper = "subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(99)', os.getcwd()])"
    faults = {
        "chatty": ("print('Thinking', flush=True)", "wrote 'Thinking'"),
        "dies": ("1 / 0", "ZeroDivisionError"),
        "floods": ("while True: print(0)", "a second line"),
        "from_one": ("print(board.rindex('.') + 1, flush=True)", "no move from 0 to 8"),
        "good": ("print(board.index('.'), flush=True)", None),
        "silent": ("print(4)", "flush the output"),
    }
    for name, (body, _) in faults.items():
        (tmp_path / f"{name}.py").write_text(program(body, helper))
    rows = json.loads(cli("check", ".", "--exec", PYTHON, "--json", "--timeout", 16).out)
    for row, (_, cause) in zip(rows, faults.values(), strict=True):
        assert cause in row["error"] if cause else row["error"] is None
        assert not cause or "On the board" in row["error"]
    commands = (each.info["cmdline"] or [] for each in psutil.process_iter(["cmdline"]))
    assert not any(str(tmp_path) in " ".join(command) for command in commands)


@pytest.mark.parametrize(
    ("command", "message"),
    [("node", "needs {}"), ("node '{}", "cannot be split"), ("no-such-program {}", "be started")],
)
def test_a_bad_command_gets_a_message(cli, tmp_path, command, message):
    (tmp_path / "bot.js").touch()
    assert message in cli("check", "bot.js", "--exec", command, code=2).err
