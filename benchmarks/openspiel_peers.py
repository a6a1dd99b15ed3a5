"""OpenSpiel's own Q-learner, and its fastest exact best response."""

import pyspiel
from open_spiel.python import rl_environment, rl_tools
from open_spiel.python.algorithms.tabular_qlearner import QLearner


def train(episodes, alpha, epsilon):
    env = rl_environment.Environment("tic_tac_toe")
    schedule = rl_tools.ConstantSchedule(epsilon)
    players = [QLearner(seat, 9, step_size=alpha, epsilon_schedule=schedule) for seat in (0, 1)]
    for _ in range(episodes):
        now = env.reset()
        while not now.last():
            now = env.step([players[now.observations["current_player"]].step(now).action])
        for player in players:
            player.step(now)


def best_responses():
    """Against the uniform policy, in both seats."""
    game, policy = pyspiel.load_game("tic_tac_toe"), pyspiel.UniformPolicy()  # both must stay alive
    return pyspiel.TabularBestResponseMDP(game, policy).compute_best_responses()
