"""Q-learning with a plain dict and a loop of its own. The lines marked `tttlab` track it."""

import argparse
import random

import tttlab

LINES = [(0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6)]
REWARDS = {"win": 1, "draw": 0, "loss": -1}


def free(board):
    return [field for field, mark in enumerate(board) if mark == "."]


def after(board, field):
    mark = "X" if board.count("X") == board.count("O") else "O"
    return board[:field] + mark + board[field + 1 :]


def is_won(board):
    return any(board[a] == board[b] == board[c] != "." for a, b, c in LINES)


def step(board, move, rng):
    """Make a move and let a random player answer. Returns the board, and the outcome if any."""
    board = after(board, move)
    if is_won(board):
        return board, "win"
    if free(board):
        board = after(board, rng.choice(free(board)))
    return board, "loss" if is_won(board) else None if free(board) else "draw"


def play_and_learn(q, second, rng, alpha, epsilon):
    """One game. `q` maps a board to the value of each free field."""

    def values_of(board):
        return q.setdefault(board, dict.fromkeys(free(board), 0.0))

    board, outcome = after("." * 9, rng.randrange(9)) if second else "." * 9, None
    while outcome is None:
        values = values_of(board)
        best = [field for field in values if values[field] == max(values.values())]
        move = rng.choice(free(board) if rng.random() < epsilon else best)
        board, outcome = step(board, move, rng)
        target = REWARDS[outcome] if outcome else max(values_of(board).values())
        values[move] += alpha * (target - values[move])
    return outcome


def train(seed, episodes):
    params = {"alpha": 0.1, "epsilon": 0.1, "episodes": episodes, "opponent": "random"}
    q, rng, outcomes = {}, random.Random(seed), []
    with tttlab.track("dict-q", params, seed, experiment="own-loop") as run:  # tttlab
        for episode in range(1, episodes + 1):
            second = episode % 2 == 0
            outcomes.append(play_and_learn(q, second, rng, params["alpha"], params["epsilon"]))
            if episode % 1000 == 0 or episode == episodes:
                grades = run.checkpoint(episode, q, outcomes)  # tttlab
    wins, exploitability = grades["exact/win"], grades["exact/exploitability"]
    print(f"seed {seed}: wins {wins:.2%}, exploitability {exploitability:.3f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=100_000)
    parser.add_argument("--seeds", type=int, default=5)
    arguments = parser.parse_args()
    for seed in range(arguments.seeds):
        train(seed, arguments.episodes)
