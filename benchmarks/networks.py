"""The speed of dqn and mcts, beside peers with the same network, batch, updates and search."""

from functools import partial

import numpy as np
from timing import medians, one_core

import tttlab
from tttlab.agents.dqn import TARGET_EVERY
from tttlab.agents.interface import Clock
from tttlab.agents.mcts import C
from tttlab.agents.replay import REPLAY_SIZE
from tttlab.agents.traits import defaults_of
from tttlab.loop.compiler import compiled

SAME = {
    key: defaults_of(tttlab.dqn)[key]
    for key in ("hidden", "learning_rate", "batch_size", "epsilon")
} | {"replay_size": REPLAY_SIZE, "target_every": TARGET_EVERY}


def compare(title, works):
    """`works` holds, by name, an amount and a function that does that much."""
    times = medians({name: work for name, (_, work) in works.items()})
    rates = {name: works[name][0] / time for name, time in times.items()}
    print(f"{title}, on one core:")
    for name, rate in rates.items():
        print(f"  {name:22}{rate:12,.0f}   tttlab / this = {rates['tttlab'] / rate:,.1f}")


def ours(opponent, episodes=100_000):
    return episodes, partial(tttlab.train_policy, tttlab.dqn(), opponent, episodes=episodes)


def dqn_jax():
    with one_core():
        import jax
        import pgx_dqn

        def work(seeds, games=12_800):
            train = pgx_dqn.trainer(games // seeds, **SAME)
            keys = jax.random.split(jax.random.key(0), seeds)
            return games, lambda: jax.block_until_ready(train(keys))

        tried = {seeds: work(seeds) for seeds in (1, 4, 16, 64)}
        times = medians({seeds: each for seeds, (_, each) in tried.items()}, rounds=2)
        best = min(times, key=times.get)
        works = {"tttlab": ours("self"), f"pgx, {best} seeds": tried[best]}
        compare("DQN in self-play, games a second", works)

        games, alone = tried[1]
        inputs = tttlab.Rules().observations.reshape(len(tttlab.BOARDS), -1)
        moves = pgx_dqn.legal_values([each[0] for each in alone()], inputs).argmax(axis=1)
        wins = [
            tttlab.evaluate(p)["win"].mean() for p in (np.array(moves), ours("self", games)[1]())
        ]
        print(
            f"  Wins against random after {games:,} games: pgx {wins[0]:.1%}, tttlab {wins[1]:.1%}"
        )


def dqn_sb3(games=1_000):
    """It cannot play itself or mask moves, and its games that end on a taken field count too."""
    with one_core():
        import gymnasium
        import torch
        from stable_baselines3 import DQN
        from stable_baselines3.common.callbacks import StopTrainingOnMaxEpisodes

        import tttlab.envs  # noqa: F401

        torch.set_num_threads(1)

        def theirs():
            DQN(
                "MlpPolicy",
                gymnasium.make("tttlab/TicTacToe-v0"),
                learning_rate=SAME["learning_rate"],
                buffer_size=SAME["replay_size"],
                learning_starts=0,
                batch_size=SAME["batch_size"],
                gamma=1.0,
                train_freq=(1, "episode"),
                target_update_interval=4 * SAME["target_every"],  # it counts steps
                exploration_initial_eps=SAME["epsilon"],
                exploration_final_eps=SAME["epsilon"],
                policy_kwargs={"net_arch": [SAME["hidden"]]},
                seed=0,
                device="cpu",
            ).learn(10 * games, StopTrainingOnMaxEpisodes(games))

        works = {"tttlab": ours(None), "Stable-Baselines3": (games, theirs)}
        compare("DQN against random, games a second", works)


def search_often(search, times, rng):
    for _ in range(times):
        search.act(0, Clock(0, 1), rng)


def mcts(simulations=1000):
    import pyspiel

    game, play_out = pyspiel.load_game("tic_tac_toe"), pyspiel.RandomRolloutEvaluator(1, 0)
    bot = pyspiel.MCTSBot(
        game, play_out, C, simulations, max_memory_mb=1000, solve=False, seed=0, verbose=False
    )
    start = game.new_initial_state()
    arguments = (
        tttlab.mcts(simulations=simulations),
        5000,
        np.random.Generator(np.random.SFC64(0)),
    )
    works = {
        "tttlab": (5000 * simulations, partial(compiled(search_often, *arguments), *arguments)),
        "OpenSpiel's C++": (500 * simulations, lambda: [bot.step(start) for _ in range(500)]),
    }
    with one_core():
        compare(f"Searches of {simulations:,} from the empty board, simulations a second", works)
