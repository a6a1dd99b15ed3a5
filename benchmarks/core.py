"""The speed of the loop and of exact evaluation, beside the peers doing the same work."""

import os
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

import numpy as np
import psutil

import tttlab
from tttlab.agents.estimates import Estimates
from tttlab.agents.qlearn import QLearner
from tttlab.exact.outcomes import GRADES, grade, new_reach
from tttlab.game.fieldsets import FREE, RANDOM_POLICY, pick
from tttlab.game.tables import LEGAL, OPEN, SUCCESSOR
from tttlab.loop.compiler import compiled
from tttlab.training.checkpoints import play_stretch
from tttlab.training.plan import Plan
from tttlab.training.replicate import Replicate

ALPHA, EPSILON = 0.1, 0.2
ROUNDS = 7


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def medians(works, rounds=ROUNDS):
    """Each work's median time, after a warm-up. They take turns, to meet the same noise."""
    times = [[seconds(work) for work in works.values()] for _ in range(rounds + 1)][1:]
    return dict(zip(works, map(statistics.median, zip(*times, strict=True)), strict=True))


@contextmanager
def one_core():
    process = psutil.Process()
    if not hasattr(process, "cpu_affinity"):
        print("This system cannot pin a process, so JAX may use several cores.")
        yield
        return
    cores = process.cpu_affinity()
    process.cpu_affinity(cores[:1])
    try:
        yield
    finally:
        process.cpu_affinity(cores)


class Unteachable(NamedTuple):
    """Plays as the Q-learner does and skips its updates, which shows what those cost."""

    q: Estimates

    def act(self, position, clock, rng):
        return self.q.act(position, clock, rng)

    def learn(self, game, rng):
        pass

    def policy(self, out):
        self.q.policy(out)


def self_play(episodes, seeds=1, rule=QLearner):
    agent = rule(tttlab.qlearn(alpha=ALPHA, epsilon=EPSILON, mask_illegal=True).q)
    return tttlab.train(agent, "self", episodes=episodes, seeds=seeds, checkpoints=[])


def random_walk(games, rng):
    ends = 0
    for _ in range(games):
        position = 0
        while position < OPEN:
            position = int(SUCCESSOR[position, pick(FREE[position], rng)])
        ends += position
    return ends


def strength(values_of):
    """A check that a peer learns: its greedy policy's exact wins against random, second seat."""
    values = np.where(LEGAL, [values_of(board) for board in tttlab.BOARDS], -np.inf)
    best = values == values.max(axis=1, keepdims=True)
    return tttlab.evaluate(best / best.sum(axis=1, keepdims=True))["win"]["second"]


def peers():
    with one_core():
        import dict_learner
        import jax
        import openspiel_peers
        import pgx_learner

        def on_pgx(batch, episodes):
            train = pgx_learner.trainer(batch, episodes // batch, ALPHA, EPSILON)
            key = jax.random.key(0, impl="unsafe_rbg")  # JAX's fastest generator here
            return lambda: np.asarray(train(pgx_learner.new_table(), key))

        trial = medians({n: on_pgx(n, 2**17) for n in (256, 1024, 4096, 16384, 65536)}, rounds=3)
        batch = min(trial, key=trial.get)
        rng = np.random.Generator(np.random.SFC64(0))
        walk = compiled(random_walk, 1, rng)
        works = {
            "bare random walk": (10**7, lambda: walk(10**7, rng)),
            "tttlab, no learning": (5 * 10**6, lambda: self_play(5 * 10**6, rule=Unteachable)),
            "tttlab": (5 * 10**6, lambda: self_play(5 * 10**6)),
            "pgx": (2**20, on_pgx(batch, 2**20)),
            "dict": (100_000, lambda: dict_learner.train(100_000, ALPHA, EPSILON)),
            "OpenSpiel": (1000, lambda: openspiel_peers.train(1000, ALPHA, EPSILON)),
            "tttlab, default run": (3 * 10**6, lambda: tttlab.train(tttlab.qlearn())),
        }
        times = medians({name: work for name, (_, work) in works.items()})
        rates = {name: works[name][0] / time for name, time in times.items()}
        print(f"Episodes a second on one core (pgx at its best batch size, {batch}):")
        for name, rate in rates.items():
            print(f"  {name:22}{rate:12,.0f}   tttlab / this = {rates['tttlab'] / rate:,.2f}")

        on_jax, in_dict = works["pgx"][1](), works["dict"][1]()
        learned = {
            "dict": strength(lambda board: [in_dict.get(board, {}).get(f, 0) for f in range(9)]),
            "pgx": strength(lambda board: pgx_learner.values_of(on_jax, board)),
        }
        print(
            "  The peers do learn. Second-seat wins:",
            *(f"{name} {share:.1%};" for name, share in learned.items()),
        )

        # The uniform policy reaches every position, so it is the slowest to grade.
        arguments = (RANDOM_POLICY.copy(), new_reach(), np.empty(len(GRADES)))
        fast_grade = compiled(grade, *arguments)
        times = medians(
            {
                "ours": lambda: [fast_grade(*arguments) for _ in range(1000)],
                "theirs": openspiel_peers.best_responses,
            }
        )
        ours, theirs = times["ours"] / 1000, times["theirs"]
        print(f"Exact evaluation: {ours * 1e6:.0f} µs; OpenSpiel {theirs:.2f} s")
        print(f"  OpenSpiel / tttlab = {theirs / ours:,.0f}")


def scaling():
    def on_threads(count):
        os.environ["OMP_NUM_THREADS"] = str(count)
        self_play(250_000, seeds=64)
        del os.environ["OMP_NUM_THREADS"]

    def on_processes(count):
        with ProcessPoolExecutor(count) as pool:
            list(pool.map(self_play, [250_000] * 64))

    works = {(work, n): partial(work, n) for work in (on_threads, on_processes) for n in (1, 2)}
    times = medians(works)
    ours, limit = (times[work, 1] / times[work, 2] for work in (on_threads, on_processes))
    print(f"64 seeds on two cores: {ours:.2f} times one core; separate processes get {limit:.2f}")

    source = "tttlab.course_examples:NextTurn"
    agent = tttlab.python(source=source, eval_attrs={"epsilon": 0})
    replicate = Replicate(agent, tttlab.random(), Plan(rewards=tttlab.Rewards(win=2, draw=1)), 0)
    no_checkpoints = replicate.arguments(np.array([20_000]), np.empty((0, 0)))
    times = medians(
        {
            "playing": lambda: play_stretch(*no_checkpoints),
            "asking": lambda: replicate.agent.policy(np.empty(LEGAL.shape)),
        }
    )
    print(f"A Python class: {20_000 / times['playing']:,.0f} episodes a second, with its own time")
    print(f"  and {times['asking']:.1f} s for each reading of its policy")
