"""The episode loop. Compiled or not, every training game is played by this source."""

import time
from typing import NamedTuple

from tttlab.agents.interface import Agent, Clock, Episode, Rng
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
    seats: Integers
    turns: Integers  # [seat, n]: those on which each seat moved

    def episode(self, seat: int, length: int, clock: Clock) -> Episode:
        """The game that has just ended, as that seat hears of it."""
        rules, outcomes, count = self.tables.rules, self.tables.outcome, 0
        for turn in range(0 if rules.alternates else length):
            self.turns[seat, count] = turn
            count += int(self.seats[turn] == seat)
        outcome = int(outcomes[self.positions[length], seat])
        return Episode(
            self.positions,
            self.moves,
            length,
            seat,
            outcome,
            self.rewards[outcome],
            self.step_reward,
            clock,
            self.rewards[outcomes[self.positions[length], 1 - seat]],
            rules,
            self.seats,
            self.turns[seat, :count],
        )


def thread_seconds() -> float:
    """The processor's time in this thread."""
    return time.thread_time()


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
            if match.tables.rules.alternates:
                mover = length % 2
            else:
                mover = match.seats[length] = match.tables.mover[position]
            if mover == seat:
                move = agent.act(position, clock, agent_rng)
            else:
                move = opponent.act(position, clock, opponent_rng)
            if not 0 <= move < off_board:
                move = off_board
            position = int(successor[position, move])
            match.moves[length] = move
            length += 1
            match.positions[length] = position

        heard = match.episode(seat, length, clock)
        agent.learn(heard, agent_rng)
        opponent.learn(match.episode(1 - seat, length, clock), opponent_rng)

        match.recent[slot] = heard.outcome
        slot = slot + 1 if slot + 1 < len(match.recent) else 0
        since_swap += 1
        if since_swap == match.swap_every:
            seat, since_swap = 1 - seat, 0
