"""OpenSpiel's own Q-learner, and its fastest exact best response."""

import pyspiel
from open_spiel.python import rl_environment, rl_tools
from open_spiel.python.algorithms.tabular_qlearner import QLearner

GAMES = {
    "tictactoe": "tic_tac_toe",
    "misere": "misere(game=tic_tac_toe())",
    "connect_three": "connect_four(rows=4,columns=4,x_in_row=3)",
    "three_by_four": "mnk(m=4,n=3,k=3)",
    "4x4_line4_gravity": "connect_four(rows=4,columns=4)",
    "hex": "hex(board_size=3)",
    "nim": "nim",
    "dots_and_boxes": "dots_and_boxes",
}


def train(episodes, alpha, epsilon, game="tictactoe"):
    env = rl_environment.Environment(pyspiel.load_game(GAMES[game]))
    moves = env.action_spec()["num_actions"]
    schedule = rl_tools.ConstantSchedule(epsilon)
    players = [QLearner(seat, moves, step_size=alpha, epsilon_schedule=schedule) for seat in (0, 1)]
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
