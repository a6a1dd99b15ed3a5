import numpy as np
import pytest

import tttlab
from tttlab.game.rules import TICTACTOE
from tttlab.game.tables import INVALID, LOSS, OPPONENT_INVALID, WIN, tables_of
from tttlab.loop.episodes import Match, play_episodes


class Scripted:
    def __init__(self, *moves):
        self.moves, self.heard = list(moves), []

    def act(self, position, clock, rng):
        return self.moves.pop(0)

    def learn(self, game, rng):
        self.heard.append((game.seat, game.outcome, game.reward))


def play(agent, opponent, start, stop, swap_every=1):
    rewards = np.array([1.0, 0, -1, -10, 5])
    match = Match(
        tables_of(TICTACTOE),
        rewards,
        0.0,
        0,
        swap_every,
        stop,
        np.zeros(3, int),
        np.zeros(10, int),
        np.zeros(9, int),
        np.zeros(9, int),
        np.zeros((2, 9), int),
    )
    play_episodes(agent, opponent, None, None, match, start, stop)


def test_both_players_hear_once_how_each_game_ended():
    agent, opponent = Scripted(0, 1, 2, 4, -1), Scripted(3, 4, 4)
    play(agent, opponent, 0, 3)
    assert agent.heard == [(0, WIN, 1), (1, INVALID, -10), (0, INVALID, -10)]
    assert opponent.heard == [(1, LOSS, -1), (0, OPPONENT_INVALID, 5), (1, OPPONENT_INVALID, 5)]


def test_seats_swap_on_time_wherever_the_loop_is_taken_up():
    agent, opponent = Scripted(*[9] * 9), Scripted(*[9] * 9)
    play(agent, opponent, 0, 4, swap_every=3)
    play(agent, opponent, 4, 9, swap_every=3)
    assert [seat for seat, _, _ in agent.heard] == [0, 0, 0, 1, 1, 1, 0, 0, 0]


@pytest.mark.parametrize("seat", ["first", "second"])
@pytest.mark.parametrize(
    "agent",
    [tttlab.random(), tttlab.minimax(noise=0.3), tttlab.qlearn(epsilon=0)],
    ids=["random", "minimax", "untrained"],
)
def test_sampled_rates_agree_with_exact_ones(agent, seat):
    games, nothing = 200_000, tttlab.Rewards(win=0, loss=0, invalid=0)  # so that nothing is learned
    last = tttlab.train(
        agent, episodes=games, window=games, seat=seat, checkpoints=[], rewards=nothing
    ).iloc[-1]
    for outcome in ("win", "draw", "loss", "invalid"):
        exact = last[f"exact/{seat}/{outcome}"]
        assert abs(last[f"{outcome}_rate"] - exact) <= 4.5 * np.sqrt(exact * (1 - exact) / games)
