"""A learner's live dict, whose keys are boards in tttlab's own text, such as "X...O...."."""

from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tttlab.errors import InputError
from tttlab.exact.search import turns_reached
from tttlab.game.fieldsets import random_policy
from tttlab.game.tables import Floats, Game, Policy, legal, policy_shape, tables_of
from tttlab.players.convention import SKIP, Convention
from tttlab.players.function import ADAPTERS
from tttlab.players.target import Reading, Target
from tttlab.training.snapshot import Snapshot

_OTHERWISE = f"For any other table, pass a function that plays by it. See {ADAPTERS}."


class _Entries:
    """All that a dict says, as arrays over the game's positions."""

    def __init__(self, game: Game, table: Mapping[Any, Any]) -> None:
        self._game = game
        self.values = np.full(policy_shape(game), np.nan)
        self.moves = np.full(len(self.values), -1)
        self.known = np.zeros(len(self.values), np.bool_)
        self.default: Floats | float | None = self._default(table)
        for key, entry in list(table.items()):
            board, *move = key if isinstance(key, tuple) and len(key) == 2 else [key]
            position = game.position_of(board) if isinstance(board, str) else None
            if position is None:
                raise InputError(
                    f"Its key {str(key)[:60]!r} is no board of {game}, "
                    f"such as {game.text(0)!r}, and "
                    f"no pair of a board and a move. {_OTHERWISE}"
                )
            if position < len(self.values):  # what it says of a finished game is no matter
                self._add(board, position, {move[0]: entry} if move else entry)

    def _default(self, table: Any) -> Floats | float | None:
        """What a defaultdict gives for a move that it lacks."""
        if (factory := getattr(table, "default_factory", None)) is None:
            return None
        if isinstance(entry := factory(), Mapping):
            own = self._default(entry)
            return np.array(
                [entry.get(move, own or 0) for move in self._game.move_names[:-1]], float
            )
        return np.array(entry, float)

    def _add(self, board: str, position: int, entry: Any) -> None:
        names, self.known[position] = self._game.move_names[:-1], True
        if isinstance(entry, Integral) and entry in names:
            self.moves[position] = names.index(int(entry))
            return
        values = entry if isinstance(entry, Mapping) else _by_move(entry, names)
        for name, value in values.items():
            if name not in names or not isinstance(value, Real):
                raise InputError(
                    f"Its entry for {board} is no move from {names[0]} to {names[-1]}, "
                    "no value for "
                    f"each move and no dict of them. {_OTHERWISE}"
                )
            move = names.index(name)
            if value != value and legal(self._game, position)[move]:
                raise InputError(f"Its value for the move {name} on {board} is NaN.")
            self.values[position, move] = value
        if (default := self._default(entry)) is not None:
            row = self.values[position]
            row[:] = np.where(np.isnan(row), default, row)


def _by_move(entry: Any, names: list[int]) -> dict[Any, Any]:
    values = entry.tolist() if hasattr(entry, "tolist") else entry
    is_row = isinstance(values, list | tuple) and len(values) == len(names)
    return dict(zip(names, values, strict=True)) if is_row else {None: entry}


def _greedy(best: NDArray[np.bool_], ties: str) -> Policy:
    if ties != "random":
        order = best.cumsum(axis=1)
        best = best & (order == (1 if ties == "lowest" else order[:, -1:]))
    return np.asarray(best / best.sum(axis=1, keepdims=True))


def read_dict(game: Game, table: Mapping[Any, Any], convention: Convention) -> Target:
    """It plays the legal move with the highest value, or the move that it names."""
    entries, allowed, missing = _Entries(game, table), legal(game), convention.missing
    lacking, named = np.isnan(entries.values), entries.moves >= 0
    default = entries.default if missing is None else -np.inf if missing == SKIP else missing
    values = np.where(lacking, 0.0 if default is None else default, entries.values)
    values[~allowed] = -np.inf
    best = allowed & (values == values.max(axis=1, keepdims=True))
    policy = _greedy(best, convention.ties)
    if named.any() or missing == SKIP:
        policy[~entries.known] = random_policy(game, np.flatnonzero(~entries.known))
    policy[named] = np.eye(game.moves)[entries.moves[named]]

    mover = tables_of(game).mover
    seats = np.unique(mover[entries.known]).tolist() or [0, 1]
    other_seat = np.flatnonzero(~np.isin(mover, seats))
    policy[other_seat] = random_policy(game, other_seat)
    reached = [position for seat in seats for position in turns_reached(game, policy, seat)]
    reached = [position for position in reached if allowed[position].sum() > 1]
    notes = []
    if named.any() and not entries.known[reached].all():
        notes.append("The table lacks some positions, and plays at random there.")
    elif not named.any() and entries.known.any():
        if default is None and (lacking & allowed)[reached].any():
            notes.append("The table lacks some values, which count as 0. `missing` sets another.")
        if convention.ties == "random" and (best[reached].sum(axis=1) > 1).any():
            notes.append("Among equal values it picks at random. `ties` chooses another way.")
    agent = Snapshot(game, policy, None if named.any() or not table else values)
    return Target("It", agent, seats, tuple(notes), reading=Reading("a dict"), known=entries.known)
