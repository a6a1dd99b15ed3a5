"""Tune every learner of the league on one grid, and print the `sweep:` of experiments/league.yaml.

A learner tries every combination of the settings that it has on two seeds, and its best sixteen on
sixteen more. The league itself uses none of these seeds. It takes about five minutes of one core.
"""

import inspect
import itertools
from typing import Any

import numpy as np

import tttlab

LEARNERS = (
    *("proof_numbers", "negamax", "td", "qlearn", "expected_sarsa"),
    *("sarsa", "double_q", "score", "menace"),
)
GRID: dict[str, tuple[object, ...]] = {
    "alpha": (0.25, 0.5, 1, "visits"),
    "gamma": (0.9, 1),
    "epsilon": (0, 0.1, 0.3, 1),
    "initial_value": (0, 0.25, 0.5, 1),
    "ties": ("random", "lowest"),
    "mask_illegal": (True,),
}
GAMES = {True: 10_000, False: 50_000}  # by symmetry
ROUNDS = ((1_000_000, 2, 16), (2_000_000, 16, 1))  # the first seed, how many, and who goes on

Settings = dict[str, Any]


def merit(learner: str, settings: Settings, seed: int, seeds: int) -> tuple[float, float]:
    """The share of checkpoints at which it is unbeatable, and then how seldom it loses at last."""
    games = GAMES[settings["symmetry"]]
    curves = tttlab.train(
        getattr(tttlab, learner)(**settings),
        "self",
        episodes=games,
        checkpoints=np.geomspace(50, games, 40).round().astype(int).tolist(),
        seed=seed,
        seeds=seeds,
    )
    last = curves[curves["episode"] == games]
    losses = last["exact/first/loss"] + last["exact/second/loss"]
    return curves["exact/unbeatable"].mean(), -losses.mean()


def tuned(learner: str, symmetry: bool) -> Settings:
    keys = [key for key in GRID if key in inspect.signature(getattr(tttlab, learner)).parameters]
    candidates = [
        {"symmetry": symmetry, **dict(zip(keys, values, strict=True))}
        for values in itertools.product(*(GRID[key] for key in keys))
    ]
    for seed, seeds, kept in ROUNDS:
        candidates.sort(key=lambda settings: merit(learner, settings, seed, seeds), reverse=True)
        del candidates[kept:]
    best = candidates[0]
    # With neither kind of chance, new seeds would replay the winning run and confirm nothing.
    return best | {"ties": "random"} if best.get("epsilon") == 0 else best


if __name__ == "__main__":
    print("sweep:")
    for name, shared in itertools.product(LEARNERS, GAMES):
        words = (f"agent.{key}={value}".lower() for key, value in tuned(name, shared).items())
        print(f"  - agent={name}", *words, f"episodes={2 * GAMES[shared]}", flush=True)
