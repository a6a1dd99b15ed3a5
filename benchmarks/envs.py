"""The speed of the environments beside PettingZoo, pgx and EnvPool, all called from Python.

Each side plays random games, through the calls that its documentation shows. The moves are drawn
beforehand, so that only the environments are timed. One of our steps holds two moves, and one of
theirs holds one.
"""

import random
import statistics
import time

import gymnasium
import numpy as np
from networks import compare
from timing import one_core

import tttlab.envs  # noqa: F401

ROUNDS = 9


def our_game(env, seed, choose):
    """Play one game with `choose(mask)`, and return its moves."""
    _, info = env.reset(seed=seed)
    moves, over = [], False
    while not over:
        moves.append(choose(info["action_mask"]))
        _, _, over, _, info = env.step(moves[-1])
    return moves


def their_game(env, seed, choose):
    env.reset(seed=seed)
    moves = []
    for _ in env.agent_iter():
        observation, _, over, _, _ = env.last()
        if over:  # the two empty steps that would close the game are spared
            break
        moves.append(choose(observation["action_mask"]))
        env.step(moves[-1])
    return moves


def timed(env, game, games):
    """A function that replays the same random games, and returns steps a second of CPU time."""

    def play(choose):
        return [move for n in range(games) for move in game(env, None if n else 0, choose)]

    rng = random.Random(0)
    moves = play(lambda mask: rng.choice(mask.nonzero()[0].tolist()))

    def measure():
        upcoming, start = iter(moves), time.process_time()
        play(lambda mask: next(upcoming))
        return len(moves) / (time.process_time() - start)

    return measure


def single():
    from pettingzoo.classic.tictactoe import tictactoe

    sides = {
        "tttlab/TicTacToe-v0": timed(gymnasium.make("tttlab/TicTacToe-v0"), our_game, 20_000),
        "PettingZoo tictactoe_v3": timed(tictactoe.env(), their_game, 500),
        "PettingZoo, with no wrappers": timed(tictactoe.raw_env(), their_game, 1_000),
    }
    rounds = [[measure() for measure in sides.values()] for _ in range(ROUNDS)]
    speeds = [statistics.median(each) for each in zip(*rounds, strict=True)]
    print(f"\nEnvironment steps a second, resets included (median of {ROUNDS} rounds, in turns)")
    for name, speed in zip(sides, speeds, strict=True):
        print(f"  {name:30}{speed:10,.0f}   ours is {speeds[0] / speed:.1f} times that")


def ours_at_once(count):
    """Functions that reset and that step. Each returns the masks, and the second the games over."""
    envs = gymnasium.make_vec("tttlab/TicTacToe-v0", count)

    def step(moves):
        _, _, over, _, info = envs.step(moves)
        return info["action_mask"], over

    return lambda: envs.reset(seed=0)[1]["action_mask"], step


def pgx_at_once(count):
    import jax
    import pgx

    env, now = pgx.make("tic_tac_toe"), [None]
    start = jax.jit(jax.vmap(env.init))(jax.random.split(jax.random.key(0), count))

    def one_step(state, move, start):  # as ours, it begins anew on the step after a game's end
        return jax.lax.cond(state.terminated, lambda: start, lambda: env.step(state, move))

    advance = jax.jit(lambda states, moves: jax.vmap(one_step)(states, moves, start))

    def reset():
        now[0] = start
        return np.asarray(start.legal_action_mask)

    def step(moves):
        now[0] = states = advance(now[0], moves)
        shown = states.observation, states.rewards, states.legal_action_mask, states.terminated
        return [np.asarray(each) for each in shown][2:]

    return reset, step


def envpool_at_once(count):
    import envpool

    envs = envpool.make("TicTacToe-v1", env_type="gymnasium", num_envs=count, num_threads=1)

    def step(moves):
        _, _, over, _, info = envs.step(moves)
        return info["legal_action_mask"], over

    return lambda: envs.reset()[1]["legal_action_mask"], step


def replayed(reset, step, steps, moves_in_a_step):
    """The moves in so many steps of random games, and a function that plays them again."""
    rng, masks, drawn, played = np.random.default_rng(0), reset(), [], 0
    for _ in range(steps):
        drawn.append((masks * rng.uniform(1, 2, masks.shape)).argmax(axis=1).astype(np.int32))
        masks, over = step(drawn[-1])
        played += len(over) - over.sum()  # the step after an end holds no move

    def play():
        reset()
        for moves in drawn:
            step(moves)

    return played * moves_in_a_step, play


def vector():
    with one_core():
        for count, steps in ((16, 5000), (1024, 300)):
            works = {
                "tttlab": replayed(*ours_at_once(count), steps, 2),
                "pgx": replayed(*pgx_at_once(count), steps, 1),
                "EnvPool": replayed(*envpool_at_once(count), steps, 1),
            }
            compare(f"{count:,} environments, moves a second", works)
