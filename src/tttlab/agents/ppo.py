"""PPO (Schulman et al., 2017): a network for a policy p and a value v, trained on its own games.

After every `rollout` moves it goes over them `epochs` times in shuffled batches, and lowers

-min(r A, clip(r, 1 - clip, 1 + clip) A) + c (v - G)^2 - entropy H(p)

G is the move's discounted return, and A = G - v as it was then, which is GAE with lambda 1. r is
the move's chance now, over its chance then. It is graded on its likeliest move.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tttlab import checks
from tttlab.agents.augmentation import Augmentation, new_augmentation
from tttlab.agents.estimates import GAMMA
from tttlab.agents.interface import Clock, Episode, Rng
from tttlab.agents.network import Network, new_network
from tttlab.agents.replay import MAX_BATCH_SIZE
from tttlab.agents.softmax import choose
from tttlab.agents.traits import Traits, having
from tttlab.agents.visits import Visits, new_visits
from tttlab.game.fieldsets import bits, first
from tttlab.game.naming import GameLike, as_game
from tttlab.game.rules import TICTACTOE
from tttlab.game.tables import Floats, Integers, Policy, tables_of

C = 0.5
_SAMPLE = np.dtype([("position", int), ("move", int), ("p", float), ("v", float), ("G", float)])


class PPO(NamedTuple):
    network: Network  # an output for each move, and then one for the value
    augmentation: Augmentation
    batch_size: int
    rollout: int
    epochs: int
    clip: float
    entropy: float
    gamma: float
    visits: Visits
    turn: Integers  # [position]
    made: NDArray[Any]  # [turn]: the samples of the game in progress
    samples: NDArray[Any]  # those of finished games since the last update
    gathered: Integers  # [0]: how many those are
    order: Integers  # in which they are learnt from
    p: Floats  # [move], of the latest prediction
    log_p: Floats

    @property
    def default_episodes(self) -> int:
        return 50_000

    @property
    def reports(self) -> tuple[str, ...]:
        return ("loss",)

    def predict(self, position: int) -> float:
        """Fill `p` and `log_p` for the legal moves, and return the value."""
        self.network.forward(position)
        legal, highest, total = bits(self.network.features.free[position]), -math.inf, 0.0
        rest = legal
        while rest:
            self.log_p[first(rest)] = logit = self.network.output(first(rest))
            highest, rest = logit if logit > highest else highest, rest & rest - 1
        rest = legal
        while rest:
            self.p[first(rest)] = weight = math.exp(self.log_p[first(rest)] - highest)
            total, rest = total + weight, rest & rest - 1
        share, log_total = 1 / total, highest + math.log(total)
        for move in range(self.network.features.rules.moves):
            self.p[move] *= share * (legal >> move & 1)
            self.log_p[move] = (self.log_p[move] - log_total) * (legal >> move & 1)
        return self.network.output(len(self.p))

    def act(self, position: int, clock: Clock, rng: Rng) -> int:
        # It chooses in the image that it will learn from, so that r starts at 1.
        image, moves = self.augmentation.draw(position, rng)
        made = self.made[self.turn[position]]
        made["position"], made["v"] = image, self.predict(image)
        made["move"] = chosen = choose(self.p, rng)
        made["p"], own = self.p[chosen], 0
        for move in range(len(moves)):
            own = move if moves[move] == chosen else own
        return own

    def learn(self, episode: Episode, rng: Rng) -> None:
        self.visits.add(episode)
        future = 0.0
        for turn in range(episode.length - 1, -1, -1):
            if episode.mover(turn) == episode.seat:
                future = episode.step(turn).reward + self.gamma * future
                self.samples[self.gathered[0]] = self.made[self.turn[episode.positions[turn]]]
                self.samples[self.gathered[0]]["G"] = future
                self.gathered[0] += 1
        if self.gathered[0] >= self.rollout:
            self.update(episode.clock, rng)
            self.gathered[0] = 0

    def update(self, clock: Clock, rng: Rng) -> None:
        count, order = self.gathered[0], self.order
        batches = max(count // self.batch_size, 1)
        for _ in range(self.epochs):
            for n in range(count):  # Fisher and Yates' shuffle
                other = int(rng.random() * (n + 1))
                order[n] = order[other]
                order[other] = n
            for batch in range(batches):
                start, stop = batch * count // batches, (batch + 1) * count // batches
                for n in range(start, stop):
                    self.add_gradient(order[n], 1 / (stop - start))
                self.network.step(clock)

    def add_gradient(self, index: int, weight: float) -> None:
        """That of one sample's loss."""
        network, sample, p, log_p = self.network, self.samples[index], self.p, self.log_p
        v, entropy = self.predict(sample["position"]), 0.0
        for move in range(network.features.rules.moves):
            entropy -= p[move] * log_p[move]
        advantage, r = sample["G"] - sample["v"], p[sample["move"]] / sample["p"]
        gain, clipped = r * advantage, min(max(r, 1 - self.clip), 1 + self.clip) * advantage
        network.add_loss(-min(gain, clipped) + C * (v - sample["G"]) ** 2 - self.entropy * entropy)

        push = gain if gain <= clipped else 0.0
        rest = bits(network.features.free[sample["position"]])
        while rest:
            move, rest = first(rest), rest & rest - 1
            error = push * (p[move] - (move == sample["move"]))
            error += self.entropy * p[move] * (log_p[move] + entropy)
            network.add_error(move, weight * error)
        network.add_error(len(p), weight * 2 * C * (v - sample["G"]))
        network.backward()

    def policy(self, out: Policy) -> None:
        self.network.policy(out)

    def report(self, out: Floats) -> None:
        out[0] = self.network.mean_loss()

    def write_values(self, out: Floats) -> None:
        """The chances with which it explores."""
        for position in range(len(out)):
            self.predict(position)
            for move in range(len(self.p)):
                out[position, move] = self.p[move]

    def arrays_to_save(self) -> dict[str, Floats]:
        return {}  # all that it learns is in the network


@having(Traits(may_err=False))
def ppo(
    *,
    hidden: int | Sequence[int] = 128,
    learning_rate: float = 0.003,
    batch_size: int = 64,
    rollout: int = 512,
    epochs: int = 4,
    clip: float = 0.2,
    entropy: float = 0.2,  # high, as it forgets the positions that it no longer meets
    gamma: float = GAMMA,
    symmetry: bool = False,
    game: GameLike = TICTACTOE,
) -> PPO:
    """Proximal policy optimisation with a small network."""
    game, rollout = as_game(game), checks.whole("rollout", rollout, 1, 10**6)
    return PPO(
        new_network(game.moves + 1, hidden=hidden, learning_rate=learning_rate, game=game),
        new_augmentation(game, symmetry),
        checks.whole("batch_size", batch_size, 1, MAX_BATCH_SIZE),
        rollout,
        checks.whole("epochs", epochs, 1, 1000),
        checks.number("clip", clip, 0, 1),
        checks.number("entropy", entropy, 0, 100),
        checks.number("gamma", gamma, 0, 1),
        new_visits(game),
        tables_of(game).turn,
        made=np.zeros(game.longest, _SAMPLE),
        samples=np.zeros(rollout + game.longest, _SAMPLE),
        gathered=np.zeros(1, np.int64),
        order=np.zeros(rollout + game.longest, np.int64),
        p=np.zeros(game.moves),
        log_p=np.zeros(game.moves),
    )
