"""The episode loop. Compiled or not, every training game is played by this source."""

from typing import NamedTuple

from tttlab.agents.interface import Agent, Clock, Game, Rng
from tttlab.game.tables import Floats, Integers, Tables, assume_width, prefetch


class Match(NamedTuple):
    """The terms on which two players meet, and the loop's working memory."""

    tables: Tables
    rewards: Floats  # by outcome
    step_reward: float
    opening_seat: int  # the agent's, in episode 0
    swap_every: int
    episodes: int
    recent: Integers  # a ring of the agent's latest outcomes
    positions: Integers  # of the game in progress
    moves: Integers

    def told(self, seat: int, length: int, clock: Clock) -> Game:
        outcome = int(self.tables.outcome[self.positions[length], seat])
        reward = self.rewards[outcome]
        return Game(
            self.positions, self.moves, length, seat, outcome, reward, self.step_reward, clock
        )


def play_episodes(
    agent: Agent,
    opponent: Agent,
    agent_rng: Rng,
    opponent_rng: Rng,
    match: Match,
    start: int,
    stop: int,
) -> None:
    successor, off_board = match.tables.successor, match.tables.rules.moves
    assume_width(successor, off_board + 1)
    # Counters stand in for a division per episode, which would cost as much as a move.
    swaps, since_swap = divmod(start, match.swap_every)
    seat = (match.opening_seat + swaps) % 2
    slot = start % len(match.recent)

    for episode in range(start, stop):
        clock = Clock(episode, match.episodes)
        position = length = 0
        while position < match.tables.open:
            prefetch(successor, (position, off_board // 2))
            if length % 2 == seat:
                move = agent.act(position, clock, agent_rng)
            else:
                move = opponent.act(position, clock, opponent_rng)
            if not 0 <= move < off_board:
                move = off_board
            position = int(successor[position, move])
            match.moves[length] = move
            length += 1
            match.positions[length] = position

        game = match.told(seat, length, clock)
        agent.learn(game, agent_rng)
        opponent.learn(match.told(1 - seat, length, clock), opponent_rng)

        match.recent[slot] = game.outcome
        slot = slot + 1 if slot + 1 < len(match.recent) else 0
        since_swap += 1
        if since_swap == match.swap_every:
            seat, since_swap = 1 - seat, 0
