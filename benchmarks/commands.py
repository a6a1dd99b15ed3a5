"""The time and memory of whole commands."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import chdir, contextmanager, suppress
from pathlib import Path

import psutil
from timing import medians, seconds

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
    process = psutil.Popen([*TTTLAB, *arguments], stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, process.memory_info().rss)
        time.sleep(0.01)
    assert process.returncode == 0
    return f"{time.perf_counter() - start:.1f} s, {peak / 1e6:.0f} MB"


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


def growth():
    with fresh_store():
        command("episodes=1", "-m", "agent=qlearn,score", "opponent=random,qlearn")()
        for line in (
            *(f"episodes={n}" for n in ("1e7", "1e8")),
            *(f"agent=score episodes=20000 seeds={n}" for n in (1000, 10_000)),
            "opponent=qlearn episodes=20000 seeds=10000",
        ):
            print(f"{line}: {time_and_memory(*line.split())}")
        command("opponent=qlearn", "episodes=100000", "seeds=1000")()
        newest = max(Path("mlartifacts").iterdir(), key=lambda run: run.stat().st_mtime)
        size = sum(file.stat().st_size for file in newest.rglob("*.*"))
        print(f"A run of two learners and 1,000 seeds stores {size / 1e6:.1f} MB")


def sweeps():
    for jobs in (100, 1000):
        with fresh_store():
            command("episodes=1")()
            cost = seconds(command("-m", f"seed=range({jobs})", "episodes=1000")) / jobs
            print(
                f"A serial sweep of {jobs} jobs of 1,000 episodes: {cost:.2f} s a job", flush=True
            )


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
