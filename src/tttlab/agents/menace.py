"""MENACE (Michie, 1963): a matchbox of beads per position, and a bead drawn for each move.

After a game, every move made gains three beads for a win, one for a draw, and loses one for a
loss. Michie's machine resigned at an empty box. This one refills it with a bead for each move.
"""

from typing import NamedTuple

import numpy as np

from tttlab.agents.interface import Clock, Episode, Rng
from tttlab.agents.table import Table, new_table, rank_all
from tttlab.agents.traits import Traits, having
from tttlab.game.naming import GameLike, as_game
from tttlab.game.rules import TICTACTOE
from tttlab.game.symmetry import move_classes, wherever_possible
from tttlab.game.tables import DRAW, LOSS, WIN, Floats, Policy, batches, read_only, tables_of


class Menace(NamedTuple):
    beads: Table
    share: Floats  # [position, field]: symmetric fields split one colour of beads between them

    def weight(self, position: int, field: int) -> float:
        return float(max(self.beads.values[position, field], 0.0) * self.share[position, field])

    def total(self, position: int) -> float:
        total = 0.0
        for field in range(self.beads.rules.moves):
            total += self.weight(position, field)
        return total

    def act(self, position: int, clock: Clock, rng: Rng) -> int:
        drawn, passed, move = rng.random() * self.total(position), 0.0, 0
        for field in range(self.beads.rules.moves - 1):
            passed += self.weight(position, field)
            move += int(passed <= drawn)
        return move

    def learn(self, episode: Episode, rng: Rng) -> None:
        gain = 3 * (episode.outcome == WIN) + (episode.outcome == DRAW) - (episode.outcome == LOSS)
        for turn in episode.turns():
            step = episode.step(turn)
            beads = self.beads.values[step.position, step.move] + gain
            self.beads.store(step.position, step.move, beads, 1)
            if self.beads.best[step.position] == 0:
                for field in range(self.beads.rules.moves):
                    if self.beads.allowed[step.position] >> field & 1:
                        self.beads.store(step.position, field, 1.0, 0)

    def policy(self, out: Policy) -> None:
        for position in range(len(out)):
            total = self.total(position)
            for field in range(self.beads.rules.moves):
                out[position, field] = self.weight(position, field) / total


@having(Traits(hears_rewards=False, may_err=False))
def menace(*, symmetry: bool = True, game: GameLike = TICTACTOE) -> Menace:
    """Michie's matchboxes, which start with 4, 3, 2 and 1 beads a move from first to fourth."""
    game = as_game(game)
    symmetry = wherever_possible(symmetry, game)
    beads = new_table(symmetry=symmetry, game=game)
    share = np.ones_like(beads.values)
    for rows in batches(game):
        beads.values[rows] += max(4 - int(tables_of(game).turn[rows.start]) // 2, 1)
        if symmetry:
            colours = move_classes(game, rows)
            share[rows] /= (colours[:, :, None] == colours[:, None, :]).sum(axis=2)
    rank_all(beads)
    return Menace(beads, read_only(share))
