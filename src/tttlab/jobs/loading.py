"""Fetches the agents that jobs start from or play against, once, before the first job."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from tttlab.config.job import Job
from tttlab.config.players import FIXED, POOL, SELF, PlayerSpec, as_stored
from tttlab.errors import InputError
from tttlab.game.tables import SEATS, Game, require_same_game, tables_of
from tttlab.players import Target, resolve
from tttlab.players.api import as_rival
from tttlab.players.convention import Convention
from tttlab.tracking.reading import find_run
from tttlab.tracking.store import open_store
from tttlab.training.rivals import OPPONENT, Against
from tttlab.training.sampling import with_search


@contextmanager
def _naming(key: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{key}: {str(error).removeprefix(f'{key}: ')}") from error


def _resolved(name: str, game: Game, uri: str, everywhere: bool) -> Target:
    return resolve(name, game=game, uri=uri, convention=Convention(everywhere=everywhere))


def _files(targets: Iterable[Target]) -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    for name, content in (item for each in targets for item in each.files.items()):
        if files.setdefault(name, content) != content:
            raise InputError(f"two files are called {name}, and a run stores both. Rename one.")
    return files


class Loader:
    """A name stands for one agent all through a command, as `latest` would change meanwhile."""

    def __init__(self, warn: Callable[[str], None]) -> None:
        self._warn = warn
        self._saved, self._resolve = cache(resolve), cache(_resolved)
        self._find = cache(lambda address, name: find_run(open_store(address, writing=False), name))

    def loaded(self, job: Job, latest: dict[str, str]) -> Job:
        """`latest` holds the run that this word is to mean for a side, if not the latest one."""
        for player in job.players:
            if player.target == POOL:
                with _naming(f"{player.side}.sources"):
                    job = replace(job, **{player.side: self._pool(job, player)})  # type: ignore[arg-type]
            elif name := player.reference:
                name = latest.get(player.side, name) if name == "latest" else name
                load = self._fixed if player.target == FIXED else self._learner
                with _naming(player.reference_key):
                    job = replace(job, **{player.side: load(job, player, name)})  # type: ignore[arg-type]
        with _naming("against"):
            return self._with_rivals(job)

    def _target(self, job: Job, name: str, stored_in: Path | None, noisy: bool = False) -> Target:
        if name == "latest" and job.resume:
            raise InputError(
                "with resume=true, latest may be one of these jobs. Give the run's id."
            )
        target = self._resolve(as_stored(name, stored_in), job.game, job.address.uri, noisy)
        for warning in target.notes:
            self._warn(warning)
        return replace(target, pinned=target.pinned if target.run else name)

    def _with_rivals(self, job: Job) -> Job:
        targets = {
            name: self._target(job, each, job.stored_rivals)
            for name, each in job.against.items()
            if (name, each) != (OPPONENT, OPPONENT)
        }
        rivals = {name: as_rival(name, each) for name, each in targets.items()}
        return replace(
            job,
            against={**job.against, **{name: each.pinned for name, each in targets.items()}},
            rivals=Against(rivals, OPPONENT in job.against),
            rival_files=_files(targets.values()),
        )

    def _pool(self, job: Job, player: PlayerSpec) -> PlayerSpec:
        targets = [self._target(job, each, player.stored_in) for each in player.settings["sources"]]
        for target in targets:
            self._require_seats(job, player, target)
        return replace(
            player,
            settings={**player.settings, "sources": [each.pinned for each in targets]},
            files=_files(targets),
            members=tuple(each.agent for each in targets),
            estimates=any(each.agent.estimated for each in targets),
        )

    def _learner(self, job: Job, player: PlayerSpec, name: str) -> PlayerSpec:
        assert player.loading
        run, side = self._find(job.address, name), player.loading.load_side
        saved = self._saved(run.id, seed=player.loading.load_seed, side=side, uri=job.address.uri)
        require_same_game(saved.agent.game, f"Run {run}", job.game, "this run")
        kind = run.params["agent" if run.params.get(side) == SELF else side]
        if kind != player.name:
            advice = f"Set {player.side}={kind}, or just play it with {player.side}=fixed."
            raise InputError(f"the {side} of run {run} is {kind}, not {player.name}. {advice}")
        start, loading = saved.agent, replace(player.loading, load=run.id)
        if loading.frozen and player.target == "tttlab.alphazero":
            start = with_search(start, player.settings["eval_simulations"])
        return replace(player, loading=loading, start=start, estimates=start.estimated)

    def _fixed(self, job: Job, player: PlayerSpec, name: str) -> PlayerSpec:
        noisy = bool(player.settings["noise"])
        if name == "latest" and job.resume:  # original_latest has seen that it is the right one
            name = self._find(job.address, name).id
        target = self._target(job, name, player.stored_in, noisy)
        self._require_seats(job, player, target)
        if noisy and target.known is not None:
            own = np.isin(tables_of(job.game).mover, target.seats)
            if not target.known[own].all():
                raise InputError(
                    f"noise leads {target.title} to boards on which its move is not known. It must "
                    "be a function of the board alone, or a table with every board."
                )
        return replace(
            player,
            settings={**player.settings, "source": target.pinned},
            files=_files([target]),
            start=target.agent,
            estimates=target.agent.estimated,
        )

    @staticmethod
    def _require_seats(job: Job, player: PlayerSpec, target: Target) -> None:
        if len(target.seats) == len(SEATS):
            return
        covered = f"{target.title} covers only the {SEATS[target.seats[0]]} seat"
        if player is job.agent:
            raise InputError(f"{covered}, and the agent is graded in both. Make it the opponent.")
        if job.plan.seat != (needed := SEATS[1 - target.seats[0]]):
            raise InputError(f"{covered}. Set seat={needed}, which is the agent's.")
