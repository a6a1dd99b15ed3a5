"""Proof-number search (Allis, van der Meulen and van den Herik, 1994), by playing whole games.

For each position, it estimates how many more games it would take to prove, and to refute, that the
player who is not to move is safe, or wins. A claim needs every reply refuted, and falls to any one:

prove(safe) = sum of the replies' refute(wins)    refute(safe) = min of the replies' prove(wins)

and likewise with safe and wins swapped. It plays the moves that are cheapest to prove. Like
negamax, it knows the legal moves and where they lead. It learns who wins only from games that it
plays, and backs up only the positions that it has been in.
"""

from typing import NamedTuple

import numpy as np

from tttlab.agents.interface import Clock, Episode, Rng
from tttlab.agents.traits import Traits, having
from tttlab.game.fieldsets import as_sets, chance, pick
from tttlab.game.naming import GameLike, as_game
from tttlab.game.rules import TICTACTOE
from tttlab.game.symmetry import position_classes, wherever_possible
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
    waiter: Integers  # [position]: the seat whose claims it holds, which is not to move there
    distinct: Integers  # [position]: its set of moves, less those that mirror a lower one
    seen: Integers  # [position]
    prove: Floats  # [position, claim]
    refute: Floats
    # The moves that lead to a position from those seen, as a linked list of position * moves + move
    first_way: Integers  # [position]
    next_way: Integers  # [way]
    queue: Integers  # a ring of positions to back up, whose length is a power of 2
    queued: Integers  # [position]

    def act(self, position: int, clock: Clock, rng: Rng) -> int:
        # Prove the seat safe that does not start, and then the other. Meanwhile the other attacks.
        waiter = int(self.waiter[0])
        attacker = 1 - waiter if self.prove[0, SAFE] else waiter if self.refute[0, WINS] else -1
        claim = WINS if self.tables.mover[position] == attacker else SAFE
        return pick(self.cheapest(position, claim), rng)

    def after(self, position: int, move: int, claim: int) -> tuple[float, float]:
        """The numbers to prove and to refute the mover's claim, once it has made the move."""
        made = self.kept_at[self.tables.successor[position, move]]
        if self.tables.rules.alternates or self.waiter[made] == self.tables.mover[position]:
            return self.prove[made, claim], self.refute[made, claim]
        return self.refute[made, 1 - claim], self.prove[made, 1 - claim]

    def cheapest(self, position: int, claim: int) -> int:
        least, fields = np.inf, 0
        for field in range(self.tables.rules.moves):
            if self.tables.free[position] >> field & 1:
                is_won = not self.after(position, field, WINS)[0]
                cost = -1.0 if is_won else self.after(position, field, claim)[0]
                if cost < least:
                    least, fields = cost, 0
                fields |= int(cost == least) << field
        return fields

    def learn(self, episode: Episode, rng: Rng) -> None:
        if episode.positions[episode.length] >= self.tables.forfeit:
            return  # a forfeit says nothing about who would have won
        # The queue holds a turn at a time, the last first, so each position is backed up once.
        # Where ways to a position differ in length, some may be left once the turns are over.
        start, stop, turn = 0, 0, episode.length
        while turn >= 0 or start < stop:
            played = int(self.kept_at[episode.positions[max(turn, 0)]])
            if not self.seen[played]:
                self.see(played)
                stop = self.enqueue(played, stop)
            this_turn, start, turn = range(start, stop), stop, turn - 1
            for slot in this_turn:
                position = int(self.queue[slot & len(self.queue) - 1])
                self.queued[position] = 0
                if position >= self.tables.open:
                    self.settle(position, episode.result(self.waiter[position]))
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
        self.queue[stop & len(self.queue) - 1], self.queued[position] = position, 1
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
                to_prove, to_refute = self.after(position, field, counterclaim)
                prove, refute = prove + to_refute, min(refute, to_prove)
        same = prove == self.prove[position, claim] and refute == self.refute[position, claim]
        self.prove[position, claim], self.refute[position, claim] = prove, refute
        return not same

    def policy(self, out: Policy) -> None:
        for position in range(len(out)):
            fields = self.cheapest(position, SAFE)
            for field in range(self.tables.rules.moves):
                out[position, field] = chance(fields, field)


@having(Traits(hears_rewards=False, may_err=False))
def proof_numbers(*, symmetry: bool = True, game: GameLike = TICTACTOE) -> ProofNumbers:
    """A learner that spends its games on proving that it cannot lose, fastest against itself."""
    game = as_game(game)
    tables = tables_of(game)
    count, index = tables.forfeit, tables.successor.dtype
    symmetric = wherever_possible(symmetry, game)
    kept_at = position_classes(game) if symmetric else np.arange(count, dtype=index)
    distinct = np.empty_like(tables.free)
    waiter = np.zeros(len(tables.outcome), np.uint8)
    for rows in batches(game):
        waiter[tables.successor[rows]] = tables.mover[rows.start]
        waiter[rows] = 1 - tables.mover[rows.start]
        allowed = legal(game, rows)
        made = np.where(allowed, kept_at.take(tables.successor[rows, :-1], mode="clip"), count)
        repeated = np.tril(made[:, :, None] == made[:, None, :], -1).any(axis=2)
        distinct[rows] = as_sets(allowed & ~repeated)
    return ProofNumbers(
        tables,
        read_only(kept_at),
        read_only(waiter),
        read_only(distinct),
        seen=np.zeros(count, np.uint8),
        prove=np.ones((count, 2)),
        refute=np.ones((count, 2)),
        first_way=np.full(count, _NONE, np.int32),
        next_way=np.zeros(tables.open * game.moves, np.int32),
        queue=np.zeros(1 << count.bit_length(), index),
        queued=np.zeros(count, np.uint8),
    )
