"""How often a learner with no table has made each move, which tells why it may play badly."""

from typing import NamedTuple

import numpy as np

from tttlab.agents.augmentation import Augmentation
from tttlab.agents.interface import Episode, parts
from tttlab.game.tables import Game, Integers, policy_shape


class Visits(NamedTuple):
    counts: Integers  # [position, move]

    def add(self, episode: Episode) -> None:
        for turn in episode.turns():
            self.counts[episode.positions[turn], episode.moves[turn]] += 1

    def arrays_to_save(self) -> dict[str, Integers]:
        return {}  # a snapshot holds them as its visits


def new_visits(game: Game) -> Visits:
    return Visits(np.zeros(policy_shape(game), np.uint32))


def visits_of(agent: object) -> Integers | None:
    """With symmetry, a move counts for its images too, as in a table."""
    counts = next((part.counts for part in parts(agent) if isinstance(part, Visits)), None)
    turned = [part for part in parts(agent) if isinstance(part, Augmentation) and len(part.images)]
    if counts is None or not turned:
        return counts
    (images, mappings, moves), rows = turned[0], len(counts)
    pairs = zip(images[:, :rows], mappings[:, :rows], strict=True)
    return np.asarray(sum(counts[image[:, None], moves[mapping]] for image, mapping in pairs))
