"""Steps a second of tttlab's Gymnasium environment, beside PettingZoo's tictactoe_v3.

Each side plays random games, through the calls that its documentation shows. The moves are drawn
beforehand, so that only the environments are timed. One of our steps holds two moves, and one of
PettingZoo's holds one.
"""

import random
import statistics
import time

import gymnasium
from pettingzoo.classic.tictactoe import tictactoe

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


def envs():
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


if __name__ == "__main__":
    envs()
