"""DQN (Mnih et al., 2015): Q-learning with a network, replay and a target network.

Each time that it hears of a game, one step on a batch of remembered steps lowers the mean of

(r + gamma max Q_target(s', .) - Q(s, a))^2 / 2

With `mask_illegal`, its choices and its targets skip illegal moves.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tttlab import checks
from tttlab.agents.augmentation import Augmentation, new_augmentation
from tttlab.agents.estimates import GAMMA
from tttlab.agents.interface import Clock, Episode, Rng, copied
from tttlab.agents.memo import Memo, new_memo
from tttlab.agents.network import LEARNING_RATE, Network, new_network
from tttlab.agents.replay import BATCH_SIZE, REPLAY_SIZE, Replay, new_replay
from tttlab.agents.schedules import EPSILON_END, EPSILON_START, Epsilon, idle_settings, new_epsilon
from tttlab.agents.traits import Settings, Traits, having
from tttlab.agents.visits import Visits, new_visits
from tttlab.game.fieldsets import pick
from tttlab.game.naming import GameLike, as_game
from tttlab.game.rules import TICTACTOE
from tttlab.game.tables import Floats, Policy, read_only


class DQN(NamedTuple):
    q: Network
    target: Network
    replay: Replay
    gamma: float
    epsilon: Epsilon
    target_every: int  # games between copies of the network to the target network
    augmentation: Augmentation
    visits: Visits
    futures: Memo  # the target network's highest outputs

    @property
    def default_episodes(self) -> int:
        return 100_000

    @property
    def reports(self) -> tuple[str, ...]:
        return ("loss",)

    def act(self, position: int, clock: Clock, rng: Rng) -> int:
        if rng.random() < self.epsilon.at(clock):
            return pick(self.q.features.free[position], rng)
        return self.q.best(position)[0]

    def learn(self, episode: Episode, rng: Rng) -> None:
        self.visits.add(episode)
        q, replay = self.q, self.replay
        for turn in episode.turns():
            step, kept = episode.step(turn), replay.samples[replay.next_slot()]
            kept["position"], kept["move"], kept["reward"] = step.position, step.move, step.reward
            kept["last"], kept["next"] = step.last, step.next_position
        if episode.clock.episode % self.target_every == 0:
            self.target.copy_from(q)
            self.futures.forget()
        if not replay.added[0]:
            return
        for _ in range(replay.batch_size):
            kept = replay.samples[replay.random_slot(rng)]
            future = 0.0 if kept["last"] else self.future(kept["next"])
            position, moves = self.augmentation.draw(kept["position"], rng)
            q.forward(position)
            error = q.output(moves[kept["move"]]) - (kept["reward"] + self.gamma * future)
            q.add_loss(error * error / 2)
            q.add_error(moves[kept["move"]], error / replay.batch_size)
            q.backward()
        q.step(episode.clock)

    def future(self, position: int) -> float:
        """max Q_target(s', .)"""
        row, is_known = self.futures.find(position)
        if not is_known:
            row[0] = self.target.best(position)[1]
        return float(row[0])

    def policy(self, out: Policy) -> None:
        self.q.policy(out)

    def report(self, out: Floats) -> None:
        out[0] = self.q.mean_loss()

    def write_values(self, out: Floats) -> None:
        for position in range(len(out)):
            self.q.forward(position)
            for move in range(out.shape[1]):
                out[position, move] = self.q.output(move)


def _traits(settings: Settings) -> Traits:
    return Traits(may_err=not settings["mask_illegal"], idle=idle_settings(settings))


@having(_traits)
def dqn(
    *,
    hidden: int | Sequence[int] = 256,  # with 128, one seed in four stays beatable on tic-tac-toe
    learning_rate: float = LEARNING_RATE,
    batch_size: int = BATCH_SIZE,
    gamma: float = GAMMA,
    epsilon: float | str = 0.3,  # a network forgets the positions that it no longer meets
    epsilon_start: float = EPSILON_START,
    epsilon_end: float = EPSILON_END,
    epsilon_episodes: int | None = None,
    replay_size: int = REPLAY_SIZE,
    target_every: int = 100,
    mask_illegal: bool = True,
    symmetry: bool = False,
    game: GameLike = TICTACTOE,
) -> DQN:
    """Q-learning with a small network."""
    game = as_game(game)
    q = new_network(game.moves, hidden=hidden, learning_rate=learning_rate, game=game)
    if not checks.flag("mask_illegal", mask_illegal):
        every_move = read_only(np.full_like(q.features.free, (1 << game.moves) - 1))
        q = q._replace(features=q.features._replace(free=every_move))
    sample = {"reward": float, "position": np.int32, "next": np.int32, "move": np.int8}
    return DQN(
        q,
        copied(q),
        new_replay(batch_size, replay_size, **sample, last=bool),
        checks.number("gamma", gamma, 0, 1),
        new_epsilon(epsilon, epsilon_start, epsilon_end, epsilon_episodes),
        checks.whole("target_every", target_every, 1, checks.MAX_EPISODES),
        new_augmentation(game, symmetry),
        new_visits(game),
        new_memo(1),
    )
