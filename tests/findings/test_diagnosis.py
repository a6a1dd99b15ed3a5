import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from support import runs_in

import tttlab.course_examples
from tttlab.commands.diagnosis import print_diagnosis
from tttlab.course.tictactoe import LEGAL
from tttlab.findings import diagnose
from tttlab.game.rules import TICTACTOE
from tttlab.players import Target, resolve
from tttlab.players.target import Reading
from tttlab.training.snapshot import Snapshot

LOWEST_FREE = Target("lowest", Snapshot(TICTACTOE, np.eye(9)[LEGAL.argmax(axis=1)]))
ALWAYS_CENTRE = Target("centre", Snapshot(TICTACTOE, np.eye(9)[np.full(len(LEGAL), 4)]))
QUICK = ("episodes=200", "checkpoints=[]", "agent=python", "agent.samples=2")


def checked(cli, *line):
    cli(*line)
    return json.loads(cli("check", "latest", "--json").out)


def codes(diagnosis):
    return [finding["code"] for finding in diagnosis["findings"]]


def diagnosed(*targets):
    return diagnose(*targets).as_json()


def test_exploitability_is_the_mean_of_both_seats(capsys):
    assert diagnosed(resolve("random"))["exploitability"] == pytest.approx(116101 / 120960)
    assert diagnosed(resolve("minimax"))["exploitability"] == 0
    first_only = diagnosed(replace(LOWEST_FREE, seats=[0]))
    assert (first_only["exploitability"], first_only["first"]["exploitability"]) == (None, 1)
    assert (codes(first_only), first_only["verdict"]) == (["learns_nothing"], None)
    print_diagnosis(diagnose(replace(LOWEST_FREE, seats=[0])))
    assert "1.0000 in the first seat." in capsys.readouterr().out


def test_results_against_another_player(capsys):
    # X takes 0, 2, 4 and 6.
    duel = diagnosed(LOWEST_FREE, LOWEST_FREE)
    nothing = dict.fromkeys(("win", "draw", "loss", "invalid", "opponent_invalid"), 0)
    assert duel["first"]["against"] == nothing | {"win": 1}
    assert duel["second"]["against"] == nothing | {"loss": 1}

    forfeit = diagnosed(LOWEST_FREE, replace(ALWAYS_CENTRE, seats=[1]))
    assert forfeit["first"]["against"] == nothing | {"opponent_invalid": 1}
    assert forfeit["second"]["against"] is None
    print_diagnosis(diagnose(LOWEST_FREE, replace(ALWAYS_CENTRE, seats=[1])))
    shown = capsys.readouterr().out
    assert "opponent invalid 100.00%" in shown
    assert "cannot meet centre" in shown


def test_answers_that_vary_give_no_proof(capsys):
    agent = Snapshot(TICTACTOE, tttlab.minimax().chances, estimated=True)
    diagnosis = diagnose(Target("bot", agent, reading=Reading("it", samples=24)))
    assert diagnosis.graded["first"].proofs.unbeatable is False
    print_diagnosis(diagnosis)
    assert "No loss found in 24 answers a position" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("line", "code", "mend"),
    [
        ("seat=first", "one_seat", "seat=alternate"),
        ("swap_every=50000", "one_seat", "swap_every below"),
        ("rewards.loss=0", "never_hears_loss", "rewards.loss=-1"),
        ("rewards.win=-1 rewards.loss=1", "prefers_worse", "rewards.win above"),
        ("rewards.win=0 rewards.loss=0", "learns_nothing", "rewards.win above"),
        ("agent=score", "too_little_exploration", "agent.epsilon=linear"),
        ("opponent=minimax", "narrow_opponent", "opponent.noise"),
    ],
)
@pytest.mark.slow
def test_a_stalled_built_in_learner_gets_a_finding(lab, cli, line, code, mend):
    found = checked(cli, *line.split(), "episodes=20000", "checkpoints=[]")
    first = found["findings"][0]
    assert (first["code"], mend in first["mend"]) == (code, True)


def test_self_play_with_epsilon_1_over_k_is_explained_and_the_mend_works(lab, cli):
    line = ("opponent=self", "episodes=200000", "checkpoints=[]", "agent.mask_illegal=true")
    stalled = checked(cli, *line, "agent.epsilon=1/k")
    assert codes(stalled) == ["too_little_exploration"]
    assert "only 13 random moves" in stalled["findings"][0]["mend"]  # the harmonic sum is 12.78
    mended = checked(cli, *line, "agent.epsilon=linear")
    assert mended["findings"] == []
    assert mended["exploitability"] < stalled["exploitability"] / 4


def test_a_sound_learner_is_told_whether_more_games_would_help(lab, cli):
    early = checked(cli, "episodes=3000", "checkpoints=3")
    assert (early["findings"], early["more_games_help"]) == ([], True)
    assert "invalid moves" in early["verdict"]
    late = checked(cli, "checkpoints=3")
    assert (late["findings"], late["more_games_help"]) == ([], False)
    assert late["verdict"].startswith("No fault found.")
    assert "risks that pay" in late["verdict"]


@pytest.mark.slow
def test_rewards_are_no_fault_of_an_agent_that_ignores_them(lab, cli):
    line = ("agent=menace", "opponent=qlearn", "rewards.loss=0", "episodes=3000", "checkpoints=[]")
    assert "never_hears_loss" not in codes(checked(cli, *line))
    assert "never_hears_loss" in codes(diagnosed(resolve("latest", side="opponent")))


@pytest.mark.slow
def test_advice_that_was_followed_is_not_repeated(lab, cli):
    line = (*QUICK, "agent.source=tttlab.course_examples:NextTurn", "agent.eval_attrs.epsilon=0")
    (untold,) = checked(cli, *line)["findings"]
    assert "agent.tell_result=true rewards.loss=-2" in untold["mend"]
    (unpunished,) = checked(cli, *line, "agent.tell_result=true")["findings"]
    assert unpunished["mend"] == "Train with rewards.loss=-2."
    mended = checked(cli, *line, "agent.tell_result=true", "rewards.loss=-2")
    assert (mended["findings"], mended["probe_failure"]) == ([], None)
    assert mended["more_games_help"] is True


COUNTS_MARKS = """
from book import MOVES

class P:
    def __init__(self, symbol): pass
    def field(self, board):
        return MOVES.get("".join(board).replace(" ", "."), board.index(" "))
"""
BOOK = (
    "import tttlab\nMOVES = dict(zip(tttlab.BOARDS, tttlab.minimax().chances.argmax(1).tolist()))"
)


@pytest.mark.slow
def test_a_run_is_probed_from_the_source_that_it_stored(lab, cli):
    (folder := lab / "code").mkdir()
    (folder / "mine.py").write_text(COUNTS_MARKS)
    (folder / "book.py").write_text(BOOK)
    cli(*QUICK, "agent.source=code/mine.py:P")
    shutil.rmtree(folder)
    (finding,) = diagnosed(resolve("latest"))["findings"]
    assert finding["code"] == "assumes_x_starts"
    assert "O starts" in finding["evidence"]

    (runs_in(lab)[0].artifacts / "source/agent/mine.py").write_text("# damaged")
    damaged = diagnosed(resolve("latest"))
    assert (damaged["first"]["unbeatable"], damaged["findings"]) == (True, [])
    assert "mine.py" in damaged["probe_failure"]


@pytest.mark.slow
def test_a_file_is_probed_without_a_run(cli):
    source = f"{tttlab.course_examples.__file__}:AtOnce"
    assert codes(json.loads(cli("check", source, "--json").out))[0] == "wrong_next_board"


@pytest.mark.slow
def test_a_file_that_is_unbeatable_only_if_x_starts_is_told_so(tmp_path, cli):
    (tmp_path / "book.py").write_text(BOOK)
    (tmp_path / "mine.py").write_text(COUNTS_MARKS + "    def reward(self, r, board): pass")
    found = json.loads(cli("check", "mine.py", "--json").out)
    assert (found["exploitability"], codes(found)) == (0, ["assumes_x_starts"])
    assert "X starts" in found["verdict"]


FRAGILE = """
import os, pathlib, random

class P:
    def __init__(self, symbol): self.calls = 0
    def field(self, board):
        return random.choice([n for n in range(9) if board[n] == " "])
    def reward(self, r, board):
        pathlib.Path("litter.txt").touch()
        pathlib.Path(__file__).with_name("litter.txt").touch()
        self.calls += 1
        while self.calls > 10: MISHAP
"""


@pytest.mark.parametrize(
    ("mishap", "said"),
    [("1 / 0", "ZeroDivisionError"), ("os._exit(3)", "the code 3"), ("pass", " 2 s")],
)
def test_a_probe_that_fails_costs_no_grade(tmp_path, monkeypatch, capsys, mishap, said):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(FRAGILE.replace("MISHAP", mishap))
    files = {"mine.py": (tmp_path / "mine.py").read_bytes()}
    target = replace(resolve("random"), reading=Reading("it", class_name="P"), files=files)
    diagnosis = diagnose(target, timeout=2 if mishap == "pass" else 120)
    assert diagnosis.graded["first"].against_random["win"] == pytest.approx(737 / 1260)
    print_diagnosis(diagnosis)
    shown = capsys.readouterr().out
    assert said in shown
    assert "Not every probe could finish" in shown
    assert "No fault found." not in shown
    assert not (tmp_path / "litter.txt").exists()
