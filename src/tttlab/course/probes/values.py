"""Finds a class's values, whatever their form: the numbers that depend on a reward."""

from collections import Counter
from itertools import islice

import numpy as np

from tttlab.course.probes.instance import (
    MOVED,
    PAID,
    GameLog,
    Instance,
    Opponent,
    Setup,
    losing_move,
    random_move,
)
from tttlab.course.probes.memory import INDEX, KEY, Changes, KeyPath, Memory, changes, table_of
from tttlab.course.probes.training import Games, negated, with_rewards
from tttlab.exact.faults import inline

TRIES = 300  # games in which a wanted outcome must come up
WARM_UP = 120
TABLE_SIZE = 5  # with fewer entries than this it may be a tally of results
_TRACE = 1e-9
TablePaths = set[KeyPath | None]


def play_until(instance: Instance, outcome: str, seat: int, start: int = 0) -> Games:
    """Play until a game ends so. If none does, the list is empty."""
    games = []
    for seed in range(start, start + TRIES):
        opponent = losing_move if outcome == "win" and seed % 2 == 0 else random_move
        games.append(instance.play(seat, opponent, seed))
        if games[-1].outcome == outcome:
            return games
    return []


def up_to_second_move(
    instance: Instance, seat: int, opponent: Opponent, seed: int | None = None
) -> None:
    list(islice(instance.steps(seat, opponent, seed), len((MOVED, PAID, MOVED))))


def ending_text(game: GameLog) -> str:
    last = game.turns[-1]
    end = f"a {game.outcome} on {inline(game.end)}"
    return f"It took {last.move} on {inline(last.board)}, and the game ended in {end}."


def differing_entries(one: Memory, other: Memory) -> set[KeyPath]:
    return {path for path in changes(one, other) | changes(other, one) if table_of(path)}


def within(tables: TablePaths, found: Changes) -> Changes:
    return {path: change for path, change in found.items() if table_of(path) in tables}


def _bookkeeping(setup: Setup) -> TablePaths:
    """Tallies, which stay small; logs, which are flat and grow; and notes of the current game."""
    instance = Instance(setup)
    before = instance.memory()
    for number in range(WARM_UP):
        instance.play(number % 2, losing_move if number % 4 < 2 else random_move)
    up_to_second_move(instance, 0, losing_move)
    after = instance.memory()
    play_until(instance, "win", 0)
    instance.open(0)
    gone = after.keys() - instance.memory().keys()

    sizes: Counter[KeyPath | None] = Counter()
    books: TablePaths = set()
    for path, leaf in after.items():
        table = table_of((*path, *[(INDEX, 0)] * np.ndim(leaf)))
        sizes[table] += np.size(leaf)
        is_log = not table_of(path) and np.size(leaf) > np.size(before.get(path, ()))
        if is_log or (path in gone and KEY not in dict(path)):
            books.add(table)
    return books | {table for table, size in sizes.items() if size < TABLE_SIZE}


def traced_changes(setup: Setup, seats: list[int], seat: int) -> Changes | None:
    """What moves if a win in one seat pays a trace more. None if that alters a game."""
    plain, marked = Instance(setup), Instance(setup)
    more = with_rewards(setup, win=(setup.rewards["win"] or 0.0) + _TRACE)
    for number, each in enumerate(seats):
        marked.rewards = (more if each == seat else setup).rewards
        seed = seats[:number].count(each)
        # Wins soon flow back along the few lines of a loser.
        opponent = losing_move if seed % 4 else random_move
        if plain.play(each, opponent, seed) != marked.play(each, opponent, seed):
            return None
    return {
        path: (old, new)
        for path, (old, new) in changes(plain.memory(), marked.memory()).items()
        if table_of(path) and abs(new - (old or 0)) < _TRACE * len(seats)
    }


def value_tables(setup: Setup) -> tuple[TablePaths, TablePaths]:
    """The tables that the reward for a win changes, and the buffers that hold it as it came."""

    def after_a_win(setup: Setup) -> Memory:
        play_until(instance := Instance(setup), "win", 0)
        instance.open(1)
        return instance.memory()

    traced = traced_changes(setup, [0] * WARM_UP, 0) or {}
    learned = {
        table_of(path)
        for path, (old, new) in traced.items()
        if KEY in dict(path) or abs(new - (old or 0) - _TRACE) > _TRACE / 100
    }
    paid, books = after_a_win(setup), _bookkeeping(setup)
    buffers = set(map(table_of, traced)) - learned - books
    books |= buffers
    # A class that reads the result off the board needs only to be called.
    for twin in (negated(setup, "win"), with_rewards(setup, win=None)):
        changed = set(map(table_of, differing_entries(paid, after_a_win(twin))))
        if tables := (learned | changed) - books:
            return tables, buffers
    return set(), buffers
