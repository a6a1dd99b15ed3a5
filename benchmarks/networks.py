"""The speed of the networks and the search, beside peers with the same settings."""

from functools import partial
from itertools import product

import numpy as np
from timing import medians, one_core, seconds

import tttlab
from tttlab.agents.interface import Clock
from tttlab.agents.mcts import C
from tttlab.agents.traits import defaults_of
from tttlab.loop.compiler import compiled


def same(factory, keys):
    return {key: defaults_of(factory)[key] for key in keys.split()}


SAME = same(tttlab.dqn, "hidden learning_rate batch_size epsilon replay_size target_every")


def compare(title, works):
    """`works` holds, by name, an amount and a function that does that much."""
    times = medians({name: work for name, (_, work) in works.items()}, rounds=3)
    rates = {name: works[name][0] / time for name, time in times.items()}
    print(f"{title}, on one core:")
    for name, rate in rates.items():
        print(f"  {name:22}{rate:12,.0f}   tttlab / this = {rates['tttlab'] / rate:,.1f}")


def ours(opponent, episodes=100_000):
    return episodes, partial(tttlab.train_policy, tttlab.dqn(), opponent, episodes=episodes)


def beside_jax(factory, episodes, theirs):
    """`theirs(peers, env, hidden)` gives its variants: each a function that returns its games."""
    with one_core():
        import jax
        import pgx_networks as peers

        width = defaults_of(factory)["hidden"]
        for name, hidden in product(("tictactoe", "three_by_four"), ([width], [128, 128])):
            game, count = tttlab.as_game(name), episodes // len(hidden) ** 2
            variants = theirs(peers, peers.environment(game), hidden)
            works = {key: partial(lambda f: int(f()), each) for key, each in variants.items()}
            rates = {key: work() / seconds(work) for key, work in works.items()}
            best = max(rates, key=rates.get)
            agent = factory(hidden=hidden, game=game)
            train = partial(tttlab.train, agent, "self", episodes=count, checkpoints=[])
            sides = {"tttlab": (count, train), f"JAX, {best}": (works[best](), works[best])}
            compare(f"{factory.__name__} on {name}, hidden {hidden}, games a second", sides)
            jax.clear_caches()


def over_seeds(train, seeds):
    import jax

    compiled, keys = jax.jit(jax.vmap(train)), jax.random.split(jax.random.key(0), seeds)
    return lambda: jax.block_until_ready(compiled(keys))


def dqn_jax(games=2048):
    def theirs(peers, env, hidden):
        def work(seeds):
            train = over_seeds(peers.dqn(env, games // seeds, **SAME | {"hidden": hidden}), seeds)
            return lambda: train() and games

        return {f"{seeds} seeds": work(seeds) for seeds in (1, 4, 16)}

    beside_jax(tttlab.dqn, 20_000, theirs)


def ppo_jax(updates=128):
    settings = same(tttlab.ppo, "learning_rate batch_size rollout epochs clip entropy")

    def theirs(peers, env, hidden):
        def work(seeds):
            train = over_seeds(peers.ppo(env, updates // seeds, hidden=hidden, **settings), seeds)
            return lambda: train()[1].sum()

        return {f"{seeds} seeds": work(seeds) for seeds in (1, 4, 16)}

    beside_jax(tttlab.ppo, 50_000, theirs)


def alphazero_mctx():
    def theirs(peers, env, hidden):
        def work(games):
            settings = same(tttlab.alphazero, "simulations")
            play = over_seeds(peers.search(env, games, hidden=hidden, **settings), 1)
            return lambda: play().shape[1]

        return {f"{games} at once": work(games) for games in (32, 128)}

    beside_jax(tttlab.alphazero, 8000, theirs)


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
