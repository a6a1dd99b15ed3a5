"""Games in the form of a class, and plain recursions in exact fractions that work on any such."""

from fractions import Fraction
from functools import cache


class Stones:
    """Take one to three stones. Whoever takes the last wins."""

    moves = 3

    def __init__(self, stones=7):
        self.start = stones, 0

    def mover(self, position):
        return position[1]

    def legal_moves(self, position):
        return range(min(3, position[0]))

    def after(self, position, move):
        return position[0] - move - 1, 1 - position[1]

    def result(self, position):
        return None if position[0] else (1 if position[1] else -1)


class Drawn:
    """A graph: `nodes[n]` is a result, or a mover and a dict from moves to later nodes."""

    start = 0

    def __init__(self, nodes, moves):
        self.nodes, self.moves = nodes, moves

    def mover(self, node):
        return self.nodes[node][0]

    def legal_moves(self, node):
        return list(self.nodes[node][1])

    def after(self, node, move):
        return self.nodes[node][1][move]

    def result(self, node):
        return self.nodes[node] if isinstance(self.nodes[node], int) else None


class Truth:
    """A player is a function from a position to a dict of chances by move."""

    def __init__(self, game):
        self.game, self.value = game, cache(self._value)

    def _value(self, position):
        if (result := self.game.result(position)) is not None:
            return result
        values = [self.value(self.game.after(position, m)) for m in self.game.legal_moves(position)]
        return min(values) if self.game.mover(position) else max(values)

    def random(self, position):
        moves = list(self.game.legal_moves(position))
        return dict.fromkeys(moves, Fraction(1, len(moves)))

    def is_mistake(self, position, move):
        return self.value(self.game.after(position, move)) != self.value(position)

    def minimax(self, position):
        moves = [m for m in self.game.legal_moves(position) if not self.is_mistake(position, m)]
        return dict.fromkeys(moves, Fraction(1, len(moves)))

    def mean(self, player, other, seat, at_end, on_move=lambda position, move: 0):
        """Of at_end(its result) plus on_move for each of its moves. With no `other`, the least."""
        game = self.game

        @cache
        def onward(position):
            if (result := game.result(position)) is not None:
                return at_end(-result if seat else result)
            later = {m: onward(game.after(position, m)) for m in game.legal_moves(position)}
            if game.mover(position) == seat:
                chances = player(position).items()
                return sum(p * (later[m] + on_move(position, m)) for m, p in chances)
            if other is None:
                return min(later.values())
            return sum(p * later[m] for m, p in other(position).items())

        return onward(game.start)

    def both_seats(self, *arguments):
        player, other, *rest = arguments
        return float(Fraction(sum(self.mean(player, other, seat, *rest) for seat in (0, 1))) / 2)

    def results(self, player, other):
        ends = {"win": (1).__eq__, "draw": (0).__eq__, "loss": (-1).__eq__, "return": int}
        return {name: self.both_seats(player, other, at_end) for name, at_end in ends.items()}

    def grades(self, player):
        """By the names of the metrics."""
        results = self.results(player, self.random)
        return {f"exact/{name}": results[name] for name in ("win", "loss", "return")} | {
            "exact/exploitability": -self.both_seats(player, None, int),
            "exact/mistakes": self.both_seats(player, self.random, lambda _: 0, self.is_mistake),
        }
