"""Fetches the agents that jobs start from or play against, once, before the first job."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

from tttlab.config.job import Job
from tttlab.config.players import FIXED, SELF, PlayerSpec, as_stored
from tttlab.errors import InputError
from tttlab.game.rules import SEATS, require_same_game
from tttlab.players import Target, resolve
from tttlab.tracking.reading import find_run
from tttlab.tracking.store import open_store


class Loader:
    """A name stands for one agent all through a command, as `latest` would change meanwhile."""

    def __init__(self, warn: Callable[[str], None]) -> None:
        self._warn = warn
        self._resolve = cache(resolve)
        self._find = cache(lambda address, name: find_run(open_store(address, writing=False), name))

    def loaded(self, job: Job, latest: dict[str, str]) -> Job:
        """`latest` holds the run that this word is to mean for a side, if not the latest one."""
        for player in job.players:
            if name := player.reference:
                name = latest.get(player.side, name) if name == "latest" else name
                load = self._fixed if player.target == FIXED else self._learner
                try:
                    job = replace(job, **{player.side: load(job, player, name)})  # type: ignore[arg-type]
                except InputError as error:
                    raise InputError(f"{player.reference_key}: {error}") from error
        return job

    def _learner(self, job: Job, player: PlayerSpec, name: str) -> PlayerSpec:
        assert player.loading
        run, side = self._find(job.address, name), player.loading.load_side
        saved = self._resolve(run.id, seed=player.loading.load_seed, side=side, uri=job.address.uri)
        require_same_game(saved.agent.game, f"Run {run}", job.game, "this run")
        kind = run.params["agent" if run.params.get(side) == SELF else side]
        if kind != player.name:
            advice = f"Set {player.side}={kind}, or just play it with {player.side}=fixed."
            raise InputError(f"the {side} of run {run} is {kind}, not {player.name}. {advice}")
        loading = replace(player.loading, load=run.id)
        return replace(player, loading=loading, start=saved.agent, estimates=saved.agent.estimated)

    def _fixed(self, job: Job, player: PlayerSpec, name: str) -> PlayerSpec:
        stored = as_stored(name, player.stored_in)
        target = self._resolve(stored, game=job.game, uri=job.address.uri)
        for warning in target.notes:
            self._warn(warning)
        self._require_seats(job, player, target)
        return replace(
            player,
            settings={"source": target.pinned if target.run else name},
            files=target.files if target.run is None else {},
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
