"""Stored runs, pooled into one group for each configuration."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from tttlab.errors import InputError
from tttlab.game.graph import Graph
from tttlab.game.tables import Floats, Game, Integers
from tttlab.reporting.labels import brief, counted
from tttlab.reporting.selection import experiment_runs, narrowed
from tttlab.reporting.settings import telling_keys, told
from tttlab.tracking.identity import SEES, settings_of
from tttlab.tracking.reading import find_runs, game_of, listed, load_curves
from tttlab.tracking.run import CODE_TAG, FINISHED, FORMAT_TAG, LOOP_TAG, RIVAL_TAG, Run
from tttlab.tracking.store import Store
from tttlab.training.checkpoints import SECONDS
from tttlab.training.training import SIDES

_LONG_FRACTION = re.compile(r"(?<==)-?\d+\.\d{8,}(e-\d+)?(?!\S)")  # as a search picks them


@dataclass(frozen=True)
class Part:
    """The seeds that one run gives to a group, as they were measured."""

    run: Run
    seeds: Integers
    episodes: Any  # at each checkpoint. After `over_seconds`, the seconds
    curves: dict[str, Floats]  # by metric, with a row per seed and a column per checkpoint

    def without(self, seeds: set[int]) -> "Part":
        kept = ~np.isin(self.seeds, list(seeds))
        if kept.all():
            return self  # a copy would double the memory that many seeds need
        curves = {metric: values[kept] for metric, values in self.curves.items()}
        return Part(self.run, self.seeds[kept], self.episodes, curves)

    def measured(self, metric: str) -> tuple[Integers, Floats]:
        """The checkpoints that have this metric, and its values there."""
        known = np.isfinite(self.curves[metric]).all(axis=0)
        return self.episodes[known], self.curves[metric][:, known]

    def at(self, metric: str, episodes: Integers) -> Floats:
        """Straight lines join the checkpoints, and the last holds beyond. NaN comes before."""
        own, values = self.measured(metric)
        if np.array_equal(own, episodes):
            return values
        if not len(own):
            return np.full((len(values), len(episodes)), np.nan)
        beyond = np.nan if self.has_diverged(metric) else None
        return np.array([np.interp(episodes, own, row, np.nan, beyond) for row in values])

    def has_diverged(self, metric: str) -> bool:
        """Whether the metric's last value is NaN or infinite. In a curve, NaN may be just a gap."""
        last = self.run.metrics.get(metric, 0.0)
        return not abs(last) < 1e308 or bool(np.isinf(self.curves[metric][:, -1]).any())

    def over_seconds(self) -> "Part":
        """Each seed's curves over its own time, read at the mean times of the checkpoints."""
        times = self.curves[SECONDS]
        common = np.unique(times.mean(axis=0))
        curves = {
            metric: np.array([np.interp(common, *each) for each in zip(times, rows, strict=True)])
            for metric, rows in self.curves.items()
        }
        return Part(self.run, self.seeds, common, curves)


@dataclass(eq=False)
class Group:
    """One configuration on one game."""

    settings: dict[str, str]
    parts: list[Part]  # the latest first
    game: Game
    name: str = ""  # that the user gave to all of its runs
    telling: dict[str, str] = field(default_factory=dict)  # the settings that tell it from others
    label: str = ""
    is_baseline: bool = False
    budget: float | None = None  # the seconds after which its final results are read

    @property
    def runs(self) -> list[Run]:
        return [part.run for part in self.parts]

    @cached_property
    def seeds(self) -> Integers:
        return np.sort(np.concatenate([part.seeds for part in self.parts]))

    @cached_property
    def episodes(self) -> Integers:
        """The checkpoints of the longest run (of several, the sparsest), once all have begun."""
        furthest = min(self.parts, key=lambda part: (-part.episodes[-1], len(part.episodes)))
        begun = max(part.episodes[0] for part in self.parts)
        return np.asarray(furthest.episodes[furthest.episodes.searchsorted(begun) :])

    @cached_property
    def curves(self) -> dict[str, Floats]:
        """The metrics that all seeds have, with a row per seed and a column per checkpoint."""
        order = np.concatenate([part.seeds for part in self.parts]).argsort()
        return {
            metric: np.concatenate([part.at(metric, self.episodes) for part in self.parts])[order]
            for metric in self.parts[0].curves
            if all(metric in part.curves for part in self.parts)
        }

    def final(self, metric: str) -> Floats:
        """Each seed's value at its own last checkpoint, or when the budget is spent."""
        rows = self.curves[metric]
        if self.budget is None:
            return rows[:, -1]
        return np.array([np.interp(self.budget, self.episodes, row) for row in rows])

    @property
    def estimated(self) -> bool:
        return self.has("exact/estimated")

    def has(self, flag: str) -> bool:
        return any(np.any(part.curves.get(flag, 0)) for part in self.parts)

    @property
    def identity(self) -> str:
        """What it is called if it has no name. It is the same on every game."""
        players = [self.settings[side] for side in SIDES if side in self.settings]
        return brief(self.telling) or "-vs-".join(players)


def label(groups: Sequence[Group]) -> None:
    """Give each group its telling settings and its label. A shared name is not enough."""
    games = {group.game for group in groups}
    telling = set().union(
        *(telling_keys([g.settings for g in groups if g.game == game]) for game in games)
    )
    named = Counter((group.game, group.name) for group in groups)
    for group in groups:
        group.telling = told(group.settings, telling)
        if group.name and named[group.game, group.name] == 1:
            group.label = group.name
        else:
            rounded = _LONG_FRACTION.sub(lambda found: f"{float(found[0]):.4g}", group.identity)
            group.label = f"{group.name} {rounded}".strip()
        if group.estimated:
            group.label += " (estimated)"


@dataclass
class Collection:
    experiment: str
    groups: list[Group]
    notes: list[str]  # on whatever was left out or pooled
    axis: str = "episodes"  # what its curves run over

    def over_seconds(self) -> "Collection":
        """For a comparison at equal cost: on each game, at the time of the shortest run."""
        groups, notes = [], list(self.notes)
        for group in self.groups:
            if SECONDS in group.curves:
                groups.append(replace(group, parts=[part.over_seconds() for part in group.parts]))
            else:
                notes.append(f"Left out: {group.label}, whose time was not recorded.")
        if not groups:
            raise InputError("--x seconds: no run has recorded its time. Train them again.")
        for group in groups:
            group.budget = min(each.episodes[-1] for each in groups if each.game == group.game)
        return Collection(self.experiment, groups, notes, SECONDS)


def _read(store: Store, run: Run) -> Part | str:
    """The run's curves, or why they are left out."""
    if run.status != FINISHED:
        return f"Left out: {run}, which is {run.status}."
    try:
        columns = load_curves(store, run)
    except InputError as error:
        return f"Left out: {error}"
    seed, episode = columns.pop("seed"), columns.pop("episode")
    seeds, episodes = np.unique(seed), np.unique(episode)
    if not len(seed):
        return f"Left out: {run}, which has no checkpoint."
    if len(seed) != len(seeds) * len(episodes):
        return f"Left out: the curves of run {run} are damaged."
    curves = {
        metric: values.reshape(len(seeds), -1)
        for metric, values in columns.items()
        if np.isfinite(values).any() or metric in run.metrics
    }
    return Part(run, seeds, episodes, curves)


def _once_each(parts: list[Part]) -> Iterator[Part]:
    """The first part with a seed gives it."""
    taken: set[int] = set()
    for part in parts:
        if len((new := part.without(taken)).seeds):
            taken.update(new.seeds.tolist())
            yield new


def _rivals_apart(parts: list[Part], notes: list[str]) -> Iterator[Part]:
    """A rival's name is that of the latest run's. Another player under it gets its digest added."""
    latest: dict[tuple[str, str], str] = {}
    for part in parts:
        curves = part.curves
        for tag, digest in part.run.tags.items():
            name, game = tag.removeprefix(RIVAL_TAG), _configuration(part.run)[0]
            if name != tag and latest.setdefault((game, name), digest) != digest:
                old, new = f"vs/{name}/", f"vs/{name}-{digest[:6]}/"
                curves = {metric.replace(old, new): each for metric, each in curves.items()}
                notes.append(f"In {part.run}, {name} was another player: its curves are {new}….")
        yield replace(part, curves=curves)


def _remarks(group: Group) -> Iterator[str]:
    if len(loops := {run.tags.get(LOOP_TAG) for run in group.runs}) > 1:
        yield (
            f"{group.label} pools runs from {len(loops)} versions of its loop. "
            "Give each version a name or a param of its own."
        )
    if len(ends := sorted({part.episodes[-1] for part in group.parts})) > 1:
        yield (
            f"The seeds of {group.label} end after {ends[0]:,} to {ends[-1]:,} episodes. "
            "Each counts with its own last checkpoint."
        )


def _configuration(run: Run) -> tuple[str, frozenset[tuple[str, str]]]:
    """What tells its game from others, and its other settings."""
    settings = settings_of(run.params, run.tags)
    if run.tags[FORMAT_TAG] == "1":  # its game is tic-tac-toe, and such params are the user's own
        return "", frozenset(settings.items())
    others = (each for each in settings.items() if each[0].partition(".")[0] != "game")
    return run.params.get("game.key") or run.params.get("game", ""), frozenset(others)


def _drop_unedited_sees(groups: Sequence[Group]) -> None:
    """What a player sees follows from its game, kind and symmetry, unless the game was edited."""
    for side, key in SEES.items():
        alike = defaultdict(list)
        for group in groups:
            settings = group.settings
            alike[group.game, settings.get(side), settings.get(f"{side}.symmetry")].append(settings)
        for together in alike.values():
            if len({settings.get(key) for settings in together}) == 1:
                for settings in together:
                    settings.pop(key, None)


def _games(store: Store, parts: list[Part]) -> dict[str, Game]:
    """By what `_configuration` calls them. Two that share a name get their keys added to it."""
    games = {_configuration(part.run)[0]: game_of(store, part.run) for part in reversed(parts)}
    names = Counter(game.name for game in games.values())
    return {
        key: game.renamed(f"{game} #{key[:6]}")
        if isinstance(game, Graph) and names[game.name] > 1
        else game
        for key, game in games.items()
    }


def _baseline(store: Store, reference: str, asked_for: list[Run]) -> Run:
    """A name may fit several runs with one set of settings, such as the seeds of a tracked loop."""
    runs = find_runs(store, reference)
    runs = [run for run in runs if run in asked_for] or runs
    runs = [run for run in runs if run.status == FINISHED] or runs
    if len({settings for _, settings in map(_configuration, runs)}) > 1:
        raise InputError(
            f"--baseline: {reference!r} fits runs with different settings. Name one by its id:"
            + listed(runs)
        )
    return runs[0]


def collect(
    store: Store,
    experiment: str | None,
    filters: Sequence[str] = (),
    baseline: str | None = None,
    needed: Sequence[str] = (),
) -> Collection:
    """With no `experiment`, that of the latest run. `baseline` names a run of any experiment.

    Of one configuration's runs, those that have the `needed` curves are taken, if there are any.
    """
    experiment, runs = experiment_runs(store, experiment)
    runs, notes = narrowed(runs, filters), []
    base = None if baseline is None else _baseline(store, baseline, runs)
    finished = (_configuration(run) for run in runs if run.status == FINISHED)
    if base and base not in runs and _configuration(base) not in finished:
        runs.append(base)
        notes.append(f"The baseline, {base}, was added to the runs that were asked for.")
    with ThreadPoolExecutor(4 if store.address.is_server else 1) as pool:
        results = list(pool.map(lambda run: _read(store, run), runs))
    notes += [each for each in results if isinstance(each, str)]
    parts = list(_rivals_apart([each for each in results if isinstance(each, Part)], notes))
    if not parts:
        raise InputError(
            "\n".join([f"{experiment!r} has no finished run to report on.", *notes[:10]])
        )

    pooled = defaultdict(list)
    for part in parts:
        pooled[_configuration(part.run)].append(part)
    groups, games = {}, _games(store, parts)
    for (game, settings), own in reversed(pooled.items()):
        if having := [part for part in own if part.curves.keys() >= set(needed)]:
            lacking = [part.run for part in own if not part.curves.keys() >= set(needed)]
            notes += [f"Left out: {run}, which has no {' or no '.join(needed)}." for run in lacking]
            own[:] = having
        used = list(_once_each(own))
        name, *others = {part.run.given_name for part in used}
        groups[game, settings] = Group(
            dict(sorted(settings)), used, games[game], "" if others else name
        )
    _drop_unedited_sees(list(groups.values()))
    label(list(groups.values()))
    if base and _configuration(base) not in groups:
        raise InputError(f"--baseline: run {base} is unfinished or damaged.")
    for group in groups.values():
        group.is_baseline = bool(base and group.identity == groups[_configuration(base)].identity)
        notes += _remarks(group)

    distinct = sum(len(group.seeds) for group in groups.values())
    if repeated := sum(len(part.seeds) for own in pooled.values() for part in own) - distinct:
        notes.append(f"{counted(repeated, 'repeated seed')} counted once, from the latest run.")
    if len({part.run.tags[CODE_TAG] for part in parts if CODE_TAG in part.run.tags}) > 1:
        notes.append("These runs were made by different versions of tttlab's learning code.")
    return Collection(experiment, list(groups.values()), notes)
