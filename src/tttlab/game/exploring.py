"""Finds every position of a game that is written as a Python class, or says why it cannot."""

import copy
import math
import random
import reprlib
from array import array
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, Protocol

import numpy as np

from tttlab.errors import InputError
from tttlab.game.tables import MAX_MOVES, Integers, index_type, show_progress
from tttlab.usercode import PlayerError
from tttlab.usercode.rng_state import Generators

MAX_POSITIONS = 2_000_000
MAX_LENGTH = 1_000
_MAX_BYTES = 1.5e9
_CHECKED_FIRST, _CHECKED_EVERY = 2_000, 64  # positions in which `after` is tried twice
_TRIAL_GAMES = 100


class Definition(Protocol):
    """docs/own-game.md explains these, and the optional show, observe and symmetries."""

    moves: int
    start: Any

    def mover(self, position: Any, /) -> int: ...
    def legal_moves(self, position: Any, /) -> Iterable[int]: ...
    def after(self, position: Any, move: int, /) -> Hashable: ...
    def result(self, position: Any, /) -> int | None: ...


class Explored(NamedTuple):
    """In the order and the form of Tables."""

    positions: list[Any]
    successor: Integers
    turn: Integers
    mover: Integers
    results: Integers
    move_names: Integers


class Unsolvable(Exception):
    """Its arguments are the fault, and the position in which it shows."""


@contextmanager
def refusing(name: str, definition: Any, at: Callable[[], Any]) -> Iterator[None]:
    """Turn a fault or an exception into a message. `at` gives the position that is being read."""

    def refusal(fault: str, position: Any) -> InputError:
        try:
            text = str(definition.show(position))[:500]
        except Exception:
            text = repr(position)[:500]
        return InputError(f"The game {name} cannot be solved: {fault}\nThe position is:\n{text}")

    try:
        yield
    except Unsolvable as error:
        raise refusal(*error.args) from None
    except (InputError, MemoryError):
        raise
    except Exception as error:
        raise refusal(str(PlayerError.of(error, "it")), at()) from error


class _Search:
    """A breadth-first one. Positions are numbered as they are found."""

    def __init__(self, name: str, game: Definition) -> None:
        self._name, self._game = name, game
        self.at: Any = game.start
        self.positions, self._numbers = [game.start], dict[Any, int]()
        self.results: list[Any] = []
        self.movers: list[Any] = []  # this and the next are by open position
        self.counts = array("i")
        self.moves, self.targets = array("q"), array("i")  # by move, in the order of the positions

    def try_games(self) -> None:
        """Games that avoid their end as long as they can soon show one that has none."""
        game, rng = self._game, random.Random(0)
        for _ in range(_TRIAL_GAMES):
            following, passed = [game.start], set[Any]()
            while in_play := [each for each in following if game.result(each) is None]:
                self.at = position = rng.choice(in_play)
                if position in passed:
                    raise Unsolvable(_CIRCLE, position)
                if len(passed) == MAX_LENGTH:
                    raise Unsolvable(_ENDLESS, position)
                passed.add(position)
                following = [self._checked_after(position, move) for move in self._legal(position)]

    def _legal(self, position: Any) -> list[int]:
        moves = sorted(self._game.legal_moves(position))
        if not moves:
            raise Unsolvable("it goes on, as result is None, but there is no legal move.", position)
        for move in (moves[0], moves[-1]):
            if not (isinstance(move, int | np.integer) and 0 <= move < self._game.moves):
                limit = self._game.moves
                raise Unsolvable(f"its move {move!r} is no whole number below {limit}.", position)
        return moves

    def _checked_after(self, position: Any, move: int) -> Any:
        before = copy.deepcopy(position)
        following = self._game.after(position, move)
        if before != position and before == copy.deepcopy(before):
            raise Unsolvable(f"after(position, {move}) changes its argument. Copy it.", before)
        if following != self._game.after(position, move):
            raise Unsolvable(
                f"after(position, {move}) gives two positions that are not equal. It must not "
                "vary, and a position must compare by its value, as a tuple does.",
                before,
            )
        return following

    def run(self) -> None:
        game, positions, numbers = self._game, self.positions, self._numbers
        numbers[game.start], guard = 0, _memory_guard()
        for number, position in enumerate(positions):
            self.at = position
            self.results.append(result := game.result(position))
            if result is not None:
                continue
            is_checked = number < _CHECKED_FIRST or not number % _CHECKED_EVERY
            after, moves = self._checked_after if is_checked else game.after, self._legal(position)
            for move in moves:
                target = numbers.setdefault(following := after(position, move), len(positions))
                if target == len(positions):
                    positions.append(following)
                self.targets.append(target)
            self.moves.extend(moves)
            self.counts.append(len(moves))
            self.movers.append(game.mover(position))
            if not len(self.counts) % 4096:
                show_progress(self._name, number / len(positions))
                if len(positions) > MAX_POSITIONS or guard():
                    raise Unsolvable(_TOO_LARGE, positions[-1])
        for number, position in enumerate(positions):
            if numbers.get(position) != number:
                raise Unsolvable("a position was changed after it was made. Copy it.", position)


_CIRCLE = "it can go in a circle. Let a position hold all that matters, such as a count of moves."
_ENDLESS = f"it can last over {MAX_LENGTH:,} moves, and may have no end."
_TOO_LARGE = f"it has over {MAX_POSITIONS:,} positions, or they take over {_MAX_BYTES / 1e9} GB."


def _memory_guard() -> Callable[[], bool]:
    import psutil  # slow to import, and most games need none

    process = psutil.Process()
    limit = process.memory_info().rss + _MAX_BYTES
    return lambda: bool(process.memory_info().rss > limit)


def _require_among(name: str, values: list[Any], allowed: set[Any], positions: list[Any]) -> None:
    for value, position in zip(values, positions, strict=True):
        if not isinstance(value, Hashable) or value not in allowed:
            options = " or ".join(sorted(map(str, allowed)))
            raise Unsolvable(f"{name} gives {reprlib.repr(value)}, and not {options}.", position)


def _turns(search: _Search, is_open: Any, targets: Integers) -> Integers:
    """For each position, the moves of the longest way there. A level at a time, as Kahn sorts."""
    counts = np.zeros(len(is_open), np.int64)
    counts[is_open] = search.counts
    firsts, waiting = counts.cumsum() - counts, np.bincount(targets, minlength=len(is_open))
    turns, level = np.full(len(is_open), -1), np.flatnonzero(waiting == 0)
    for turn in range(MAX_LENGTH + 1):
        turns[level], sizes = turn, counts[level]
        edges = np.arange(sizes.sum()) + np.repeat(firsts[level] - sizes.cumsum() + sizes, sizes)
        reached, ways = np.unique(targets[edges], return_counts=True)
        waiting[reached] -= ways
        if not len(level := reached[waiting[reached] == 0]):
            break
    if len(level):
        raise Unsolvable(_ENDLESS, search.positions[level[0]])
    if (turns < 0).any():  # going back from what was never sorted must run into the circle
        sources = np.repeat(np.arange(len(counts)), counts)
        source_of = np.zeros(len(counts), np.int64)
        source_of[targets[turns[sources] < 0]] = sources[turns[sources] < 0]
        position, passed = int(turns.argmin()), set[int]()
        while position not in passed:
            passed.add(position)
            position = int(source_of[position])
        raise Unsolvable(_CIRCLE, search.positions[position])
    return turns


def _move_names(game: Definition, moves: Integers) -> Integers:
    """All of the game's moves or, if those are too many, the ones that are ever legal."""
    names = np.arange(game.moves) if game.moves <= MAX_MOVES else np.unique(moves)
    if len(names) > MAX_MOVES:
        fault = f"{len(names)} of its moves can be legal, and the limit is {MAX_MOVES}."
        raise Unsolvable(fault, game.start)
    return names


def _numbered(game: Definition, search: _Search) -> Explored:
    is_open = np.array([result is None for result in search.results])
    if not is_open[0]:
        raise Unsolvable("it is over at its start.", game.start)
    _require_among("result", search.results, {None, 1, 0, -1}, search.positions)
    in_play = [search.positions[n] for n in np.flatnonzero(is_open).tolist()]
    _require_among("mover", search.movers, {0, 1}, in_play)
    moves, targets = np.asarray(search.moves), np.asarray(search.targets)
    names, turns = _move_names(game, moves), _turns(search, is_open, targets)
    # A proof rests on the chance of the rarest game, which must not be rounded to 0.
    if turns.max() * math.log2(max(search.counts)) > 1000:
        raise Unsolvable(
            "its games are too long for so many moves.", search.positions[turns.argmax()]
        )

    movers = np.zeros(len(is_open), np.uint8)
    movers[is_open] = search.movers
    order = np.lexsort((movers, turns, ~is_open))
    numbers, count = np.argsort(order), len(in_play)
    mover = movers[order[:count]]
    successor = np.empty((count, len(names) + 1), index_type(len(order) + 2))
    successor[:] = len(order) + mover[:, None].astype(successor.dtype)
    successor[numbers[is_open].repeat(search.counts), names.searchsorted(moves)] = numbers[targets]
    results = np.array([search.results[n] for n in order[count:].tolist()], np.int8)
    positions = [search.positions[n] for n in order.tolist()]
    return Explored(
        positions, successor, turns[order[:count]].astype(np.uint16), mover, results, names
    )


def explore(name: str, game: Definition) -> Explored:
    search, generators = _Search(name, game), Generators()
    with refusing(name, game, lambda: search.at):
        if not isinstance(game.moves, int | np.integer):
            raise Unsolvable(f"moves must be a whole number, and not {game.moves!r}.", game.start)
        search.try_games()
        undrawn = generators.fingerprint()
        search.run()
        if generators.fingerprint() != undrawn:
            raise Unsolvable("it draws random numbers, and may have no chance in it.", game.start)
        return _numbered(game, search)
