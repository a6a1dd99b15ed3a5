"""The one walk that turns a player's answers into a policy, and says what they prove.

- A player that changes no state and draws no random number depends on the board alone. It is
  asked once in each position that it can reach.
- Any other plays whole games from the start, with nothing put back. If it plays every possible
  game, its results against random are exact.
- If chance or learning makes its answers vary, they are sampled. That proves nothing.
"""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Protocol

from tttlab.game.tables import Game, tables_of

Answer = dict[int, float]
"""The chance of each move."""
Tally = dict[int, Answer]
"""By position, each move's weight: its chance, times that of the games in which it was given."""

_SAMPLED_GAMES = 10_000  # a position is asked about as often as it would occur in these
_LEAST_SAMPLES = 16
_SAMPLING_SECONDS = 30.0


class Player(Protocol):
    def answer(self, position: int) -> Answer: ...

    def remembers(self) -> bool:
        """Whether an answer so far may have left something behind."""

    def draws(self) -> bool:
        """Whether it has been seen to draw a random number. This may be slow."""


@dataclass(frozen=True)
class Answers:
    """What a player said."""

    tally: Tally
    doubt: str | None = None  # why nothing can be proven from the tally
    samples: int | None = None  # the fewest in a position, if it was sampled
    endings: dict[tuple[int, int], list[int]] | None = None
    """If it played every game: by seat and outcome, the moves of a shortest one."""
    remembers: bool = False  # it played every game, and answered some board in two ways
    first_pass: Tally = field(default_factory=dict)  # what `first_pass` would return
    seconds: float = 0.0  # and how long that took


class _Line(NamedTuple):
    """A game so far."""

    seat: int  # the player's
    position: int
    chance: float  # against random
    moves: tuple[int, ...] = ()
    asked: tuple[tuple[int, Answer], ...] = ()  # the player's earlier positions, and what it said


class _Walk:
    def __init__(self, player: Player, game: Game, seats: list[int]) -> None:
        self._player, self._tables, self._seats = player, tables_of(game), seats
        self._asked: list[int] = []  # the positions of the game that the player has just seen
        self.varies = False  # it gave two answers after the same moves
        self.fewest_samples = _SAMPLED_GAMES
        self.endings: dict[tuple[int, int], list[int]] = {}
        self.answers_by_board: dict[int, set[frozenset[tuple[int, float]]]] = defaultdict(set)
        self.share_done = 0.0

    def _ask(self, line: _Line) -> Answer:
        earlier = [position for position, _ in line.asked]
        if earlier != self._asked and self._player.remembers():
            for position, said in line.asked:
                self.varies |= self._player.answer(position) != said
        self._asked = [*earlier, line.position]
        return self._player.answer(line.position)

    def sampled(self, line: _Line, seconds: float, deadline: float) -> Answer:
        """The mean of many answers. A position has its share of the samples, and of `seconds`."""
        share = max(line.chance, _LEAST_SAMPLES / _SAMPLED_GAMES)
        deadline = min(deadline, time.monotonic() + seconds * share / _LEAST_SAMPLES)
        total, count = Answer(), 0
        while not count or (count < round(share * _SAMPLED_GAMES) and time.monotonic() < deadline):
            _add(total, self._ask(line), 1.0)
            count += 1
        self.fewest_samples = min(self.fewest_samples, count)
        return {move: weight / count for move, weight in total.items()}

    def steps(
        self, tally: Tally, *, every_game: bool, ask: Callable[[_Line], Answer] | None = None
    ) -> Iterator[None]:
        """Go through every game, or to each position by one way. It pauses after each answer."""
        tables, seen = self._tables, set[tuple[int, int]]()
        self.share_done = 0.0
        waiting = [_Line(seat, 0, 1.0) for seat in reversed(self._seats)]
        while waiting:
            line = waiting.pop()
            if line.position >= tables.open:
                self._note_ending(line)
            elif every_game or (line.seat, line.position) not in seen:
                seen.add((line.seat, line.position))
                if tables.mover.item(line.position) != line.seat:
                    waiting += self._following(line, self._random_answer(line.position))
                    continue
                answer = (ask or self._ask)(line)
                _add(tally.setdefault(line.position, {}), answer, line.chance)
                if every_game:
                    self.answers_by_board[line.position].add(frozenset(answer.items()))
                line = line._replace(asked=(*line.asked, (line.position, answer)))
                waiting += self._following(line, answer)
                yield

    def once_each(self, ask: Callable[[_Line], Answer] | None = None) -> Tally:
        tally = Tally()
        for _ in self.steps(tally, every_game=False, ask=ask):
            pass
        return tally

    def _random_answer(self, position: int) -> Answer:
        following = self._tables.successor[position].tolist()
        moves = [move for move, each in enumerate(following) if each < self._tables.forfeit]
        return dict.fromkeys(moves, 1 / len(moves))

    def _following(self, line: _Line, answer: Answer) -> list[_Line]:
        successor, (seat, position, reach, moves, asked) = self._tables.successor, line
        return [
            _Line(seat, successor.item(position, move), reach * chance, (*moves, move), asked)
            for move, chance in reversed(answer.items())
        ]

    def _note_ending(self, line: _Line) -> None:
        self.share_done += line.chance / len(self._seats)
        ending = line.seat, self._tables.outcome.item(line.position, line.seat)
        if ending not in self.endings or len(line.moves) < len(self.endings[ending]):
            self.endings[ending] = list(line.moves)


def _add(total: Answer, answer: Answer, weight: float) -> None:
    for move, chance in answer.items():
        total[move] = total.get(move, 0.0) + weight * chance


def first_pass(player: Player, game: Game, seats: list[int]) -> Tally:
    """One answer in each position that the player can reach."""
    return _Walk(player, game, seats).once_each()


def _every_game(walk: _Walk, seconds: float) -> Tally | None:
    """None if that would take longer than `seconds`, or if its answers turn out to vary."""
    tally, began = Tally(), time.monotonic()
    for _ in walk.steps(tally, every_game=True):
        spent = time.monotonic() - began
        is_hopeless = spent > seconds / 10 and spent > 3 * seconds * walk.share_done
        if walk.varies or spent > seconds or is_hopeless:
            return None
    return tally


def ask(
    player: Player, game: Game, seats: list[int], timeout: float, *, everywhere: bool = False
) -> Answers:
    """All that is beyond the first pass takes at most about a quarter of `timeout` seconds.

    With `everywhere`, a function of the board is also asked where its own moves never lead.
    """
    walk, began = _Walk(player, game, seats), time.monotonic()
    first = walk.once_each()
    answers = Answers(first, first_pass=first, seconds=time.monotonic() - began)
    seconds = min(timeout / 4, (timeout - answers.seconds) / 2)
    everything = dict(first)
    if everywhere and not player.draws() and not player.remembers():
        everything = {at: first.get(at) or player.answer(at) for at in range(tables_of(game).open)}
    if not player.draws() and not player.remembers():
        return replace(answers, tally=everything)

    if not player.draws() and not walk.varies:
        tally = _every_game(walk, seconds)
        walk.varies |= bool(tally) and not _includes(tally or {}, first)
        if not player.draws() and not walk.varies:
            if tally is None:
                return replace(answers, doubt=_NOT_EVERY_GAME)
            remembers = any(len(each) > 1 for each in walk.answers_by_board.values())
            return replace(answers, tally=tally, endings=walk.endings, remembers=remembers)

    seconds = min(seconds, _SAMPLING_SECONDS)
    deadline = time.monotonic() + seconds
    tally = walk.once_each(lambda line: walk.sampled(line, seconds, deadline))
    doubt = DRAWS if player.draws() else "Its answers vary, even after the same moves."
    return replace(answers, tally=tally, doubt=doubt, samples=walk.fewest_samples)


def _includes(tally: Tally, part: Tally) -> bool:
    return all(moves.keys() <= tally.get(position, {}).keys() for position, moves in part.items())


def compared_with_other_starts(
    answers: Answers, start: Callable[[int], Tally], starts: int, deadline: float
) -> Answers:
    """A player may have tossed a coin as it started. `start(n)` is the first pass of start n."""
    if answers.doubt:
        return answers
    passes = [answers.first_pass]
    while len(passes) < starts and time.monotonic() + 1.5 * answers.seconds < deadline:
        passes.append(start(len(passes)))
    if not all(_are_alike(each, answers.first_pass) for each in passes):
        pooled = Tally()
        for position, moves in (item for each in passes for item in each.items()):
            _add(pooled.setdefault(position, {}), moves, 1.0)
        return Answers(pooled, f"It did not answer alike in {len(passes)} starts.")
    if len(passes) < starts:
        doubt = f"It was started {len(passes)} of {starts} times. Allow more with --timeout."
        return replace(answers, doubt=doubt)
    return answers


def _are_alike(one: Tally, other: Tally) -> bool:
    return (
        _includes(one, other)
        and _includes(other, one)
        and all(math.isclose(one[at][move], other[at][move]) for at in one for move in one[at])
    )


DRAWS = (
    "It draws random numbers. For an exact grade, return a dict from moves to their chances, or "
    "draw none: `if epsilon and random() < epsilon` draws none when epsilon is 0."
)
_NOT_EVERY_GAME = (
    "It may remember earlier moves, and there was no time to play every game. Allow more with "
    "--timeout. A Python function that leaves every variable as it found it needs far less."
)
