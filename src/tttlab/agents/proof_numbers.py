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
from tttlab.agents.interface import Clock, Game, Rng, last_result
from tttlab.agents.traits import Traits, having
from tttlab.game.fieldsets import as_sets, chance, pick
from tttlab.game.rules import TICTACTOE, Rules, as_game
from tttlab.game.symmetry import position_classes
from tttlab.game.tables import (
    Floats,
    Integers,
    Policy,
    Tables,
    batches,
    legal,
    read_only,
    tables_of,
)

SAFE, WINS = range(2)
_NONE = -1


class ProofNumbers(NamedTuple):
    tables: Tables
    kept_at: Integers  # [position]: the lowest position that is the same up to symmetry
    distinct: Integers  # [position]: its set of moves, less those that mirror a lower one
    seen: Integers  # [position]
    prove: Floats  # [position, claim]
    refute: Floats
    # The moves that lead to a position from those seen, as a linked list of position * moves + move
    first_way: Integers  # [position]
    next_way: Integers  # [way]
    queue: Integers  # of positions to back up
    queued: Integers  # [position]

    def act(self, position: int, clock: Clock, rng: Rng) -> int:
        # Prove the second seat safe, and then the first. Meanwhile the other seat attacks it.
        attacker = 0 if self.prove[0, SAFE] else 1 if self.refute[0, WINS] else -1
        claim = WINS if self.tables.mover[position] == attacker else SAFE
        return pick(self.cheapest(position, claim), rng)

    def cheapest(self, position: int, claim: int) -> int:
        least, fields = np.inf, 0
        for field in range(self.tables.rules.moves):
            if self.tables.free[position] >> field & 1:
                made = self.kept_at[self.tables.successor[position, field]]
                cost = self.prove[made, claim] if self.prove[made, WINS] else -1.0
                if cost < least:
                    least, fields = cost, 0
                fields |= int(cost == least) << field
        return fields

    def learn(self, game: Game, rng: Rng) -> None:
        if game.positions[game.length] >= self.tables.forfeit:
            return  # a forfeit says nothing about who would have won
        # The queue holds a turn at a time, the last first, so each position is backed up once.
        start = stop = 0
        for turn in range(game.length, -1, -1):
            played = int(self.kept_at[game.positions[turn]])
            if not self.seen[played]:
                self.see(played)
                stop = self.enqueue(played, stop)
            this_turn, start = range(start, stop), stop
            for slot in this_turn:
                position = int(self.queue[slot])
                self.queued[position] = 0
                if turn == game.length:
                    self.settle(position, last_result(game))
                elif not self.back_up(position, SAFE, WINS) | self.back_up(position, WINS, SAFE):
                    continue
                way = self.first_way[position]
                while way != _NONE:
                    stop = self.enqueue(way // self.tables.rules.moves, stop)
                    way = self.next_way[way]

    def see(self, position: int) -> None:
        self.seen[position] = 1
        for field in range(self.tables.rules.moves):
            if position < self.tables.open and self.distinct[position] >> field & 1:
                made = self.kept_at[self.tables.successor[position, field]]
                way = position * self.tables.rules.moves + field
                self.next_way[way], self.first_way[made] = self.first_way[made], way

    def enqueue(self, position: int, stop: int) -> int:
        """Return the queue's new end."""
        if self.queued[position]:
            return stop
        self.queue[stop], self.queued[position] = position, 1
        return stop + 1

    def settle(self, position: int, result: int) -> None:
        for claim, holds in ((SAFE, result >= 0), (WINS, result > 0)):
            self.prove[position, claim] = 0.0 if holds else np.inf
            self.refute[position, claim] = np.inf if holds else 0.0

    def back_up(self, position: int, claim: int, counterclaim: int) -> bool:
        """Return whether the claim's numbers have changed."""
        prove, refute = 0.0, np.inf
        for field in range(self.tables.rules.moves):
            if self.distinct[position] >> field & 1:
                reply = self.kept_at[self.tables.successor[position, field]]
                prove += self.refute[reply, counterclaim]
                refute = min(refute, self.prove[reply, counterclaim])
        same = prove == self.prove[position, claim] and refute == self.refute[position, claim]
        self.prove[position, claim], self.refute[position, claim] = prove, refute
        return not same

    def policy(self, out: Policy) -> None:
        for position in range(len(out)):
            fields = self.cheapest(position, SAFE)
            for field in range(self.tables.rules.moves):
                out[position, field] = chance(fields, field)


@having(Traits(hears_rewards=False, may_err=False))
def proof_numbers(*, symmetry: bool = True, game: Rules | str = TICTACTOE) -> ProofNumbers:
    """A learner that spends its games on proving that it cannot lose, fastest against itself."""
    game = as_game(game)
    tables = tables_of(game)
    count, index = tables.forfeit, tables.successor.dtype
    symmetric = checks.flag("symmetry", symmetry)
    kept_at = position_classes(game) if symmetric else np.arange(count, dtype=index)
    distinct = np.empty_like(tables.free)
    for rows in batches(game):
        allowed = legal(game, rows)
        made = np.where(allowed, kept_at.take(tables.successor[rows, :-1], mode="clip"), count)
        repeated = np.tril(made[:, :, None] == made[:, None, :], -1).any(axis=2)
        distinct[rows] = as_sets(allowed & ~repeated)
    return ProofNumbers(
        tables,
        read_only(kept_at),
        read_only(distinct),
        seen=np.zeros(count, np.uint8),
        prove=np.ones((count, 2)),
        refute=np.ones((count, 2)),
        first_way=np.full(count, _NONE, np.int32),
        next_way=np.zeros(tables.open * game.moves, np.int32),
        queue=np.zeros(count, index),
        queued=np.zeros(count, np.uint8),
    )
