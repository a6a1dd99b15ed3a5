"""Stored runs, pooled into one group for each configuration."""

from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tttlab.errors import InputError, suggest
from tttlab.game.tables import Floats, Integers
from tttlab.reporting.labels import counted, differences, joined
from tttlab.tracking.identity import canonical, settings_of
from tttlab.tracking.reading import load_curves
from tttlab.tracking.run import CODE_TAG, FINISHED, SWEEP_TAG, Run
from tttlab.tracking.store import Store

_Columns = dict[str, NDArray[Any]]


@dataclass
class Group:
    settings: dict[str, str]
    seeds: Integers
    episodes: Integers
    curves: dict[str, Floats]  # by metric, with a row per seed and a column per checkpoint
    runs: list[Run] = field(default_factory=list)  # the latest first
    varied: dict[str, str] = field(default_factory=dict)  # what tells it from the other groups

    @property
    def estimated(self) -> bool:
        return "exact/estimated" in self.curves and bool(self.curves["exact/estimated"].any())

    @property
    def label(self) -> str:
        name = joined(self.varied) or f"{self.settings['agent']}-vs-{self.settings['opponent']}"
        return name + (" (estimated)" if self.estimated else "")

    def final(self, metric: str) -> Floats:
        return self.curves[metric][:, -1]


@dataclass
class Collection:
    experiment: str
    groups: list[Group]
    run_count: int
    notes: list[str]


def _facts(run: Run) -> dict[str, str]:
    params = {key: canonical(value) for key, value in run.params.items()}
    own = {"run": run.id, "name": run.name, "sweep": run.tags.get(SWEEP_TAG, "")}
    return params | settings_of(run.params, run.tags) | own


def _narrowed(runs: list[Run], filters: Sequence[str]) -> list[Run]:
    wanted: dict[str, set[str]] = defaultdict(set)
    for condition in filters:
        key, equals, values = condition.partition("=")
        if not equals:
            raise InputError(f"--filter takes KEY=VALUE, as in agent=qlearn, not {condition!r}.")
        wanted[key] |= {canonical(value) for value in (values, *values.split(","))}

    def fits(key: str, actual: str, value: str) -> bool:
        if key == "run":
            return actual.startswith(value)
        try:
            return actual == value or (key != "sweep" and float(actual) == float(value))
        except ValueError:
            return False

    facts = [(run, _facts(run)) for run in runs]
    for key, choices in wanted.items():
        present = sorted({each[key] for _, each in facts if key in each})
        if not present:
            known = {name for _, each in facts for name in each}
            raise InputError(f"--filter: no run has the key {key}.{suggest(key, known)}")
        facts = [
            (run, each)
            for run, each in facts
            if key in each and any(fits(key, each[key], value) for value in choices)
        ]
        if not facts:
            raise InputError(
                f"--filter leaves no run. The values of {key}: {', '.join(present[:20])}."
            )
    return [run for run, _ in facts]


def _experiment_runs(store: Store, name: str | None) -> tuple[str, list[Run]]:
    ids = store.experiments()
    if name is None and (latest := store.latest_run()):
        name = next(each for each in ids if ids[each] == latest.experiment_id)
    experiment_id = None if name is None else store.experiment_id(name, create=False)
    if name is not None and experiment_id and (runs := list(store.runs([experiment_id]))):
        return name, runs
    filled = [each for each in ids if store.latest_run(ids[each])]
    if not filled:
        raise InputError(f"{store.address} holds no experiment with runs. Train an agent first.")
    problem = "has no runs" if name in ids else "does not exist"
    raise InputError(
        f"The experiment {name!r} {problem}.{suggest(str(name), filled)} "
        f"These have runs: {', '.join(sorted(filled))}."
    )


def _pooled(settings: dict[str, str], members: list[tuple[Run, _Columns]]) -> tuple[Group, int]:
    """The group, and how many repeated seeds it left out. The first run with a seed counts."""
    runs, tables = [run for run, _ in members], [table for _, table in members]
    taken: set[int] = set()
    used, repeated = [], 0
    for table in tables:
        seeds = np.unique(table["seed"]).tolist()
        new = [seed for seed in seeds if seed not in taken]
        repeated += len(seeds) - len(new)
        taken.update(new)
        if new:
            used.append((table, np.isin(table["seed"], new)))
    episodes = reduce(np.intersect1d, [np.unique(table["episode"]) for table, _ in used])
    masks = [(table, new & np.isin(table["episode"], episodes)) for table, new in used]
    columns = {
        name: np.concatenate([table[name][mask] for table, mask in masks]).reshape(len(taken), -1)
        for name in tables[0]
        if all(name in table for table in tables)
    }
    order = columns["seed"][:, 0].argsort()
    curves = {
        name: each[order] for name, each in columns.items() if name not in ("seed", "episode")
    }
    return Group(settings, columns["seed"][order, 0], episodes, curves, runs), repeated


def collect(store: Store, experiment: str | None, filters: Sequence[str] = ()) -> Collection:
    """With no `experiment`, that of the latest run."""
    experiment, runs = _experiment_runs(store, experiment)
    runs = _narrowed(runs, filters)
    notes = [f"Left out: {run}, which is {run.status}." for run in runs if run.status != FINISHED]
    finished = [run for run in runs if run.status == FINISHED]

    def read(run: Run) -> _Columns | None:
        try:
            return load_curves(store, run)
        except InputError as error:
            notes.append(f"Left out: {error}")
            return None

    tables: dict[tuple[tuple[str, str], ...], list[tuple[Run, _Columns]]] = defaultdict(list)
    with ThreadPoolExecutor(4 if store.address.is_server else 1) as pool:
        for run, table in zip(finished, pool.map(read, finished), strict=True):
            if table is not None:
                tables[tuple(sorted(settings_of(run.params, run.tags).items()))].append(
                    (run, table)
                )
    if not tables:
        raise InputError(
            "\n".join([f"{experiment!r} has no finished run to report on.", *notes[:10]])
        )

    pooled = [_pooled(dict(settings), each) for settings, each in reversed(tables.items())]
    groups = [group for group, _ in pooled]
    for group, varied in zip(groups, differences([each.settings for each in groups]), strict=True):
        group.varied = varied
    if repeated := sum(count for _, count in pooled):
        notes.append(f"{counted(repeated, 'repeated seed')} counted once, from the latest run.")
    if len({run.tags.get(CODE_TAG) for run in finished}) > 1:
        notes.append("These runs were made by different versions of tttlab's learning code.")
    return Collection(experiment, groups, sum(map(len, tables.values())), notes)
