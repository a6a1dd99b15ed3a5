"""Users' code runs in a process of its own."""

import os
import shutil

import psutil
import pytest
from support import ROOT, SMALL, finish, runs_in, start, wait_for

PLAYER = """import os
print("loading", file=open("loads.txt", "a"), flush=True)

class P:
    def __init__(self, symbol, fault="none"):
        self.fault, self.moves = fault, 0
    def field(self, board):
        return board.index(" ")
    def reward(self, r, board):
        print("noise")
        os.write(1, b"more noise")
        self.moves += 1
        if self.moves == 100 and self.fault == "exit":
            os._exit(3)
        while self.moves == 100 and self.fault == "loop": pass
"""
CLASS = ("agent=python", "agent.source=mine.py:P", "agent.samples=2", "checkpoints=[5]")


@pytest.fixture
def mine(lab):
    (lab / "mine.py").write_text(PLAYER)


@pytest.mark.slow
def test_a_class_that_hangs_or_exits_fails_only_its_own_run(lab, cli, mine):
    shown = cli(*CLASS, "-m", "agent.args.fault=loop,exit,none", "episodes=50", "timeout=2", code=1)
    runs = runs_in(lab)
    assert [run.status for run in runs] == ["FAILED", "FAILED", "FINISHED"]
    assert [run.curves["episode"].tolist() for run in runs] == [[5], [5], [5, 50]]
    assert "P.reward(0, ['" in shown.err
    assert 'mine.py", line 15, in reward' in shown.err
    assert "with the code 3" in shown.err


@pytest.mark.slow
def test_its_prints_are_no_results_and_its_file_runs_once_to_check_and_once_a_seed(lab, mine):
    done = finish(*CLASS, "episodes=6", "seeds=2", cwd=lab)
    assert "noise" not in done.stdout
    assert "more noise" in done.stderr
    assert (lab / "loads.txt").read_text() == "loading\n" * 3


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="sends POSIX signals")
def test_a_class_that_hangs_has_logged_all_before_and_sigterm_ends_it(lab, mine):
    process = start(*CLASS, "agent.args.fault=loop", "timeout=9999", cwd=lab)
    try:
        wait_for(lambda: any(run.points() for run in runs_in(lab)))
        (worker,) = psutil.Process(process.pid).children()
        process.terminate()
        process.communicate(timeout=120)
    finally:
        process.kill()
    assert (process.returncode, runs_in(lab)[0].status) == (130, "KILLED")
    assert not worker.is_running()


@pytest.mark.parametrize("kind", ["class", pytest.param("rule", marks=pytest.mark.slow)])
def test_a_run_is_rerun_from_its_stored_files_in_any_folder(lab, cli, mine, monkeypatch, kind):
    shutil.copytree(ROOT / "examples/own_rule", lab / "own")
    cli(
        *{"class": (*CLASS, "episodes=6"), "rule": ("-cd", "own", "agent=monte_carlo", *SMALL)}[
            kind
        ]
    )
    (lab / "mine.py").unlink()
    shutil.rmtree(lab / "own")
    (elsewhere := lab / "elsewhere").mkdir()
    monkeypatch.chdir(elsewhere)
    (first,) = runs_in(lab)
    cli("-cd", ".", "-cn", first.artifacts / "config.yaml", f"tracking.uri={lab / 'mlflow.db'}")
    again = runs_in(lab)[1]
    assert (again.points(), again.tags["tttlab.twin"]) == (
        first.points(),
        first.tags["tttlab.twin"],
    )
    assert not list(first.artifacts.rglob("__pycache__"))
