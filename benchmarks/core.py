"""The speed of the loop and of exact evaluation, beside the peers doing the same work."""

import os
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np
from timing import medians, one_core, seconds

import tttlab
from tttlab.agents.estimates import Estimates
from tttlab.agents.qlearn import QLearner
from tttlab.course.tictactoe import LEGAL, OPEN, RANDOM_POLICY, SUCCESSOR
from tttlab.exact.outcomes import GRADES, grade, new_reach
from tttlab.game.fieldsets import pick
from tttlab.game.rules import TICTACTOE
from tttlab.game.tables import tables_of
from tttlab.loop.compiler import compiled

ALPHA, EPSILON = 0.1, 0.2


class Unteachable(NamedTuple):
    """Plays as the Q-learner does and skips its updates, which shows what those cost."""

    q: Estimates

    def act(self, position, clock, rng):
        return self.q.act(position, clock, rng)

    def learn(self, game, rng):
        pass

    def policy(self, out):
        self.q.policy(out)


def self_play(episodes, seeds=1, rule=QLearner, game=TICTACTOE):
    agent = rule(tttlab.qlearn(alpha=ALPHA, epsilon=EPSILON, mask_illegal=True, game=game).q)
    return tttlab.train(agent, "self", episodes=episodes, seeds=seeds, checkpoints=[])


FREE = tables_of(TICTACTOE).free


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
        import openspiel_peers
        import pgx_learner

        batch, on_pgx = pgx_learner.at_best_batch(ALPHA, EPSILON)
        rng = np.random.Generator(np.random.SFC64(0))
        walk = compiled(random_walk, 1, rng)
        works = {
            "bare random walk": (10**7, lambda: walk(10**7, rng)),
            "tttlab, no learning": (5 * 10**6, lambda: self_play(5 * 10**6, rule=Unteachable)),
            "tttlab": (5 * 10**6, lambda: self_play(5 * 10**6)),
            "pgx": (pgx_learner.EPISODES, on_pgx),
            "dict": (30_000, lambda: dict_learner.train(30_000, ALPHA, EPSILON)),
            "OpenSpiel": (1000, lambda: openspiel_peers.train(1000, ALPHA, EPSILON)),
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
        arguments = (
            tables_of(TICTACTOE),
            RANDOM_POLICY.copy(),
            new_reach(TICTACTOE),
            np.empty(len(GRADES)),
        )
        fast_grade = compiled(grade, *arguments)
        times = medians(
            {
                "ours": lambda: [fast_grade(*arguments) for _ in range(1000)],
                "theirs": openspiel_peers.best_responses,
            },
            rounds=3,
        )
        ours, theirs = times["ours"] / 1000, times["theirs"]
        print(f"Exact evaluation: {ours * 1e6:.0f} µs; OpenSpiel {theirs:.2f} s")
        print(f"  OpenSpiel / tttlab = {theirs / ours:,.0f}")


def games():
    import openspiel_peers

    print("Episodes a second on one core, on other games:")
    with one_core():
        for game in list(openspiel_peers.GAMES)[1:]:
            works = {
                2 * 10**6: partial(self_play, 2 * 10**6, game=game),
                300: partial(openspiel_peers.train, 300, ALPHA, EPSILON, game),
            }
            ours, theirs = (count / time for count, time in medians(works, rounds=3).items())
            print(f"  {game:18}{ours:12,.0f}; OpenSpiel {theirs:6,.0f}; ratio {ours / theirs:,.0f}")


def building():
    for game in ("nim(piles=(9,9,9,9,7))", "hex(rows=3,columns=4)", "dots_and_boxes(columns=3)"):
        time = seconds(lambda: tables_of(tttlab.as_game(game)))  # noqa: B023
        count = tables_of(tttlab.as_game(game)).forfeit
        print(f"Building {game}: {count:,} positions, {count / time:,.0f} a second")


def opponents(episodes=3_000_000):
    def work(opponent, **settings):
        settings = {"episodes": episodes, "checkpoints": []} | settings
        return partial(tttlab.train, tttlab.qlearn(mask_illegal=True), opponent, **settings)

    noisy = [tttlab.minimax(noise=noise) for noise in (0.3, 0.5, 0.7)]
    graded = {"episodes": 2000, "checkpoints": 2000}
    with one_core():
        times = medians(
            {"one": work(noisy[1]), "pool": work(noisy), "past": work(tttlab.past())}
            | {"graded": work(None, **graded), "vs": work(None, against=noisy, **graded)}
        )
    for name in ("pool", "past"):
        print(f"Against {name}: {times['one'] / times[name]:.0%} of the speed against one player")
    further = (times["vs"] - times["graded"]) / len(noisy) / times["graded"]
    print(f"A player in `against` costs {further:.0%} of a checkpoint")


def scaling():
    def on_threads(count):
        os.environ["OMP_NUM_THREADS"] = str(count)
        self_play(100_000, seeds=64)
        del os.environ["OMP_NUM_THREADS"]

    def on_processes(count):
        with ProcessPoolExecutor(count) as pool:
            list(pool.map(self_play, [100_000] * 64))

    works = {(work, n): partial(work, n) for work in (on_threads, on_processes) for n in (1, 2)}
    times = medians(works, rounds=3)
    ours, limit = (times[work, 1] / times[work, 2] for work in (on_threads, on_processes))
    print(f"64 seeds on two cores: {ours:.2f} times one core; separate processes get {limit:.2f}")


def python_class():
    source = "tttlab.course_examples:NextTurn"
    agent = tttlab.python(source=source, eval_attrs={"epsilon": 0}, samples=2)
    works = {
        episodes: partial(tttlab.train, agent, episodes=episodes, checkpoints=[])
        for episodes in (1, 200_001)
    }
    fixed, whole = medians(works, rounds=3).values()
    print(f"A Python class: {200_000 / (whole - fixed):,.0f} episodes a second, with its own time,")
    print(f"  and {fixed:.1f} s to start it and read its policy once")
