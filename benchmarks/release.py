"""This checkout beside the latest release, taking turns. It needs git and the project's history."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
import zipfile
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from core import ALPHA, EPSILON
from timing import medians, one_core, seconds

import tttlab

ROOT = Path(__file__).resolve().parents[1]
RELEASE = "1a7a098"
EPISODES = 5_000_000
SELF_PLAY = f"""
import hashlib, sys, tttlab
agent = tttlab.qlearn(alpha={ALPHA}, epsilon={EPSILON}, mask_illegal=True)
for _ in sys.stdin:
    policy = tttlab.train_policy(agent, "self", episodes={EPISODES})
    print(hashlib.sha256(policy).hexdigest())
"""


@dataclass
class Version:
    checkout: Path
    folder: Path  # to work in

    def start(self, *arguments):
        environment = os.environ | {"PYTHONPATH": str(self.checkout / "src")}
        environment.pop("MLFLOW_TRACKING_URI", None)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
        command = [sys.executable, "-u", *arguments]
        return subprocess.Popen(command, cwd=self.folder, env=environment, **pipes)

    def tttlab(self, *arguments):
        """Each line of a command's output, with the seconds until it came; and those in all."""
        start = time.perf_counter()
        with self.start("-m", "tttlab", *arguments) as process:
            lines = [(line, time.perf_counter() - start) for line in process.stdout]
        assert process.returncode == 0, lines
        return lines, time.perf_counter() - start

    def move_on(self):
        """To a folder with no store."""
        self.folder = Path(tempfile.mkdtemp(dir=self.folder.parent))


@contextmanager
def versions():
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        folder = Path(name)
        subprocess.run(["git", "archive", "-o", folder / "old.zip", RELEASE], cwd=ROOT, check=True)
        with zipfile.ZipFile(folder / "old.zip") as archive:
            archive.extractall(folder / "old")
        checkouts = {"release": folder / "old", "now": ROOT}
        yield {
            name: Version(checkout, Path(tempfile.mkdtemp(dir=folder)))
            for name, checkout in checkouts.items()
        }


def show(title, times):
    """`times` holds each version's list of seconds."""
    old, new = (statistics.median(times[name]) for name in ("release", "now"))
    print(
        f"{title}: release {old:.2f} s, now {new:.2f} s, {old / new:.2f} times as fast", flush=True
    )


def loop():
    policies = set()

    def train(process):
        print(file=process.stdin, flush=True)
        policies.add(process.stdout.readline())

    with one_core(), versions() as both, ExitStack() as stack:
        import pgx_learner

        works = {
            name: partial(train, stack.enter_context(version.start("-c", SELF_PLAY)))
            for name, version in both.items()
        }
        batch, works["pgx"] = pgx_learner.at_best_batch(ALPHA, EPSILON)
        times = medians(works, rounds=11)
    assert len(policies) == 1, "the two versions learned different policies"
    rates = {
        name: (pgx_learner.EPISODES if name == "pgx" else EPISODES) / times[name] for name in times
    }
    print(f"Q-learning self-play on one core, episodes a second (pgx in batches of {batch}):")
    for name, rate in rates.items():
        print(f"  {name:10}{rate:12,.0f}   now / this = {rates['now'] / rate:.2f}")


def default():
    with versions() as both:
        for version in both.values():
            version.tttlab()  # compiles, and creates the store
        for store, rounds in (("a store that exists", 5), ("a new store", 3)):
            shown, ended = ({name: [] for name in both} for _ in range(2))
            for name, version in [*both.items()] * rounds:
                if "new" in store:
                    version.move_on()
                lines, whole = version.tttlab()
                # The result is the table that has the ceilings beside it.
                shown[name].append(next(at for line, at in lines if "ceiling" in line))
                ended[name].append(whole)
            show(f"The default command with {store}, until its result", shown)
            show("  until it ends", ended)


def job():
    few, many = 2, 22

    def sweep(version, jobs):
        return version.tttlab("-m", f"seed=range({jobs})", "episodes=1000")[1]

    with versions() as both:
        costs, stored = {name: [] for name in both}, {}
        for name, version in both.items():
            version.tttlab("episodes=1000")
            stored[name] = {file.name for file in (version.folder / "mlartifacts").rglob("*.*")}
        assert stored["release"] <= stored["now"], stored
        for name, version in [*both.items()] * 3:
            costs[name].append((sweep(version, many) - sweep(version, few)) / (many - few))
    show("One more job of 1,000 episodes in a sweep", costs)


def table():
    moves = tttlab.minimax(ties="lowest").chances.argmax(axis=1)
    rows = "".join(f"{board},{move}\n" for board, move in zip(tttlab.BOARDS, moves, strict=True))
    with versions() as both:
        times = {name: [] for name in both}
        for version in both.values():
            text = "board,move\n" + rows * (4_900_000 // len(rows))
            (version.folder / "big.csv").write_bytes(text.encode())
            version.tttlab("check", "minimax")
        for name, version in [*both.items()] * 2:
            times[name].append(seconds(partial(version.tttlab, "check", "big.csv")))
    show("check on a 4.9 MB table of repeated rows", times)
