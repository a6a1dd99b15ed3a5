"""Policies from anything that plays, and their exact grades."""

import os
import sys
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import fields
from numbers import Number
from statistics import fmean
from typing import TYPE_CHECKING, Any, Never, TypeGuard

import numpy as np

from tttlab import checks
from tttlab.agents.interface import game_of
from tttlab.course.recipe import PythonClass
from tttlab.errors import InputError, refuse_unknown_keywords
from tttlab.exact import ceilings
from tttlab.exact.outcomes import SEAT_OUTCOMES, chances, opening_forfeit
from tttlab.game.naming import GameLike, as_game
from tttlab.game.rules import TICTACTOE
from tttlab.game.tables import SEATS, Game, Policy, policy_shape, require_same_game, tables_of
from tttlab.players import course_class, walk
from tttlab.players.convention import Convention
from tttlab.players.dicts import read_dict
from tttlab.players.function import ADAPTERS, Function
from tttlab.players.resolver import TIMEOUT, in_seats, own_game, resolve
from tttlab.players.target import Reading, Target, grading, require_all_set
from tttlab.training.rivals import OPPONENT, Against, rival_names
from tttlab.training.snapshot import Snapshot, new_policy

if TYPE_CHECKING:
    import pandas as pd

_ROUNDING = 1e-5  # a row of float32 probabilities stays well within this of 1
_PROOF_COLUMNS = ("unbeatable", "losing_line", "exploitability", "optimal")


def _from_array(game: Game, array: Any) -> Policy:
    rows, moves = shape = policy_shape(game)
    if array.shape == (rows,) and array.dtype.kind in "iuf":
        if not ((array >= 0) & (array < moves) & (array == np.floor(array))).all():
            raise InputError(
                f"An array of {rows:,} moves holds whole numbers from 0 to {moves - 1}."
            )
        return np.asarray(np.eye(moves).take(array.astype(np.intp), axis=0))
    if array.shape != shape or array.dtype.kind not in "biuf":
        raise InputError(
            f"A policy for {game} is an array of numbers with the shape {shape}, or {(rows,)} for "
            f"one move each, with a row for each of its boards. This has {array.shape}. For "
            "another game, pass game=."
        )
    policy = np.array(array, np.float64, order="C")
    totals = policy @ np.ones(moves)
    if totals[0] < 1 - _ROUNDING:
        totals[0] += opening_forfeit(policy)
    errors = np.abs(totals - 1)
    if not (policy.min() >= 0 and errors.max() <= _ROUNDING):
        row = int((~((errors <= _ROUNDING) & (policy >= 0).all(axis=1))).argmax())
        raise InputError(
            f"Each row of a policy holds probabilities that add up to 1, and that of board "
            f"{game.text(row)} does not. For values, pass the best legal move of each row."
        )
    return policy / totals[:, None] if errors.max() > 1e-12 else policy


def _is_agent(source: Any) -> bool:
    """Such as tttlab.minimax()."""
    return isinstance(source, tuple) and hasattr(source, "policy")


def _game(given: GameLike, *sources: Any) -> Game:
    """That which is given, or else that of the first source that knows its own."""
    if given is not None:
        return as_game(given)
    for source in sources:
        if _is_agent(source) and (game := game_of(source)):
            return game
        if isinstance(source, str | os.PathLike) and (game := own_game(os.fspath(source), None)):
            return game
    return TICTACTOE


def _from_code(game: Game, source: Any, convention: Convention) -> Target:
    """It runs in this process, and is left as it was."""
    seats, notes = convention.wanted_seats, list[str]()
    if course_class.has_methods(source):
        module = sys.modules.get(source.__module__)
        namespaces = [vars(module)] if module and module.__name__ != "__main__" else []
        answers, reading = course_class.ask(source, namespaces, game, convention)
    elif callable(source) and not isinstance(source, type):
        with (function := Function(source, game, convention)).ready():
            answers = walk.ask(function, game, seats, TIMEOUT)
        reading, notes = Reading(function.arguments, unset=function.unset), function.notes
    else:
        raise InputError(
            "It is no function, dict or array. Pass a function of the board, such as the method "
            f"that chooses its move. See {ADAPTERS}."
        )
    return Target.of_answers(game, seats, answers, reading, notes=notes)


def _from_object(game: Game, source: Any, convention: Convention) -> Target:
    if isinstance(source, PythonClass):
        raise InputError("Train the class first: tttlab.train_policy returns its policy.")
    if _is_agent(source):
        require_same_game(game_of(source) or game, "This agent", game, "everything else here")
        source.policy(policy := new_policy(game))
        return Target("It", Snapshot(game, policy))
    if isinstance(source, list | tuple) or hasattr(source, "__array__"):
        try:
            array = np.asarray(source.detach().cpu() if hasattr(source, "detach") else source)
        except ValueError:  # its rows are of different lengths
            array = np.empty(0)
        return Target("It", Snapshot(game, _from_array(game, array)))
    with grading(getattr(source, "__name__", f"This {type(source).__name__}"), in_python=True):
        read = read_dict if isinstance(source, Mapping) else _from_code
        return read(game, source, convention)


def _target(game: Game, source: Any, convention: Convention) -> Target:
    if isinstance(source, str | os.PathLike):
        target = resolve(os.fspath(source), game=game, convention=convention)
    else:
        target = in_seats(_from_object(game, source, convention), convention)
    require_all_set(target)
    return target


def _warn_of(target: Target, *, fills_seats: bool = True, stacklevel: int = 3) -> None:
    notes = list(target.notes)
    if fills_seats and len(target.seats) == 1 and target.known is not None:
        seat = SEATS[target.seats[0]]
        notes.append(f"{target.title} covers only the {seat} seat, and plays the other at random.")
    for note in notes:
        warnings.warn(note, stacklevel=stacklevel)


def as_agent(source: Any, game: Game) -> Snapshot:
    """As `as_policy`, but with a table's values, and with whether it is an estimate."""
    _warn_of(target := _target(game, source, Convention()), stacklevel=4)
    return target.agent


def is_pool(source: Any, game: Game) -> TypeGuard[list[Any]]:
    """A list of players, and not a policy that is written as a list."""
    return (
        isinstance(source, list)
        and any(not isinstance(each, Number) for each in source[:1])
        and len(source) != policy_shape(game)[0]
    )


def as_opponents(source: Any, game: Game, seats: Sequence[int] = (0, 1)) -> list[Snapshot]:
    """The members of a pool, or one player, which must be able to play in these seats."""
    members = []
    for each in source if is_pool(source, game) else [source]:
        _warn_of(target := _target(game, each, Convention()), fills_seats=False, stacklevel=4)
        for seat in (SEATS[seat] for seat in seats if seat not in target.seats):
            raise InputError(
                f"The opponent {target.title} cannot play {seat}. Set seat={seat!r}, to take that "
                "seat yourself."
            )
        members.append(target.agent)
    return members


def as_against(given: Any, game: Game) -> Against:
    """`given` is a list of players, or a dict from their names to them."""
    if isinstance(given, Mapping):
        names, players = list(given), list(given.values())
    else:
        players = list(given) if isinstance(given, list | tuple) else [given]
        names = [
            os.fspath(each) if isinstance(each, str | os.PathLike) else getattr(each, "__name__", n)
            for n, each in enumerate(players)
        ]
    rivals, opponent = {}, False
    for name, player in zip(rival_names(map(str, names)), players, strict=True):
        if name == OPPONENT and isinstance(player, str) and player == OPPONENT:
            opponent = True
        else:
            _warn_of(target := _target(game, player, Convention()), fills_seats=False, stacklevel=4)
            rivals[name] = as_rival(name, target)
    return Against(rivals, opponent)


def as_rival(name: str, target: Target) -> Snapshot:
    if name == OPPONENT:
        raise InputError(f"against: {OPPONENT} means the run's own. Give this one another name.")
    if len(target.seats) < len(SEATS):
        raise InputError(f"against: {name} covers only one seat, and the grade is that of both.")
    return target.agent


def best_response(policy: Any, game: GameLike = None) -> Policy:
    """The policy with the most wins minus losses against anything that `as_policy` takes."""
    game = _game(game, policy)
    _warn_of(target := _target(game, policy, Convention()))
    first, second = (
        ceilings.best_response(game, seat, loss=-1.0, opponent=target.agent.policy)[1]
        for seat in (0, 1)
    )
    return _from_array(game, np.where(tables_of(game).mover, second, first))


def as_policy(source: Any, *, game: GameLike = None, **flags: Any) -> Policy:
    """Move probabilities with a row for each board of the game, by default `tttlab.BOARDS`.

    `source` is a function of the board, a dict, an array with a move for each board, or a TARGET.
    It is left as it was. The other keywords are `check`'s flags, as in `marks="1,-1,0"` or
    `set={"epsilon": 0}`, and for a dict `ties` and `missing`.
    """
    refuse_unknown_keywords("as_policy", flags, [*(f.name for f in fields(Convention)), "game"])
    convention = Convention(**{name: each for name, each in flags.items() if each is not None})
    _warn_of(target := _target(_game(game, source), source, convention))
    return target.agent.policy


def load_policy(
    target: str | os.PathLike[str],
    seed: int | None = None,
    uri: str | None = None,
    **unknown: Never,
) -> Policy:
    """The policy of a run, a file, "minimax" or "random"."""
    refuse_unknown_keywords("load_policy", unknown, ["seed", "uri"])
    if not isinstance(target, str | os.PathLike):
        raise InputError(
            f"load_policy takes the name of a run or a file, not a {type(target).__name__}. "
            "For an object, use as_policy."
        )
    seed = None if seed is None else checks.whole("seed", seed, 0, 2**63)
    found = resolve(os.fspath(target), seed=seed, uri=None if uri is None else str(uri))
    _warn_of(found)
    return np.array(found.agent.policy)


def evaluate(
    policy: Any, opponent: Any = None, *, game: GameLike = None, **unknown: Never
) -> "pd.DataFrame":
    """Grade a policy exactly, with a row for each seat in which both players can play.

    Both may be anything that `as_policy` takes, and the opponent a list of those for a pool. It is
    by default random, and the game that of an agent or a run among them, or else tic-tac-toe.
    """
    import pandas as pd

    refuse_unknown_keywords("evaluate", unknown, ["opponent", "game"])
    game = _game(game, policy, opponent)
    _warn_of(own := _target(game, policy, Convention()), fills_seats=False)
    seats, rows = own.seats, {}
    replies: list[Policy | None] = [None] if opponent is None else []
    for member in opponent if is_pool(opponent, game) else [opponent] * (opponent is not None):
        _warn_of(other := _target(game, member, Convention()), fills_seats=False)
        seats = [seat for seat in seats if 1 - seat in other.seats]
        replies.append(other.agent.policy)
    for seat in seats:
        each, proofs = [chances(game, own.agent.policy, r, seat) for r in replies], own.proofs(seat)
        rows[SEATS[seat]] = {
            **{outcome: fmean(one[outcome] for one in each) for outcome in SEAT_OUTCOMES},
            "ceiling": ceilings.ceilings(game, seat).most_wins if opponent is None else np.nan,
            **{key: getattr(proofs, key) for key in _PROOF_COLUMNS},
            "losing_line": game.named(proofs.losing_line),
        }
    if not rows:
        raise InputError(f"Both cover only the {SEATS[own.seats[0]]} seat, so they cannot meet.")
    return pd.DataFrame(list(rows.values()), index=pd.Index(list(rows), name="seat"))
