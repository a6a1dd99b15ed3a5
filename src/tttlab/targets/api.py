"""Policies from anything that plays, and their exact grades."""

import os
import warnings
from collections.abc import Mapping
from dataclasses import fields, replace
from typing import TYPE_CHECKING, Any, Never

import numpy as np

from tttlab import checks
from tttlab.bots.reading import Pins, flags
from tttlab.bots.sources import read_object
from tttlab.bots.tables.entries import CODES
from tttlab.course.recipe import PythonClass
from tttlab.errors import InputError, refuse_unknown_keywords
from tttlab.exact.ceilings import ceilings
from tttlab.exact.outcomes import SEAT_OUTCOMES, chances, exploitability, opening_forfeit
from tttlab.exact.search import losing_line
from tttlab.game.rules import SEATS, TICTACTOE
from tttlab.game.tables import Policy
from tttlab.game.tictactoe import FIELDS, OPEN, OPEN_BOARDS, RANDOM_POLICY
from tttlab.targets.resolver import resolve
from tttlab.targets.target import Target
from tttlab.training.snapshot import Snapshot, new_policy

if TYPE_CHECKING:
    import pandas as pd

_ONE_FIELD = np.eye(FIELDS)
_ONES = np.ones(FIELDS)
_ROUNDING = 1e-5  # nine float32 probabilities stay well within this of 1


def _from_array(array: Any) -> Policy:
    if array.shape == (OPEN,) and array.dtype.kind in "iuf":
        if not ((array >= 0) & (array < FIELDS) & (array == np.floor(array))).all():
            raise InputError(f"An array of {OPEN:,} fields holds whole numbers from 0 to 8.")
        return np.asarray(_ONE_FIELD.take(array.astype(np.intp), axis=0))
    if array.shape != RANDOM_POLICY.shape or array.dtype.kind not in "biuf":
        raise InputError(
            f"A policy is an array of numbers with the shape {RANDOM_POLICY.shape}, or {(OPEN,)} "
            f"for one field each, with a row for each of tttlab.BOARDS. This has {array.shape}."
        )
    policy = np.array(array, np.float64, order="C")
    totals = policy @ _ONES
    if totals[0] < 1 - _ROUNDING:
        totals[0] += opening_forfeit(policy)
    errors = np.abs(totals - 1)
    if not (policy.min() >= 0 and errors.max() <= _ROUNDING):
        row = int((~((errors <= _ROUNDING) & (policy >= 0).all(axis=1))).argmax())
        raise InputError(
            f"Each row of a policy holds probabilities that add up to 1, and that of board "
            f"{OPEN_BOARDS[row]} does not. For values, pass the best free field of each row."
        )
    return policy / totals[:, None] if errors.max() > 1e-12 else policy


def _pins(given: Mapping[str, Any]) -> Pins:
    names = [each.name for each in fields(Pins)]
    refuse_unknown_keywords("as_policy", given, names)
    return Pins(**given)


def _target(source: Any, pins: Pins) -> Target:
    if isinstance(source, str | os.PathLike):
        return resolve(os.fspath(source), pins=pins)
    if isinstance(source, PythonClass):
        raise InputError("Train the class first: tttlab.train_policy returns its policy.")
    if isinstance(source, tuple) and hasattr(source, "policy"):  # such as tttlab.minimax()
        source.policy(policy := new_policy(TICTACTOE))
        return Target("", Snapshot(TICTACTOE, policy))
    if isinstance(source, list | tuple) or hasattr(source, "__array__"):
        try:
            array = np.asarray(source.detach().cpu() if hasattr(source, "detach") else source)
        except ValueError:  # its rows are of different lengths
            array = np.empty(0)
        is_table = array.size in (CODES, CODES * FIELDS)
        if not is_table and (array.dtype.kind not in "OU" or not isinstance(source, list)):
            return Target("", Snapshot(TICTACTOE, _from_array(array)))
        source = array if is_table else source
    bot = read_object(source, pins)
    return Target.of_bot("It", bot)


def _warn_of(target: Target, *, fills_seats: bool = True) -> None:
    notes = list(target.warnings)
    # Its notes already say what is assumed of ties and gaps.
    others = (flags(each.reading | {"ties": None, "missing": None}) for each in target.alternatives)
    if target.reading and target.alternatives:
        taken = flags(target.reading | {"ties": None, "missing": None})
        notes += [
            f"{target.title} is read with {taken}, but may mean {other}. as_policy takes these "
            "flags as keywords."
            for other in dict.fromkeys(others)
            if other != taken
        ]
    if fills_seats and len(target.seats) == 1:
        seat = SEATS[target.seats[0]]
        notes.append(f"{target.title} covers only the {seat} seat, and plays the other at random.")
    for note in notes:
        warnings.warn(note, stacklevel=3)


def as_agent(source: Any) -> Snapshot:
    """`as_policy`, with a table's values and whether the policy is an estimate."""
    _warn_of(target := _target(source, Pins()))
    looks_safe = target.alternatives and not any(
        losing_line(TICTACTOE, target.agent.policy, s) for s in (0, 1)
    )
    if looks_safe and not all(map(target.is_unbeatable, target.seats)):
        return replace(target.agent, estimated=True)  # another reading loses, so nothing is proven
    return target.agent


def as_policy(source: Any, **reading: Any) -> Policy:
    """Move probabilities with a row for each of `tttlab.BOARDS`.

    `source` is a function, an object, a dict or an array in any form that `check` reads, an array
    with a field for each of `tttlab.BOARDS`, or a TARGET. It is left as it was. The keywords are
    `check`'s flags for a reading, as in `marks="1,-1,0"` or `set={"epsilon": 0}`.
    """
    _warn_of(target := _target(source, _pins(reading)))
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


def evaluate(policy: Any, opponent: Any = None, **unknown: Never) -> "pd.DataFrame":
    """Grade a policy exactly, with a row for each seat in which both players can play.

    Both may be anything that `as_policy` takes. The default opponent is the random player.
    """
    import pandas as pd

    refuse_unknown_keywords("evaluate", unknown, ["opponent"])
    own = _target(policy, Pins())
    other = _target("random" if opponent is None else opponent, Pins())
    _warn_of(own, fills_seats=False)
    _warn_of(other, fills_seats=False)
    moves, rows = own.agent.policy, {}
    for seat in (seat for seat in own.seats if 1 - seat in other.seats):
        results = chances(TICTACTOE, moves, other.agent.policy, seat)
        rows[SEATS[seat]] = {
            **{outcome: results[outcome] for outcome in SEAT_OUTCOMES},
            "ceiling": ceilings(TICTACTOE, seat).most_wins if opponent is None else np.nan,
            "unbeatable": own.is_unbeatable(seat),
            "losing_line": own.losing_line(seat),
            "exploitability": exploitability(TICTACTOE, moves, seat),
        }
    if not rows:
        raise InputError(f"Both cover only the {SEATS[own.seats[0]]} seat, so they cannot meet.")
    return pd.DataFrame(list(rows.values()), index=pd.Index(list(rows), name="seat"))
