"""DQN (Mnih et al., 2015): Q-learning with a network, replay and a target network.

Each time that it hears of a game, one step on a batch of remembered steps lowers the mean of

(r + gamma max Q_target(s', .) - Q(s, a))^2 / 2

Its choices and its targets skip illegal moves.
"""

from typing import NamedTuple

import numpy as np

from tttlab import checks
from tttlab.agents.estimates import GAMMA
from tttlab.agents.interface import Clock, Game, Rng, copied
from tttlab.agents.network import LEARNING_RATE, Network, new_network
from tttlab.agents.replay import BATCH_SIZE, Replay, new_replay
from tttlab.agents.schedules import EPSILON_END, EPSILON_START, Epsilon, idle_settings, new_epsilon
from tttlab.agents.traits import Traits, having
from tttlab.game.fieldsets import pick
from tttlab.game.rules import TICTACTOE, Rules, as_game
from tttlab.game.tables import Floats, Policy

TARGET_EVERY = 100  # games between copies of the network to the target network


class DQN(NamedTuple):
    q: Network
    target: Network
    replay: Replay
    gamma: float
    epsilon: Epsilon

    @property
    def default_episodes(self) -> int:
        return 100_000

    def act(self, position: int, clock: Clock, rng: Rng) -> int:
        if rng.random() < self.epsilon.at(clock):
            return pick(self.q.features.free[position], rng)
        return self.q.best(position)[0]

    def learn(self, game: Game, rng: Rng) -> None:
        q, replay = self.q, self.replay
        for turn in game.turns():
            step, kept = game.step(turn), replay.samples[replay.next_slot()]
            kept["position"], kept["move"], kept["reward"] = step.position, step.move, step.reward
            kept["last"], kept["next"] = step.last, step.next_position
        if game.clock.episode % TARGET_EVERY == 0:
            self.target.copy_from(q)
        if not replay.added[0]:
            return
        for _ in range(replay.batch_size):
            kept = replay.samples[replay.random_slot(rng)]
            future = 0.0 if kept["last"] else self.target.best(kept["next"])[1]
            q.forward(kept["position"])
            error = q.output(kept["move"]) - (kept["reward"] + self.gamma * future)
            q.add_error(kept["move"], error / replay.batch_size)
            q.backward()
        q.step(game.clock)

    def policy(self, out: Policy) -> None:
        self.q.policy(out)

    def write_values(self, out: Floats) -> None:
        for position in range(len(out)):
            self.q.forward(position)
            for move in range(out.shape[1]):
                out[position, move] = self.q.output(move)


@having(lambda settings: Traits(may_err=False, idle=idle_settings(settings)))
def dqn(
    *,
    hidden: int = 256,  # with 128, about one seed in four stays beatable on tic-tac-toe
    learning_rate: float = LEARNING_RATE,
    batch_size: int = BATCH_SIZE,
    gamma: float = GAMMA,
    epsilon: float | str = 0.3,  # a network forgets the positions that it no longer meets
    epsilon_start: float = EPSILON_START,
    epsilon_end: float = EPSILON_END,
    epsilon_episodes: int | None = None,
    game: Rules | str = TICTACTOE,
) -> DQN:
    """Q-learning with a small network."""
    q = new_network(as_game(game).moves, hidden=hidden, learning_rate=learning_rate, game=game)
    return DQN(
        q,
        copied(q),
        new_replay(
            batch_size, reward=float, position=np.int32, next=np.int32, move=np.int8, last=bool
        ),
        checks.number("gamma", gamma, 0, 1),
        new_epsilon(epsilon, epsilon_start, epsilon_end, epsilon_episodes),
    )
