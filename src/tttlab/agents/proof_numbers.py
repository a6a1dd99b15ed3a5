"""Proof-number search (Allis, van der Meulen and van den Herik, 1994), by playing whole games.

For each position, it estimates how many more games it would take to prove, and to refute, that the
player who made it is safe, or wins. A claim needs every reply refuted, and falls to any one:

prove(safe) = sum of the replies' refute(wins)    refute(safe) = min of the replies' prove(wins)

and likewise with safe and wins swapped. It plays the moves that are cheapest to prove. Like
negamax, it knows the legal moves and where they lead. It learns who wins only from games that it
plays, and backs up only the positions that it has been in.
"""

from typing import NamedTuple

import numpy as np

from tttlab import checks
from tttlab.agents.interface import Clock, Game, Rng
from tttlab.agents.traits import Traits, having
from tttlab.game.fieldsets import as_sets, chance, pick
from tttlab.game.rules import FIELDS
from tttlab.game.symmetry import position_classes
from tttlab.game.tables import (
    DRAW,
    FORFEIT,
    LEGAL,
    MOVER,
    OPEN,
    SUCCESSOR,
    Floats,
    Integers,
    Policy,
    read_only,
)

SAFE, WINS = range(2)


class ProofNumbers(NamedTuple):
    kept_at: Integers  # [position]: the lowest position that is the same up to symmetry
    distinct: Integers  # [position]: its set of moves, less those that mirror a lower one
    seen: Integers  # [position]
    prove: Floats  # [position, claim]
    refute: Floats

    def act(self, position: int, clock: Clock, rng: Rng) -> int:
        # Prove the second seat safe, and then the first. Meanwhile the other seat attacks it.
        attacker = 0 if self.prove[0, SAFE] else 1 if self.refute[0, WINS] else -1
        return pick(self.cheapest(position, WINS if MOVER[position] == attacker else SAFE), rng)

    def cheapest(self, position: int, claim: int) -> int:
        least, fields = np.inf, 0
        for field in range(FIELDS):
            if LEGAL[position, field]:
                made = self.kept_at[SUCCESSOR[position, field]]
                cost = self.prove[made, claim] if self.prove[made, WINS] else -1.0
                if cost < least:
                    least, fields = cost, 0
                fields |= int(cost == least) << field
        return fields

    def learn(self, game: Game, rng: Rng) -> None:
        if game.positions[game.length] >= FORFEIT:
            return  # a forfeit says nothing about who would have won
        news = False
        for turn in range(game.length + 1):
            position = self.kept_at[game.positions[turn]]
            news |= not self.seen[position]
            self.seen[position] = 1
        drawn = game.outcome == DRAW
        self.prove[position, SAFE], self.refute[position, SAFE] = 0.0, np.inf
        self.prove[position, WINS] = np.inf if drawn else 0.0
        self.refute[position, WINS] = 0.0 if drawn else np.inf
        if news:
            for position in range(OPEN - 1, -1, -1):
                if self.seen[position]:
                    self.back_up(position, SAFE, WINS)
                    self.back_up(position, WINS, SAFE)

    def back_up(self, position: int, claim: int, counterclaim: int) -> None:
        prove, refute = 0.0, np.inf
        for field in range(FIELDS):
            if self.distinct[position] >> field & 1:
                reply = self.kept_at[SUCCESSOR[position, field]]
                prove += self.refute[reply, counterclaim]
                refute = min(refute, self.prove[reply, counterclaim])
        self.prove[position, claim], self.refute[position, claim] = prove, refute

    def policy(self, out: Policy) -> None:
        for position in range(OPEN):
            fields = self.cheapest(position, SAFE)
            for field in range(FIELDS):
                out[position, field] = chance(fields, field)


@having(Traits(hears_rewards=False, may_err=False))
def proof_numbers(*, symmetry: bool = True) -> ProofNumbers:
    """A learner that spends its games on proving that it cannot lose, fastest against itself."""
    kept_at = position_classes() if checks.flag("symmetry", symmetry) else np.arange(FORFEIT)
    made = np.where(LEGAL, kept_at.take(SUCCESSOR[:, :FIELDS], mode="clip"), -1)
    distinct = as_sets(LEGAL & ~np.tril(made[:, :, None] == made[:, None, :], -1).any(axis=2))
    unknown = np.ones((FORFEIT, 2))
    seen = np.zeros(FORFEIT, np.uint8)
    return ProofNumbers(read_only(kept_at), read_only(distinct), seen, unknown, unknown.copy())
