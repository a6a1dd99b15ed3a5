"""What many tests share."""

import os
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tttlab.agents.interface import Clock, Episode
from tttlab.course.tictactoe import LEGAL, OUTCOME, SUCCESSOR
from tttlab.game.rules import TICTACTOE
from tttlab.game.tables import OUTCOMES, tables_of
from tttlab.training.plan import Rewards

ROOT = Path(__file__).parents[1]
TTTLAB = [sys.executable, "-m", "tttlab"]
SMALL = ("episodes=200", "checkpoints=[100]")
AGENTS = (
    "random",
    "minimax",
    "score",
    "qlearn",
    "sarsa",
    "expected_sarsa",
    "double_q",
    "td",
    "menace",
    "negamax",
    "proof_numbers",
)


START = "." * 9
POSITION = {board: n for n, board in enumerate(TICTACTOE.texts(slice(None)))}


def after(*moves):
    position = 0
    for move in moves:
        position = int(SUCCESSOR[position, move])
    return position


def board_after(*moves, game=TICTACTOE):
    position = 0
    for move in moves:
        position = int(tables_of(game).successor[position, move])
    return game.text(position)


def game_of(moves, seat, **rewards):
    """The game with these moves, as the player in `seat` hears of it."""
    positions = [0]
    for move in moves:
        positions.append(int(SUCCESSOR[positions[-1], move]))
    table, outcome = Rewards(**rewards), int(OUTCOME[positions[-1], seat])
    reward = getattr(table, OUTCOMES[outcome])
    return Episode(
        np.array(positions),
        np.array(moves),
        len(moves),
        seat,
        outcome,
        reward,
        table.step,
        Clock(0, 1),
    )


def planned(*words):
    from tttlab.config.checking import WORKER
    from tttlab.config.composer import Composer, Request
    from tttlab.jobs.planning import Planner

    warnings = []
    request = Request(Composer([]), list(words), True, warnings.append)
    with WORKER:
        jobs = Planner(request, warnings.append).plan(
            lambda number: request.jobs(request.samples(), [], number), 0
        )
    return [job for _, job in jobs], warnings


def random_policy(seed):
    """Some are sharp and some broad, some break the rules, and some are nearly perfect."""
    from tttlab import minimax

    rng = np.random.default_rng(seed)
    allowed = [LEGAL, np.ones_like(LEGAL), minimax().chances > 0][seed % 3].copy()
    slips = rng.random(len(LEGAL)) < rng.choice([0, 0.002, 0.05])
    allowed[slips] |= LEGAL[slips]
    weights = (rng.random(LEGAL.shape) + 0.01) * allowed
    weights *= weights >= rng.choice([0.5, 1.0]) * weights.max(axis=1, keepdims=True)
    return weights / weights.sum(axis=1, keepdims=True)


def untimed(curves):
    """Without the one column that a seed does not decide."""
    return curves.drop(columns="seconds", errors="ignore")


def query(folder, sql, *arguments):
    """Reads the store with no help from tttlab or MLflow."""
    with closing(sqlite3.connect(folder / "mlflow.db", timeout=60)) as database, database:
        return database.execute(sql, arguments).fetchall()


def runs_in(folder):
    """Oldest first."""
    rows = query(folder, "SELECT run_uuid, name, status FROM runs ORDER BY start_time")
    return [StoredRun(folder, *row) for row in rows]


class StoredRun:
    def __init__(self, folder, run_id, name, status):
        self.folder, self.id, self.name, self.status = folder, run_id, name, status
        self.artifacts = folder / "mlartifacts" / run_id / "artifacts"

    def _table(self, name):
        return dict(
            query(self.folder, f"SELECT key, value FROM {name} WHERE run_uuid = ?", self.id)
        )

    params = property(lambda self: self._table("params"))
    tags = property(lambda self: self._table("tags"))
    metrics = property(lambda self: self._table("latest_metrics"))
    timed_curves = property(lambda self: pd.read_parquet(self.artifacts / "curves.parquet"))
    curves = property(lambda self: untimed(self.timed_curves))

    def points(self):
        sql = "SELECT key, step, value FROM metrics WHERE run_uuid = ? ORDER BY key, step"
        return [point for point in query(self.folder, sql, self.id) if point[0] != "seconds"]


def start(*arguments, cwd, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([*TTTLAB, *arguments], cwd=cwd, **pipes | options)


def finish(*arguments, cwd, code=0, program=TTTLAB, **options):
    done = subprocess.run(
        [*program, *arguments], cwd=cwd, capture_output=True, text=True, timeout=900, **options
    )
    assert done.returncode == code, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return result


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def needs(found, what):
    """Skip without it, but not in CI, where everything is installed."""
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")
    return found
