"""PPO in PyTorch, by self-play on the vector environment. Needs: pip install ".[gym]" torch"""

import argparse

import gymnasium
import torch
from torch import nn

import tttlab
from tttlab.envs import MASKS, OBSERVATIONS

PARAMS = {"envs": 512, "steps": 8, "updates": 300, "epochs": 3, "batches": 4}
PARAMS |= {"learning_rate": 0.004, "clip": 0.2, "entropy": 0.2, "hidden": 128}


def predict(network, seen, mask):
    """The distribution over the legal moves, and the value."""
    out = network(torch.tensor(seen).flatten(-3).float())
    logits = out[..., :-1].masked_fill(torch.tensor(mask) == 0, -1e9)
    return torch.distributions.Categorical(logits=logits, validate_args=False), out[..., -1]


@torch.no_grad()
def policy_of(network):
    """Its chances on every board, in one batch."""
    chances = predict(network, OBSERVATIONS, MASKS)[0].probs.double()
    return (chances / chances.sum(1, keepdim=True)).numpy()


@torch.no_grad()
def collect(network, envs, seen, info, outcomes):
    """Some steps of every game with their returns, and where the games then stand."""
    steps, ends = [], []
    for _ in range(PARAMS["steps"]):
        chances, value = predict(network, seen, info["action_mask"])
        move = chances.sample()
        steps.append((seen, info["action_mask"], move, chances.log_prob(move), value))
        seen, reward, over, _, info = envs.step(move.numpy())
        ends.append((torch.tensor(reward).float(), torch.tensor(over)))
        outcomes += info["outcome"][over].tolist()
    returns = [predict(network, seen, info["action_mask"])[1]]
    for reward, over in reversed(ends):
        returns.insert(0, reward + returns[0] * ~over)
    columns = [torch.cat(list(map(torch.as_tensor, each))) for each in zip(*steps, strict=True)]
    return [*columns, torch.cat(returns[:-1])], seen, info


def update(network, optimiser, samples):
    for _ in range(PARAMS["epochs"]):
        for batch in torch.randperm(len(samples[0])).chunk(PARAMS["batches"]):
            seen, mask, move, old_log_chance, old_value, result = (each[batch] for each in samples)
            chances, value = predict(network, seen.numpy(), mask.numpy())
            ratio, advantage = (chances.log_prob(move) - old_log_chance).exp(), result - old_value
            clipped = ratio.clamp(1 - PARAMS["clip"], 1 + PARAMS["clip"])
            gain = torch.minimum(ratio * advantage, clipped * advantage)
            loss = (
                -gain + (value - result) ** 2 / 2 - PARAMS["entropy"] * chances.entropy()
            ).mean()
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
    return loss.item()


def train(seed):
    torch.manual_seed(seed)
    width = PARAMS["hidden"]
    network = nn.Sequential(
        nn.Linear(18, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 10)
    )
    optimiser = torch.optim.Adam(network.parameters(), PARAMS["learning_rate"])
    decay = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, PARAMS["updates"])
    envs = gymnasium.make_vec("tttlab/TicTacToe-v0", PARAMS["envs"], autoreset_mode="SameStep")
    (seen, info), outcomes = envs.reset(seed=seed), []

    with tttlab.track("torch-ppo", PARAMS, seed, experiment="own-loop") as run:
        for _ in range(PARAMS["updates"]):
            samples, seen, info = collect(network, envs, seen, info, outcomes)
            loss = update(network, optimiser, samples)
            decay.step()
            envs.unwrapped.opponent = policy = policy_of(network)
            grades = run.checkpoint(len(outcomes), policy.argmax(1), outcomes, {"loss": loss})
    verdict = "unbeatable" if grades["exact/unbeatable"] else "can be beaten"
    print(f"seed {seed}: {verdict} after {len(outcomes):,} games")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", type=int, nargs="*", default=[0])
    torch.set_num_threads(1)  # the network is too small to gain from more
    for seed in parser.parse_args().seeds:
        train(seed)
