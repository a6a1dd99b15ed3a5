"""MaskablePPO against the random player, tracked. Needs: pip install ".[gym]" sb3-contrib"""

import argparse

import gymnasium
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.env_util import make_vec_env

import tttlab
from tttlab.envs import MASKS, OBSERVATIONS

# sb3-contrib's defaults, but for larger batches, which are quicker on a CPU.
PPO = {"n_steps": 128, "batch_size": 256}
ENVIRONMENTS = 16


def greedy_moves(model):
    """The network's move on every board, in one batch."""
    return model.predict(OBSERVATIONS.copy(), action_masks=MASKS.copy(), deterministic=True)[0]


def train(seed, episodes):
    envs = make_vec_env(lambda: gymnasium.make("tttlab/TicTacToe-v0"), ENVIRONMENTS, seed)
    model = MaskablePPO("MlpPolicy", envs, seed=seed, device="cpu", **PPO)
    params = PPO | {"environments": ENVIRONMENTS, "episodes": episodes, "opponent": "random"}
    outcomes, grades = [], {}

    with tttlab.track("ppo", params, seed, experiment="own-loop") as run:

        def on_step(step, _globals):
            for info in step["infos"]:
                if "outcome" in info and len(outcomes) < episodes:
                    outcomes.append(info["outcome"])
                    if len(outcomes) % 1000 == 0 or len(outcomes) == episodes:
                        grades.update(run.checkpoint(len(outcomes), greedy_moves(model), outcomes))
            return len(outcomes) < episodes

        model.learn(10 * episodes, callback=on_step)  # more steps than these games can take
    wins, exploitability = grades["exact/win"], grades["exact/exploitability"]
    print(f"seed {seed}: wins {wins:.2%}, exploitability {exploitability:.3f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=100_000)
    parser.add_argument("--seeds", type=int, default=5)
    arguments = parser.parse_args()
    torch.set_num_threads(1)  # the network is too small to gain from more
    for seed in range(arguments.seeds):
        train(seed, arguments.episodes)
