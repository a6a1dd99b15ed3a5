"""The time and memory of whole commands."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import chdir, contextmanager, suppress
from dataclasses import asdict
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
import psutil
from timing import medians, seconds

import tttlab
from tttlab.game.naming import as_game
from tttlab.tracking.address import resolve_address
from tttlab.tracking.run import Point
from tttlab.tracking.store import Store
from tttlab.training.checkpoints import EXACT, RATES
from tttlab.training.plan import Plan

TTTLAB = [sys.executable, "-m", "tttlab"]
ONLY_LOGGING = f"""
import mlflow
client = mlflow.MlflowClient("sqlite:///mlflow.db")
run = client.create_run("0").info.run_id
points = [mlflow.entities.Metric(key, 0.5, 0, step)
          for step in {Plan().checkpoint_episodes()} for key in {RATES + EXACT}]
for start in range(0, len(points), 1000):
    client.log_batch(run, points[start : start + 1000])
client.set_terminated(run)
"""


@contextmanager
def fresh_store():
    """Opening it also sets the variables that keep MLflow from calling out."""
    os.environ.pop("MLFLOW_TRACKING_URI", None)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, chdir(folder):
        yield Store(resolve_address(None), writing=True)


def command(*arguments, program=TTTLAB, code=0):
    def work():
        done = subprocess.run([*program, *arguments], capture_output=True, text=True, check=False)
        assert done.returncode == code, done.stderr

    return work


def time_and_memory(*arguments):
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(
        [*TTTLAB, *arguments], stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL
    )
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, process.memory_info().rss)
        time.sleep(0.05)
    assert process.returncode == 0
    return f"{time.perf_counter() - start:.1f} s, {peak / 1e6:,.0f} MB"


def until_result_and_end(*arguments):
    start = time.perf_counter()
    with subprocess.Popen([*TTTLAB, *arguments], stdout=subprocess.PIPE) as process:
        times = [time.perf_counter() for line in process.stdout if b"Exploitability" in line]
    assert process.returncode == 0
    return times[0] - start, time.perf_counter() - start


def compile_for(*games):
    """The Python API fills the same cache as the command, and far sooner."""
    for game in games:
        tttlab.train(tttlab.qlearn(game=game), episodes=1)


def waits():
    games = ("tictactoe", "three_by_four", "4x4_line4_gravity")
    compile_for(*games)
    words = {game: [f"game.{k}={v}" for k, v in asdict(as_game(game)).items()] for game in games}
    with fresh_store():
        rounds = [[until_result_and_end(*words[game]) for game in games] for _ in range(3)]
    print("The default run, until its result is on screen and until it is stored:")
    times = np.median(rounds, axis=0)
    for game, (shown, ended), ratios in zip(games, times, times / times[0], strict=True):
        print(f"  {game:18}{shown:5.1f} s{ended:5.1f} s; times 3×3's: {ratios.round(1)}")


def large():
    with fresh_store():
        for game in ("connect_four", "four_by_four"):
            compile_for(game)
            print(f"The default run of {game}: {time_and_memory(f'game={game}')}", flush=True)
        for line in ("game=four_by_four agent.mask_illegal=true", "check latest"):
            print(f"{line}: {time_and_memory(*line.split())}", flush=True)


BOT = "def move(board):\n    return board.index(' ')\n"


def each():
    """Every command and public function, on a small game and on a large one."""
    with fresh_store():
        Path("bot.py").write_text(BOT)
        for game in ("tictactoe", "three_by_four"):
            compile_for(game)
            lines = [f"game={game} tracking.experiment={game} seeds=4", "check latest"]
            lines += [f"check bot.py --game {game}", "export latest --out p.csv"]
            lines += [f"check p.csv --game {game}", "play latest", "runs", "report"]
            for line in lines:
                print(f"{game}: {line}: {time_and_memory(*line.split())}", flush=True)
            policy = tttlab.load_policy("latest")
            with tttlab.track("mine", game=game, experiment="loops") as run:
                calls = {
                    "as_policy": partial(tttlab.as_policy, lambda b: b.index(" "), game=game),
                    "evaluate": partial(tttlab.evaluate, policy, game=game),
                    "best_response": partial(tttlab.best_response, policy, game),
                    "checkpoint": partial(run.checkpoint, 1, policy),
                    "load_policy": partial(tttlab.load_policy, "latest"),
                    "load_curves": partial(tttlab.load_curves, game),
                }
                for name, took in medians(calls, rounds=3).items():
                    print(f"{game}: {name}: {1000 * took:,.1f} ms")


def processes():
    with fresh_store():
        times = medians(
            {
                "only logging": command("-c", ONLY_LOGGING, program=[sys.executable]),
                "default": command(),
                "score, 1000 seeds": command("agent=score", "episodes=20000", "seeds=1000"),
                "--help": command("--help"),
                "config error": command("agent.alpha=7", code=2),
            }
        )
        print("Whole process:", *(f"{name} {time:.2f} s;" for name, time in times.items()))
        print(f"  default / only logging = {times['default'] / times['only logging']:.2f}")
        print(f"  score / default = {times['score, 1000 seeds'] / times['default']:.2f}")


def memory():
    compile_for("tictactoe")
    with fresh_store():
        for line in ("episodes=1e6", "episodes=5e7", "episodes=2e4 checkpoints=10 seeds=2000"):
            print(f"{line}: {time_and_memory(*line.split())}", flush=True)


def sweep():
    jobs = 200
    with fresh_store() as store:
        whole = time_and_memory("-m", f"seed=range({jobs})", "episodes=1000")
        again = time_and_memory("-m", f"seed=range({jobs})", "episodes=1000", "resume=true")
        starts = sorted(run.started for run in store.runs([store.experiments()["tttlab"]]))
    gaps = [(later - earlier) / 1000 for earlier, later in pairwise(starts)]
    first, last = statistics.median(gaps[:30]), statistics.median(gaps[-30:])
    print(f"A serial sweep of {jobs} jobs of 1,000 episodes: {whole}; resumed: {again}")
    print(f"  a job takes {first:.2f} s among the first 30, and {last:.2f} s among the last")


def report():
    """One real run, stored 2,000 times under different settings."""
    with fresh_store() as store:
        command("episodes=1000", "seeds=5", "tracking.experiment=model")()
        (model,) = store.runs([store.experiments()["model"]])
        for n in range(2000):
            run = store.create_run("big", f"run {n}", {"tttlab.format": "1"}, n + 1)
            varied = {"agent.alpha": str((n % 40 + 1) / 40), "agent.gamma": str(n // 40 / 50)}
            store.log_params(run, model.params | varied)
            store.log_points(run, [Point(key, value, 0, 1) for key, value in model.metrics.items()])
            (folder := Path("mlartifacts", run, "artifacts")).mkdir(parents=True)
            (folder / "curves.parquet").write_bytes(store.artifact(model, "curves.parquet"))
            store.end_run(run, "FINISHED")
        print(f"A report on 2,000 runs: {seconds(command('report', '--experiment=big')):.0f} s")
        assert len(Path("report/summary.csv").read_text("utf-8").splitlines()) == 2001
