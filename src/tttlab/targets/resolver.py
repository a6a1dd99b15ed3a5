"""From a TARGET's name to its player."""

from pathlib import Path

import numpy as np

from tttlab.agents.minimax import minimax
from tttlab.errors import InputError
from tttlab.formats.policy_csv import read_policy
from tttlab.game.fieldsets import RANDOM_POLICY
from tttlab.targets.target import Target
from tttlab.tracking.address import resolve_address
from tttlab.tracking.reading import chosen_seed, find_run, load_agent
from tttlab.tracking.run import FINISHED
from tttlab.tracking.store import open_store, store_as_input
from tttlab.training.snapshot import Snapshot


def resolve(
    name: str, *, seed: int | None = None, side: str = "agent", uri: str | None = None
) -> Target:
    """`seed`, `side` and `uri` choose within a run, and mean nothing to other targets."""
    if not name:
        raise InputError("TARGET is empty. Name a run, a file, minimax or random.")
    if name in ("minimax", "random"):
        policy = minimax().chances if name == "minimax" else RANDOM_POLICY
        return Target(name, Snapshot(policy), pinned=name)
    path = Path(name)
    try:
        is_file = name != "latest" and path.exists() and not path.is_dir()
    except OSError:  # a run's name can be too long for a file's
        is_file = False
    if is_file or path.suffix.lower() in (".csv", ".tsv", ".txt"):
        policy, seats = read_policy(path)
        known = policy.any(axis=1)
        known[0] = 0 in seats
        agent = Snapshot(np.where(known[:, None], policy, RANDOM_POLICY))
        files = {path.name: path.read_bytes()}
        return Target(name, agent, seats, pinned=name, known=known, files=files)
    return _from_run(name, seed, side, uri)


def _from_run(name: str, seed: int | None, side: str, uri: str | None) -> Target:
    warnings = []
    with store_as_input():
        store = open_store(resolve_address(uri), writing=False)
        run = find_run(store, name)
        if name == "latest" and (newest := store.latest_run()) and newest.id != run.id:
            warnings.append(f"The later run {newest} is {newest.status}, and is passed over.")
        seed = chosen_seed(run, seed)
        agent = load_agent(store, run, side, seed)
    whose = "The opponent in " if side == "opponent" else ""
    state = "" if run.status == FINISHED else f" ({run.status})"
    episodes = f"{agent.episodes:,} episode{'s' * (agent.episodes != 1)}"
    return Target(
        f"{whose}{run}, seed {seed}, after {episodes}{state}",
        agent,
        params=run.params,
        side=side,
        seed=seed,
        pinned=run.id,
        warnings=tuple(warnings),
        run=run,
        store=store,
    )
