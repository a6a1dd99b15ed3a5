"""An experiment's curves as one table, for users' own plots."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from tttlab.game.rules import TICTACTOE
from tttlab.reporting.groups import Part, collect
from tttlab.reporting.settings import column_of, typed
from tttlab.tracking.address import resolve_address
from tttlab.tracking.store import open_store, store_as_input


def load_curves(experiment: str | None = None, uri: str | None = None) -> pd.DataFrame:
    """The finished runs of an experiment, with a row for each seed and checkpoint.

    The columns are `run`, `seed`, `episode`, the metrics, and each setting under its dotted key.
    If a run is of another game than tic-tac-toe, `game` names that of each.
    The default experiment is that of the latest run. As in a report, a repeated seed counts once,
    and a warning names whatever is left out.
    """
    with store_as_input():
        store = open_store(resolve_address(uri), writing=False)
        collection = collect(store, experiment)
    for note in collection.notes:
        warnings.warn(note, stacklevel=2)

    has_games = any(group.game != TICTACTOE for group in collection.groups)
    parts = [
        (part, (group.settings | {"game": group.game.name}) if has_games else group.settings)
        for group in collection.groups
        for part in group.parts[::-1]
    ]
    frames = [_frame(part) for part, _ in parts]
    curves = pd.concat(frames, ignore_index=True)
    rows = np.repeat(range(len(parts)), [len(frame) for frame in frames])
    columns = {}
    for key in sorted({key for _, settings in parts for key in settings}):
        values = _column([_value(key, *each) for each in parts])
        columns[column_of(key, list(curves.columns))] = values.take(rows).reset_index(drop=True)
    return pd.concat([curves, pd.DataFrame(columns)], axis=1)


def _frame(part: Part) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "run": part.run.id,
            "seed": part.seeds.repeat(len(part.episodes)),
            "episode": np.tile(part.episodes, len(part.seeds)),
        }
        | {metric: values.ravel() for metric, values in part.curves.items()}
    )


def _value(key: str, part: Part, settings: dict[str, str]) -> object:
    text = settings.get(key, "null")
    # As a setting 1.0 is spelt 1, but its column should still hold floats.
    return typed(key, f"{text}.0" if part.run.params.get(key) == f"{text}.0" else text)


def _column(values: list[object]) -> "pd.Series[Any]":
    # pandas would keep booleans with gaps as objects, on which `~` gives nonsense.
    has_gaps = {type(value) for value in values} == {bool, type(None)}
    return pd.Series(values, dtype="boolean" if has_gaps else None)
